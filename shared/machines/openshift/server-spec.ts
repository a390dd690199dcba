import type { ServerSpec, DiskSpec, PortSpec, Selector } from '../../openstack/server-spec.ts';
import type { Json } from '../../text/json.ts';
import { quoted } from '../../text/plain.ts';
import { MAX_PORTS } from '../server-limits.ts';
import type { Finding } from '../spec-reader.ts';
import type { AnyFilter, PortOptions, ProviderSpec } from './provider-spec.ts';

/** What the cluster's Infrastructure object says about address pairs. */
export interface Vips {
  addresses: string[];
  /** Someone else's load balancer holds the addresses, so no port needs a pair for them. */
  userManaged: boolean;
}
export const NO_VIPS: Vips = { addresses: [], userManaged: false };

export function toServerSpec(name: string, spec: ProviderSpec, vips: Vips): ServerSpec {
  const { rootVolume, serverGroupID: id, serverGroupName } = spec;
  return {
    flavor: { field: 'flavor', name: spec.flavor },
    image: rootVolume?.sourceUUID
      ? { field: 'rootVolume.sourceUUID', name: rootVolume.sourceUUID }
      : { field: 'image', name: spec.image },
    keyPair: spec.keyName ? { field: 'keyName', name: spec.keyName } : undefined,
    zone: spec.availabilityZone ? { field: 'availabilityZone', name: spec.availabilityZone } : undefined,
    tags: spec.tags,
    metadata: spec.serverMetadata,
    configDrive: spec.configDrive ?? false,
    ports: portsOf(name, spec, vips),
    disks: disksOf(spec),
    serverGroup:
      (id ?? serverGroupName)
        ? { field: id ? 'serverGroupID' : 'serverGroupName', id, name: serverGroupName, createIfMissing: true }
        : undefined,
    floatingIp: spec.floatingIP ? { field: 'floatingIP', address: spec.floatingIP } : undefined,
  };
}

/** Faults that no single field shows. */
export function contradictions(name: string, spec: ProviderSpec): Finding[] {
  const findings: Finding[] = [];
  const add = (message: string, ...path: Finding['path']): number => findings.push({ path, message });
  if (!spec.image && !spec.rootVolume?.sourceUUID)
    add('is required, unless rootVolume.sourceUUID names the image.', 'image');

  const unselective = 'needs a uuid, or a filter that says something.';
  spec.networks.forEach((network, n) => {
    // Within a named network, a subnet entry that says nothing means its only subnet.
    if (selector('', network.uuid, network.filter)) return;
    network.subnets.forEach(
      ({ uuid, filter }, s) => selector('', uuid, filter) ?? add(unselective, 'networks', n, 'subnets', s),
    );
  });
  spec.securityGroups.forEach(
    ({ uuid, name, filter }, i) => name ?? selector('', uuid, filter) ?? add(unselective, 'securityGroups', i),
  );
  spec.ports.forEach(({ networkID, fixedIPs }, i) => {
    if (!networkID && !fixedIPs.some(({ subnetID }) => subnetID))
      add('needs a networkID, or a subnetID in fixedIPs.', 'ports', i);
  });

  const names = portsOf(name, spec, NO_VIPS).map((port) => port.name);
  const repeated = names.find((portName, index) => names.indexOf(portName) !== index);
  if (names.length === 0)
    add('names no network or subnet, and there are no ports. A server needs at least one.', 'networks');
  if (names.length > MAX_PORTS) add(`would make ${names.length} ports, and the limit is ${MAX_PORTS}.`, 'networks');
  if (repeated) add(`would make two ports named ${quoted(repeated)}.`, 'ports');
  if (names.some(({ length }) => length > 255)) add("a port's name would be longer than 255 characters.", 'ports');

  spec.additionalBlockDevices.forEach((device, i, all) => {
    if (device.name === 'root') add('"root" is reserved for the root volume.', 'additionalBlockDevices', i, 'name');
    if (all.findIndex((other) => other.name === device.name) < i)
      add('is used twice.', 'additionalBlockDevices', i, 'name');
  });
  return findings;
}

