import { BlockList, isIPv6 } from 'node:net';
import { TerminalError, TransientError } from '../../shared/errors/errors.ts';
import { reason } from '../../shared/errors/reason.ts';
import { EMPTY_INVENTORY, type Inventory } from '../../shared/inventory/inventory.ts';
import { withMade } from '../../shared/lifecycle/created-names.ts';
import { stampedDescription, stampText } from '../../shared/lifecycle/marks.ts';
import type { MachineRecord, Owner } from '../../shared/lifecycle/record.ts';
import { portsPrepared } from '../../shared/lifecycle/transitions.ts';
import type { Cloud } from '../../shared/openstack/cloud.ts';
import { hadNoEffect, isInvalidInput, OpenStackError } from '../../shared/openstack/faults.ts';
import type { Port, Resource, Trunk, Volume } from '../../shared/openstack/resources.ts';
import type { ResolvedPort, ResolvedVolume } from '../../shared/openstack/server-spec.ts';
import { STAMP_METADATA_KEY } from '../../shared/openstack/storage.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { outcomeOfError } from '../../shared/reconcile/error-outcome.ts';
import type { Acting, ActionResult } from '../../shared/reconcile/step.ts';
import { firstNamed, hasTags, type Prepare } from './decide.ts';
import { attachLentIp } from './lent-ip.ts';
import { ensureServerGroup } from './server-group.ts';

interface Preparation extends Prepare {
  cloud: Cloud;
  owner: Owner;
  /** Notes what a create made, before anything else can go wrong. */
  noted: <T extends Resource>(create: Promise<T>) => Promise<T>;
}

/** Makes whatever the boot still lacks. `made` is all that the boot needs, if it can follow at once. */
export async function prepare(acting: Acting, action: Prepare): Promise<ActionResult & { made?: Inventory }> {
  const { runtime, machine, record } = acting;
  const cloud = await acting.cloud();
  const created: { id: string; kind: string }[] = [];
  const amend = (latest: MachineRecord): MachineRecord => withMade(latest, created);
  if (!(await ensureServerGroup(acting, cloud, action.spec, (id) => created.push({ id, kind: 'server-group' })))) {
    const cause = reason('DependencyNotReady', 'Another Machine is creating the server group.');
    return { outcome: { kind: 'wait', cause, ms: 2 * SECOND } };
  }
  const noted: Preparation['noted'] = (create) => create.then((resource) => (created.push(resource), resource));
  const results = await Promise.allSettled(startCreates({ ...action, cloud, owner: record.owner, noted }));
  const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason as unknown] : []));
  if (errors.some((error) => error instanceof OpenStackError && [400, 404].includes(error.status)))
    cloud.session.forgetLookups();
  if (errors.length > 0)
    return { amend, mayStillLand: !errors.every(hadNoEffect), outcome: outcomeOfError(runtime, machine, errors[0]) };

  const ready = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const [ports, trunks] = [ready.filter((one) => one.kind === 'port'), ready.filter((one) => one.kind === 'trunk')];
  return {
    amend: (latest) => portsPrepared(amend(latest), ports),
    made: action.bootFollows ? { ...EMPTY_INVENTORY, ports, trunks } : undefined,
  };
}

/** Each create carries the ownership mark in the request itself. */
function startCreates(work: Preparation): Promise<(Port | Trunk)[]>[] {
  const { spec, existing } = work;
  const missingVolumes = spec.volumes.filter(({ name }) => !firstNamed(existing.volumes, name));
  const ports = spec.ports.map(async (wanted, index) => {
    const made = await blaming(wanted.field, preparePort(work, wanted));
    if (index === 0) await attachFloatingIp(work, made[0]);
    return made;
  });
  const lend = async (): Promise<[]> => {
    const made = (await Promise.all(ports)).map(([port]) => port);
    await repeatable(attachLentIp(work.cloud, spec.serverSpec.lentIp, made, existing.ports));
    return [];
  };
  return [
    ...ports,
    lend(),
    ...missingVolumes.map((wanted) => blaming(wanted.field, work.noted(createVolume(work, wanted))).then(() => [])),
  ];
}

async function preparePort(
  { cloud: { network }, owner, attemptId, existing, noted }: Preparation,
  wanted: ResolvedPort,
): Promise<[Port] | [Port, Trunk]> {
  const { name, tags, attributes } = wanted;
  const tagged = async <T extends Port | Trunk>(resource: T): Promise<T> => {
    if (!hasTags(resource, tags)) await repeatable(network.setTags(resource, tags));
    return { ...resource, tags };
  };
  const description = stampedDescription(owner, attemptId, wanted.description);
  const port = await tagged(
    firstNamed(existing.ports, name) ?? (await noted(network.createPort({ ...attributes, name, description }))),
  );
  if (!wanted.trunk) return [port];
  const trunk =
    existing.trunks.find(({ portId }) => portId === port.id) ??
    (await noted(network.createTrunk({ name, port_id: port.id, description: stampedDescription(owner, attemptId) })));
  return [port, await tagged(trunk)];
}

function createVolume({ cloud, owner, attemptId }: Preparation, wanted: ResolvedVolume): Promise<Volume> {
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
async function attachFloatingIp(
  { cloud, owner, attemptId, spec, existing, noted }: Preparation,
  port: Port,
): Promise<void> {
  if (!spec.serverSpec.floatingIp) return;
  const { field, address } = spec.serverSpec.floatingIp;
  const [known] = await cloud.network.floatingIps({ floating_ip_address: address });
  if (known?.portId === port.id) return;
  // A create that took effect late can put a twin ahead of the port that was given the address.
  const onTwin = existing.ports.some(({ id, deviceId }) => id === known?.portId && deviceId === undefined);
  if (known?.portId && !onTwin)
    throw new TransientError('ResourceInUse', `${field}: ${address} is attached to port ${known.portId}.`);
  if (known) return repeatable(cloud.network.attachFloatingIp(known.id, port.id, known.revision));
  await blaming(
    field,
    noted(
      cloud.network.createFloatingIp({
        floating_ip_address: address,
        floating_network_id: await externalNetworkOf(cloud, field, address),
        port_id: port.id,
        description: stampedDescription(owner, attemptId),
      }),
    ),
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

/** Names the spec's field in a refusal that proves it wrong. */
async function blaming<T>(field: string, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    if (!isInvalidInput(error)) throw error;
    throw new TerminalError(`${field}: ${error.message}`, error.cause.requestId);
  }
}

/** Such a call makes nothing new, so it does not matter if it takes effect late. */
async function repeatable(call: Promise<void>): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (!(error instanceof TransientError) || isInvalidInput(error)) throw error;
    throw new TransientError(error.code, error.message, {
      requestId: error.cause.requestId,
      retryAfterMs: error.retryAfterMs,
    });
  }
}
