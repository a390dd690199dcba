import type { NamedKind } from '../../machines/cluster-api/kinds.ts';
import { readMachineSpec, toServerSpec } from '../../machines/cluster-api/server-spec.ts';
import { DEFAULT_PORT } from '../../machines/cluster-api/spec.ts';
import { CLUSTER_NAME_LABEL } from '../../machines/cluster-api/surroundings.ts';
import { findingText } from '../../machines/spec-reader.ts';
import { UserError } from '../../platform/user-error.ts';
import type { Json } from '../../text/json.ts';
import { type FirstMachine, type Naming, unlessEmpty } from './first-machine.ts';
import type { Reference, ServerChoices } from './server-choices.ts';

export function clusterApiMachine(machines: NamedKind, naming: Naming, server: ServerChoices): FirstMachine {
  const { name, namespace, cluster, credentials } = naming;
  const { network, subnet, rootVolumeGiB } = server;
  const value = {
    identityRef: { name: credentials.secret, cloudName: credentials.cloudName },
    flavor: selectorOf({ name: server.flavor }),
    image: selectorOf(server.image),
    rootVolume: rootVolumeGiB && { sizeGiB: rootVolumeGiB },
    sshKeyName: server.keyPair,
    ports: network && [{ network: selectorOf(network), fixedIPs: subnet && [{ subnet: selectorOf(subnet) }] }],
    securityGroups: unlessEmpty(server.securityGroups.map(selectorOf)),
  };
  const { spec, errors } = readMachineSpec(JSON.parse(JSON.stringify(value)));
  if (!spec) throw new UserError(errors.map(findingText).join(' '));

  const { apiVersion, kind } = machines;
  const metadata = { name, namespace, labels: cluster && { [CLUSTER_NAME_LABEL]: cluster } };
  const object = naming.single
    ? { apiVersion, kind, metadata, spec: value }
    : { apiVersion, kind: `${kind}Template`, metadata, spec: { template: { spec: value } } };
  if (network) return { object, serverSpec: toServerSpec(name, spec, { controlPlane: false }) };
  // Only the cluster knows its network, so its port cannot be looked up here.
  const placed = { ...spec, ports: [{ ...DEFAULT_PORT, network: { id: 'unknown' } }] };
  return { object, serverSpec: { ...toServerSpec(name, placed, { controlPlane: false }), ports: [] } };
}

function selectorOf({ id, name }: Reference): Json {
  return id === undefined ? { filter: { name } } : { id };
}