function portsOf(machine: string, spec: ProviderSpec, vips: Vips): PortSpec[] {
  const securityGroups = spec.securityGroups.flatMap(
    ({ uuid, name, filter }, i) =>
      selector(`securityGroups[${i}]`, uuid, { ...filter, name: name ?? filter?.name }) ?? [],
  );
  type Unnamed = Omit<PortSpec, 'name'> & { suffix?: string };

  const fromNetworks = spec.networks.flatMap((entry, n): Unnamed[] => {
    const network = selector(`networks[${n}]`, entry.uuid, entry.filter);
    const subnets = entry.subnets.map(({ uuid, filter, portTags }, s) => ({
      subnet: selector(`networks[${n}].subnets[${s}]`, uuid, filter),
      portTags,
    }));
    const paired = entry.noAllowedAddressPairs || vips.userManaged ? [] : vips.addresses;
    // A named network gets one port with an address in each subnet. Subnets alone get a port each.
    return (network ? [subnets] : subnets.map((subnet) => [subnet])).map((group) => ({
      field: `networks[${n}]`,
      network,
      fixedIps: group.map(({ subnet }) => ({ subnet })),
      securityGroups,
      addressPairs: paired.map((ipAddress) => ({ ipAddress })),
      tags: [...entry.portTags, ...group.flatMap(({ portTags }) => portTags)],
      trunk: spec.trunk ?? false,
      portSecurity: entry.portSecurity,
      attributes: binding(entry),
    }));
  });

  const fromPorts = spec.ports.map((port, p): Unnamed => {
    const field = `ports[${p}]`;
    const ownGroups = port.securityGroups.flatMap((id, g) => selector(`${field}.securityGroups[${g}]`, id) ?? []);
    return {
      field,
      suffix: port.nameSuffix,
      description: port.description,
      network: selector(`${field}.networkID`, port.networkID),
      fixedIps: port.fixedIPs.map(({ subnetID, ipAddress }, i) => ({
        subnet: selector(`${field}.fixedIPs[${i}].subnetID`, subnetID),
        address: ipAddress,
      })),
      securityGroups: ownGroups.length > 0 ? ownGroups : securityGroups,
      addressPairs: port.allowedAddressPairs,
      tags: port.tags,
      trunk: port.trunk ?? spec.trunk ?? false,
      portSecurity: port.portSecurity,
      attributes: { ...binding(port), admin_state_up: port.adminStateUp, mac_address: port.macAddress },
    };
  });
  return [...fromNetworks, ...fromPorts].map(({ suffix, ...port }, index) => ({
    ...port,
    name: `${machine}-${suffix ?? index}`,
  }));
}

function binding({ vnicType, profile = {} }: PortOptions): Json {
  const kept = {
    ...(profile.capabilities?.includes('switchdev') && { capabilities: ['switchdev'] }),
    ...(profile.trusted === 'true' && { trusted: true }),
  };
  return { 'binding:vnic_type': vnicType, 'binding:profile': Object.keys(kept).length > 0 ? kept : undefined };
}

function disksOf({ rootVolume, additionalBlockDevices }: ProviderSpec): DiskSpec[] {
  const volume = (type?: string, zone?: string): DiskSpec['volume'] => ({ type, zone, followServerZone: true });
  const extras = additionalBlockDevices.map(({ name, sizeGiB, storage }, i) => ({
    field: `additionalBlockDevices[${i}]`,
    name,
    sizeGiB,
    volume: storage.type === 'Volume' ? volume(storage.volume?.type, storage.volume?.availabilityZone) : undefined,
  }));
  if (!rootVolume?.diskSize) return extras;
  const { diskSize, volumeType, availabilityZone } = rootVolume;
  return [
    { field: 'rootVolume', name: 'root', sizeGiB: diskSize, volume: volume(volumeType, availabilityZone) },
    ...extras,
  ];
}

/** An id overrides the rest of a filter. Undefined when neither says anything. */
function selector(field: string, uuid: string | undefined, filter: AnyFilter = {}): Selector | undefined {
  const id = uuid ?? filter.id;
  if (id) return { field, query: { id } };
  const query = Object.entries({
    name: filter.name,
    description: filter.description,
    project_id: filter.projectId ?? filter.tenantId,
    tags: filter.tags,
    'tags-any': filter.tagsAny,
    'not-tags': filter.notTags,
    'not-tags-any': filter.notTagsAny,
    ip_version: filter.ipVersion ? `${filter.ipVersion}` : undefined,
    gateway_ip: filter.gateway_ip,
    cidr: filter.cidr,
    ipv6_address_mode: filter.ipv6AddressMode,
    ipv6_ra_mode: filter.ipv6RaMode,
  }).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return query.length > 0 ? { field, query: Object.fromEntries(query) } : undefined;
}
