import { TerminalError, TransientError } from '../../errors/errors.ts';
import { isObjectName } from '../../kubernetes/objects.ts';
import type { ServerSpec, DiskSpec, PortSpec } from '../../openstack/server-spec.ts';
import { unique } from '../../text/json.ts';
import { quoted } from '../../text/plain.ts';
import { firstIssue } from '../../text/schema-errors.ts';
import { ServerTags } from '../server-limits.ts';
import { type Finding, readSpec, type SpecReading } from '../spec-reader.ts';
import { selector } from './selector.ts';
import { DEFAULT_PORT, MachineSpec, type Port, type SubnetReference, upgraded, type Volume } from './spec.ts';
import { CLUSTER_NAME_LABEL, isProvisioned, type Surroundings } from './surroundings.ts';

/** They identify a port or bind it, which is machineq's business. */
const RESERVED_PORT_KEYS = [
  'id',
  'name',
  'description',
  'device_id',
  'device_owner',
  'network_id',
  'project_id',
  'tenant_id',
];

/** Every fault that can be found without a cluster or a cloud, in a spec of either version. */
export function readMachineSpec(value: unknown): SpecReading<MachineSpec> {
  const reading = readSpec(upgraded(value), MachineSpec);
  const errors = reading.spec ? contradictions(reading.spec) : reading.errors;
  return errors.length > 0 ? { ...reading, spec: undefined, errors } : reading;
}

function contradictions(spec: MachineSpec): Finding[] {
  const findings: Finding[] = [];
  const add = (message: string, ...path: Finding['path']): number => findings.push({ path, message });
  const needsMatch = (reference: SubnetReference | undefined, ...path: Finding['path']): unknown =>
    reference && !selector('', reference) && add('needs an id, or a filter that says something.', ...path);

  const { imageRef } = spec.image;
  if (!imageRef) needsMatch(spec.image, 'image');
  else if (selector('', spec.image)) add('takes only one of id, filter and imageRef.', 'image');
  else if (!isObjectName(imageRef.name)) add('is not a valid Kubernetes name.', 'image', 'imageRef', 'name');
  needsMatch(spec.flavor, 'flavor');
  needsMatch(spec.serverGroup, 'serverGroup');
  spec.securityGroups.forEach((group, i) => needsMatch(group, 'securityGroups', i));

  const suffixes = spec.ports.map(({ nameSuffix }, index) => nameSuffix ?? `${index}`);
  spec.ports.forEach((port, p) => {
    needsMatch(port.network, 'ports', p, 'network');
    port.fixedIPs.forEach(({ subnet }, i) => needsMatch(subnet, 'ports', p, 'fixedIPs', i, 'subnet'));
    port.securityGroups.forEach((group, i) => needsMatch(group, 'ports', p, 'securityGroups', i));
    if (port.enablePortSecurity === false && port.securityGroups.length > 0)
      add('needs port security.', 'ports', p, 'securityGroups');
    if (suffixes.indexOf(suffixes[p] ?? '') < p)
      add(`would make a second port with the suffix ${quoted(suffixes[p])}.`, 'ports', p);
    port.valueSpecs.forEach(
      ({ key }, i) =>
        RESERVED_PORT_KEYS.includes(key) && add(`${key} may not be set.`, 'ports', p, 'valueSpecs', i, 'key'),
    );
  });
  spec.additionalBlockDevices.forEach(({ name }, i, all) => {
    if (name === 'root') add('"root" is reserved for the root volume.', 'additionalBlockDevices', i, 'name');
    if (all.findIndex((other) => other.name === name) < i) add('is used twice.', 'additionalBlockDevices', i, 'name');
  });
  return findings;
}

export function toServerSpec(name: string, spec: MachineSpec, around: Surroundings): ServerSpec {
  const zone = around.owner?.spec?.failureDomain || undefined;
  const tags = ServerTags.safeParse(unique([...spec.tags, ...(around.infrastructure?.spec?.tags ?? [])]));
  if (!tags.success) throw new TerminalError(`tags, with the OpenStackCluster's: ${firstIssue(tags.error)}`);
  const hints = spec.schedulerHintAdditionalProperties.map(({ name: key, value }): [string, unknown] => [
    key,
    { Bool: value.bool ?? false, String: value.string ?? '', Number: value.number ?? 0 }[value.type],
  ]);
  const { flavor, image, serverGroup } = spec;
  return {
    flavor: { field: 'flavor', id: flavor.id, name: flavor.filter?.name },
    image: { field: 'image', id: image.id, ...image.filter },
    keyPair: spec.sshKeyName ? { field: 'sshKeyName', name: spec.sshKeyName } : undefined,
    zone: zone ? { field: "the Machine's failureDomain", name: zone } : undefined,
    tags: tags.data,
    withoutStockTags: true,
    metadata: Object.fromEntries(spec.serverMetadata.map(({ key, value }) => [key, value])),
    configDrive: spec.configDrive ?? false,
    ports: portsOf(spec).map((port, index) =>
      portOf(portName(name, port, index), `ports[${index}]`, port, spec, around),
    ),
    disks: disksOf(spec, zone),
    serverGroup: serverGroup && {
      field: 'serverGroup',
      id: serverGroup.id,
      name: serverGroup.filter?.name,
      createIfMissing: false,
    },
    schedulerHints: Object.fromEntries(hints),
  };
}

