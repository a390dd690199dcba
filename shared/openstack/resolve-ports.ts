import * as z from 'zod';
import { TerminalError } from '../errors/errors.ts';
import { allFinished } from '../platform/concurrency.ts';
import { same, unique } from '../text/json.ts';
import { quoted } from '../text/plain.ts';
import type { Cloud } from './cloud.ts';
import { exactlyOne } from './matches.ts';
import type { Network, Subnet } from './network.ts';
import type { PortSpec, ResolvedPort, Selector } from './server-spec.ts';

const Profile = z.record(z.string(), z.unknown());

/** `tags` go on every port, if Neutron has tags at all. */
export async function resolvePorts(cloud: Cloud, ports: readonly PortSpec[], tags: string[]): Promise<ResolvedPort[]> {
  const { network } = cloud;
  const tagging = await network.hasExtension('standard-attr-tag');
  const trunking = await network.hasExtension('trunk');
  const resolveOne = async (port: PortSpec): Promise<ResolvedPort> => {
    const { field, name, description, trunk } = port;
    if (trunk && !trunking)
      throw new TerminalError(`${field}: a trunk needs Neutron's "trunk" extension, which this cloud lacks.`);
    if (port.tags.length > 0 && !tagging) {
      throw new TerminalError(`${field}: tags need Neutron's "standard-attr-tag" extension, which this cloud lacks.`);
    }
    const allTags = tagging ? unique([...tags, ...port.tags]).sort() : [];
    return { field, name, description, trunk, tags: allTags, attributes: await attributesOf(cloud, port) };
  };
  return allFinished(ports.map(resolveOne));
}

async function attributesOf(cloud: Cloud, port: PortSpec): Promise<ResolvedPort['attributes']> {
  const network = await networkOf(cloud, port);
  const fixedIps = await allFinished(
    port.fixedIps.map(async ({ subnet, address }) => {
      if (!subnet && address) return { ip_address: address };
      // A subnet that supplied the network was found without naming one: asking the same way shares the answer.
      const within = port.network || port.fixedIps.length > 1 ? network.id : undefined;
      const subnets = network.subnets.map((id) => ({ id }));
      const found = subnet
        ? await findSubnet(cloud, subnet, within)
        : exactlyOne(`${port.field}.fixedIPs`, 'subnet', { network_id: network.id }, subnets);
      return { subnet_id: found.id, ip_address: address };
    }),
  );
  // Neutron refuses groups and address pairs on a port without port security, also when the network is the reason.
  const secured = port.portSecurity ?? network.port_security_enabled;
  const groups = secured
    ? unique((await allFinished(port.securityGroups.map((group) => findGroups(cloud, group)))).flat())
    : [];
  const pairs = secured
    ? port.addressPairs.map((pair) => ({ ip_address: pair.ipAddress, mac_address: pair.macAddress }))
    : [];
  return {
    ...port.attributes,
    ...(await profileAsAttributes(cloud, port)),
    network_id: network.id,
    fixed_ips: fixedIps.length > 0 ? fixedIps : undefined,
    port_security_enabled: port.portSecurity,
    security_groups: groups.length > 0 ? groups : undefined,
    allowed_address_pairs: pairs.length > 0 ? pairs : undefined,
  };
}

/** Newer Neutrons keep the binding profile for services, and offer attributes in its place. */
async function profileAsAttributes({ network }: Cloud, { attributes }: PortSpec): Promise<ResolvedPort['attributes']> {
  const profile = Profile.safeParse(attributes['binding:profile']).data;
  if (!profile) return {};
  const own: ResolvedPort['attributes'] = {};
  if (profile.trusted === true && (await network.hasExtension('port-trusted-vif'))) {
    own.trusted = true;
    delete profile.trusted;
  }
  if (same(profile.capabilities, ['switchdev']) && (await network.hasExtension('port-hardware-offload-type'))) {
    own.hardware_offload_type = 'switchdev';
    delete profile.capabilities;
  }
  return { ...own, 'binding:profile': Object.keys(profile).length > 0 ? profile : undefined };
}

async function networkOf(cloud: Cloud, { field, network, fixedIps }: PortSpec): Promise<Network> {
  const subnet = fixedIps.find((ip) => ip.subnet)?.subnet;
  const selector = network ?? (subnet && { field, query: { id: (await findSubnet(cloud, subnet)).network_id } });
  if (!selector) throw new TerminalError(`${field}: names neither a network nor a subnet.`);
  return cloud.session.share('Neutron', ['network', selector], async () =>
    exactlyOne(
      selector.field,
      'network',
      selector.query,
      exact(selector, await cloud.network.networks(selector.query)),
    ),
  );
}

function findSubnet({ session, network }: Cloud, selector: Selector, networkId?: string): Promise<Subnet> {
  const query = networkId ? { ...selector.query, network_id: networkId } : selector.query;
  return session.share('Neutron', ['subnet', selector.field, query], async () =>
    exactlyOne(selector.field, 'subnet', query, exact(selector, await network.subnets(query))),
  );
}

function findGroups({ session, network }: Cloud, selector: Selector): Promise<string[]> {
  return session.share('Neutron', ['security group', selector], async () => {
    // Every project has a group named "default", and an administrator sees them all.
    const query = selector.query.id ? selector.query : { project_id: await session.projectId(), ...selector.query };
    const groups = exact(selector, await network.securityGroups(query));
    if (groups.length === 0)
      throw new TerminalError(`${selector.field}: no security group matches ${quoted(selector.query)}.`);
    return groups.map(({ id }) => id);
  });
}

/** Neutron matches names in any case. Where that finds several, the one spelt as asked wins. */
function exact<T extends { name?: string | null }>({ query }: Selector, found: T[]): T[] {
  const spelt = found.filter(({ name }) => name === query.name);
  return spelt.length > 0 ? spelt : found;
}
