import { readProviderSpec } from '../../machines/openshift/api.ts';
import { CLUSTER_LABEL, GROUP } from '../../machines/openshift/object.ts';
import { NO_VIPS, toServerSpec } from '../../machines/openshift/server-spec.ts';
import { findingText } from '../../machines/spec-reader.ts';
import { UserError } from '../../platform/user-error.ts';
import type { Json } from '../../text/json.ts';
import { type FirstMachine, type Naming, unlessEmpty } from './first-machine.ts';
import type { Reference, ServerChoices } from './server-choices.ts';

export function openShiftMachine(naming: Naming, server: ServerChoices): FirstMachine {
  const { name, namespace, cluster, credentials, userDataSecret } = naming;
  const { network, subnet, rootVolumeGiB } = server;
  const value = {
    apiVersion: `${GROUP}/v1alpha1`,
    kind: 'OpenstackProviderSpec',
    cloudsSecret: { name: credentials.secret, namespace },
    cloudName: credentials.cloudName,
    userDataSecret: userDataSecret && { name: userDataSecret },
    flavor: server.flavor,
    image: server.image.name,
    rootVolume: rootVolumeGiB && { diskSize: rootVolumeGiB },
    availabilityZone: server.zone,
    keyName: server.keyPair,
    networks: network && [{ ...selectorOf(network), subnets: subnet && [selectorOf(subnet)] }],
    securityGroups: unlessEmpty(server.securityGroups.map(({ id, name: group }) => ({ uuid: id, name: group }))),
  };
  const { spec, errors } = readProviderSpec(name, JSON.parse(JSON.stringify(value)));
  if (!spec) throw new UserError(errors.map(findingText).join(' '));

  const apiVersion = `${GROUP}/v1beta1`;
  const ofCluster = { [CLUSTER_LABEL]: cluster };
  const role = { [`${GROUP}/cluster-api-machine-role`]: 'worker', [`${GROUP}/cluster-api-machine-type`]: 'worker' };
  const matchLabels = { ...ofCluster, [`${GROUP}/cluster-api-machineset`]: name };
  const body = { providerSpec: { value } };
  const object = naming.single
    ? { apiVersion, kind: 'Machine', metadata: { name, namespace, labels: { ...ofCluster, ...role } }, spec: body }
    : {
        apiVersion,
        kind: 'MachineSet',
        metadata: { name, namespace, labels: ofCluster },
        spec: {
          replicas: naming.replicas,
          selector: { matchLabels },
          template: { metadata: { labels: { ...matchLabels, ...role } }, spec: body },
        },
      };
  return { object, serverSpec: toServerSpec(name, spec, NO_VIPS) };
}

function selectorOf({ id, name }: Reference): Json {
  return id === undefined ? { filter: { name } } : { uuid: id };
}