export function portsOf({ ports }: MachineSpec): Port[] {
  return ports.length > 0 ? ports : [DEFAULT_PORT];
}

export function portName(machine: string, { nameSuffix }: Port, index: number): string {
  return `${machine}-${nameSuffix ?? index}`;
}

function portOf(
  name: string,
  field: string,
  port: Port,
  spec: MachineSpec,
  { infrastructure, controlPlane }: Surroundings,
): PortSpec {
  const { spec: cluster, status } = infrastructure ?? {};
  const ownIps = port.fixedIPs.map(({ subnet, ipAddress }, i) => ({
    subnet: selector(`${field}.fixedIPs[${i}].subnet`, subnet),
    address: ipAddress,
  }));
  const clusterSubnets = cluster?.primarySubnet ? [cluster.primarySubnet] : (cluster?.subnets ?? []);
  const clusterIps = clusterSubnets.map((subnet) => ({ subnet: selector("the OpenStackCluster's subnet", subnet) }));
  // A port that names a subnet of its own says where it belongs, even without naming the network.
  const placed = port.network !== undefined || ownIps.some(({ subnet }) => subnet);
  const network = placed
    ? selector(`${field}.network`, port.network)
    : selector("the OpenStackCluster's network", status?.network);
  if (!placed && !network && !isProvisioned(infrastructure)) {
    const message = `${field}: takes the cluster's network, but no owner or ${CLUSTER_NAME_LABEL} label leads to a provisioned OpenStackCluster.`;
    throw new TransientError('WaitingForClusterInfrastructure', message);
  }
  if (!placed && !network) throw new TerminalError(`${field}: names no network, and the OpenStackCluster has none.`);

  const managed = controlPlane ? status?.controlPlaneSecurityGroup : status?.workerSecurityGroup;
  const own = port.securityGroups.map((group, i) => selector(`${field}.securityGroups[${i}]`, group));
  const base =
    own.length === 0 && cluster?.managedSecurityGroups
      ? [selector("the OpenStackCluster's security group", managed)]
      : own;
  const profile = {
    ...(port.profile?.ovsHWOffload && { capabilities: ['switchdev'] }),
    ...(port.profile?.trustedVF && { trusted: true }),
  };
  return {
    field,
    name,
    description: port.description,
    network,
    fixedIps: placed || ownIps.length > 0 ? ownIps : clusterIps,
    securityGroups: [...base, ...spec.securityGroups.map((group, i) => selector(`securityGroups[${i}]`, group))].filter(
      (group) => group !== undefined,
    ),
    addressPairs: port.allowedAddressPairs,
    tags: port.tags,
    trunk: port.trunk ?? spec.trunk ?? false,
    portSecurity: port.enablePortSecurity,
    attributes: {
      admin_state_up: port.adminStateUp,
      mac_address: port.macAddress,
      propagate_uplink_status: port.propagateUplinkStatus,
      'binding:host_id': port.hostID,
      'binding:vnic_type': port.vnicType,
      'binding:profile': Object.keys(profile).length > 0 ? profile : undefined,
      ...Object.fromEntries(port.valueSpecs.map(({ key, value }) => [key, value])),
    },
  };
}

export function disksOf(
  { rootVolume, additionalBlockDevices }: MachineSpec,
  machineZone: string | undefined,
): DiskSpec[] {
  const volume = ({ type, availabilityZone: zone }: Volume = {}): DiskSpec['volume'] => ({
    type,
    zone: zone?.from === 'Machine' ? machineZone : zone?.name,
    followServerZone: false,
  });
  const root = rootVolume
    ? [{ field: 'rootVolume', name: 'root', sizeGiB: rootVolume.sizeGiB, volume: volume(rootVolume) }]
    : [];
  const extras = additionalBlockDevices.map(({ name, sizeGiB, storage }, i) => ({
    field: `additionalBlockDevices[${i}]`,
    name,
    sizeGiB,
    volume: storage.type === 'Volume' ? volume(storage.volume) : undefined,
  }));
  return [...root, ...extras];
}
