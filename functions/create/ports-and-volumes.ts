import { BlockList, isIPv6 } from 'node:net';
import { TerminalError, TransientError } from '../../shared/errors/errors.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import type { Leases } from '../../shared/kubernetes/lease.ts';
import { stampedDescription, stampText } from '../../shared/lifecycle/marks.ts';
import type { Owner } from '../../shared/lifecycle/record.ts';
import type { Cloud } from '../../shared/openstack/cloud.ts';
import { OpenStackError } from '../../shared/openstack/faults.ts';
import type { Port, Trunk } from '../../shared/openstack/resources.ts';
import type { ResolvedSpec, ResolvedPort, ResolvedVolume } from '../../shared/openstack/server-spec.ts';
import { STAMP_METADATA_KEY } from '../../shared/openstack/storage.ts';
import { digest } from '../../shared/text/json.ts';
import { firstNamed, hasTags } from './decide.ts';

// Longer than a create of unknown outcome is given to land, so that the next holder sees the group if it was made.
const GROUP_LEASE_SECONDS = 120;
const KNOWN_VALIDATION =
  /^Invalid input (for|received)|is not a valid IP for|^Unrecognized attribute|cannot be created in a volume|is too small|smaller than the (image|minimum)|larger than volume size/i;

export interface Preparation {
  cloud: Cloud;
  leases: Leases;
  owner: Owner;
  attemptId: string;
  nonce: string;
  plan: ResolvedSpec;
  existing: Inventory;
}

/** Starts whatever the boot still lacks. Each create carries the ownership mark in the request itself. */
export function prepare(work: Preparation): Promise<(Port | Trunk)[]>[] {
  const { plan, existing } = work;
  const missingVolumes = plan.volumes.filter(({ name }) => !firstNamed(existing.volumes, name));
  return [
    ...plan.ports.map(async (wanted, index) => {
      const made = await blaming(wanted.field, preparePort(work, wanted));
      if (index === 0) await attachFloatingIp(work, made[0]);
      return made;
    }),
    ...missingVolumes.map((wanted) => blaming(wanted.field, createVolume(work, wanted)).then(() => [])),
  ];
}

/** Nova lets many groups share a name, so Machines that race for one take a Lease. False while another holds it. */
export async function ensureServerGroup({ cloud, leases, owner, nonce, plan }: Preparation): Promise<boolean> {
  if (!plan.serverGroup || plan.serverGroup.id !== undefined) return true;
  const { name } = plan.serverGroup;
  const lease = {
    namespace: owner.namespace,
    name: `machineq-server-group-${digest([await cloud.session.projectId(), name], 12)}`,
  };
  if ((await leases.acquire(lease, nonce, GROUP_LEASE_SECONDS)) !== nonce) return false;
  let creating = false;
  try {
    creating = !(await cloud.compute.serverGroups()).some((group) => group.name === name);
    if (creating) await cloud.compute.createServerGroup(name);
  } catch (error) {
    if (!creating || (error instanceof TransientError && !error.mayTakeEffect)) await leases.release(lease, nonce);
    throw error;
  }
  await leases.release(lease, nonce);
  return true;
}

async function preparePort(
  { cloud: { network }, owner, attemptId, existing }: Preparation,
  wanted: ResolvedPort,
): Promise<[Port] | [Port, Trunk]> {
  const { name, tags, attributes } = wanted;
  const tagged = async <T extends Port | Trunk>(resource: T): Promise<T> => {
    if (!hasTags(resource, tags)) await repeatable(network.setTags(resource, tags));
    return { ...resource, tags };
  };
  const description = stampedDescription(owner, attemptId, wanted.description);
  const port = await tagged(
    firstNamed(existing.ports, name) ?? (await network.createPort({ ...attributes, name, description })),
  );
  if (!wanted.trunk) return [port];
  const trunk =
    existing.trunks.find(({ portId }) => portId === port.id) ??
    (await network.createTrunk({ name, port_id: port.id, description: stampedDescription(owner, attemptId) }));
  return [port, await tagged(trunk)];
}

function createVolume({ cloud, owner, attemptId }: Preparation, wanted: ResolvedVolume): Promise<void> {
  return cloud.storage.createVolume({
    name: wanted.name,
    description: wanted.description,
    size: wanted.sizeGiB,
    imageRef: wanted.imageId,
    volume_type: wanted.type,
    availability_zone: wanted.zone,
    metadata: { [STAMP_METADATA_KEY]: stampText(owner, attemptId) },
  });
}

/** An address that the project has is borrowed. Any other is allocated, with our mark, and released on deletion. */
async function attachFloatingIp({ cloud, owner, attemptId, plan, existing }: Preparation, port: Port): Promise<void> {
  if (!plan.serverSpec.floatingIp) return;
  const { field, address } = plan.serverSpec.floatingIp;
  const [known] = await cloud.network.floatingIps({ floating_ip_address: address });
  if (known?.portId === port.id) return;
  // A create that took effect late can put a twin ahead of the port that was given the address.
  const onTwin = existing.ports.some(({ id, deviceId }) => id === known?.portId && deviceId === '');
  if (known?.portId && !onTwin)
    throw new TransientError('ResourceInUse', `${field}: ${address} is attached to port ${known.portId}.`);
  if (known) return repeatable(cloud.network.attachFloatingIp(known.id, port.id, known.revision));
  await blaming(
    field,
    cloud.network.createFloatingIp({
      floating_ip_address: address,
      floating_network_id: await externalNetworkOf(cloud, field, address),
      port_id: port.id,
      description: stampedDescription(owner, attemptId),
    }),
  );
}

async function externalNetworkOf({ network }: Cloud, field: string, address: string): Promise<string> {
  const networks = await network.networks({ 'router:external': 'true' });
  if (networks[0] && networks.length === 1) return networks[0].id;
  const family = (ip: string): 'ipv4' | 'ipv6' => (isIPv6(ip) ? 'ipv6' : 'ipv4');
  const subnet = (await network.subnets({ network_id: networks.map(({ id }) => id) })).find(({ cidr }) => {
    const [base = '', bits] = cidr.split('/');
    const range = new BlockList();
    range.addSubnet(base, Number(bits), family(base));
    return range.check(address, family(address));
  });
  if (subnet) return subnet.network_id;
  throw new TerminalError(
    `${field}: the project has no floating IP ${address}, and no external network is known to hold it.`,
  );
}

/** A bare 400 proves nothing about the spec. A validation message that we know does. */
async function blaming<T>(field: string, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    const invalid =
      error instanceof OpenStackError &&
      error.status === 400 &&
      error.type !== undefined &&
      KNOWN_VALIDATION.test(error.words);
    // What was found a moment ago may be gone. That takes a fresh look-up, which the retry makes.
    if (!invalid || /could not be found|not found|invalid image/i.test(error.words)) throw error;
    throw new TerminalError(`${field}: ${error.message}`, error.cause.requestId);
  }
}

/** Such a call makes nothing new, so it does not matter if it takes effect late. */
async function repeatable(call: Promise<void>): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    throw new TransientError(error.code, error.message, {
      requestId: error.cause.requestId,
      retryAfterMs: error.retryAfterMs,
    });
  }
}
