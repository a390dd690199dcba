import { reason, type Reason } from '../../shared/errors/reason.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import type { Remove } from '../../shared/inventory/teardown.ts';
import { type Candidate, candidateText } from '../../shared/lifecycle/candidates.ts';
import { hasMadeTooMuch, widened, withMade } from '../../shared/lifecycle/created-names.ts';
import { act, again, type Decision, retry, startOver, wait } from '../../shared/lifecycle/decision.ts';
import { editedFields } from '../../shared/lifecycle/machine.ts';
import type { Attempt, MachineRecord } from '../../shared/lifecycle/record.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { abandon, beginAttempt, portPointers, startBoot } from '../../shared/lifecycle/transitions.ts';
import { OWN_LOOK_MS, waitingSince } from '../../shared/lifecycle/waits.ts';
import { describe, type Resource } from '../../shared/openstack/resources.ts';
import type { ResolvedSpec } from '../../shared/openstack/server-spec.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';

const MAX_NAMESAKES = 3;

export interface CreateObservation {
  candidate: Candidate;
  spec: ResolvedSpec;
  userData: string | undefined;
  inventory: Inventory;
  /** The inventory is what this delivery has made, and was not read from the cloud. */
  justMade?: boolean;
}

export interface Prepare {
  kind: 'prepare';
  spec: ResolvedSpec;
  attemptId: string;
  existing: Inventory;
  /** What it makes is all that the boot needs, and nothing else is on its way. */
  bootFollows: boolean;
}

export interface Boot {
  kind: 'boot';
  candidate: Candidate;
  spec: ResolvedSpec;
  userData: string | undefined;
}

export type CreateAction = Prepare | Boot | Remove;

/** What must be settled before the spec is even read. */
export function decideBeforeCreate({ machine, record }: Situation): Decision | undefined {
  // The Machine changes when that arrives, which cuts the wait short.
  if (machine.awaiting) return wait(record, machine.awaiting, 10 * MINUTE);
  const edited = editedFields(machine, record);
  if (edited.length === 0) return undefined;
  return again(abandon(record), `Start afresh: ${edited.join(', ')} changed before boot.`);
}

export function decideCreate(
  situation: Situation,
  { candidate, spec, userData, inventory, justMade }: CreateObservation,
): Decision<CreateAction> {
  const { now, policy } = situation;
  // Its volumes are in the zone that it was begun for.
  const { attempt } = situation.record;
  const begunIn = attempt?.candidate ? attempt.candidate.zone : candidate.fallback ? undefined : candidate.zone;
  if (attempt && spec.volumes.length > 0 && begunIn !== candidate.zone)
    return again(abandon(situation.record), `Start afresh, with ${candidateText(candidate)}.`);

  const record = withGroup(beginAttempt(situation, candidate), spec);
  const attemptId = record.attempt.id;
  const existing = ofAttempt(inventory, record);
  const ports = spec.ports.flatMap(({ name }) => firstNamed(existing.ports, name) ?? []);
  const volumes = spec.volumes.flatMap(({ name }) => firstNamed(existing.volumes, name) ?? []);

  // Only a record that was rolled back can be this far behind the cloud.
  if (existing.otherServers.length > 0 || inventory.otherServers.some((server) => holdsPort(inventory, server.id))) {
    return again({ ...record, search: true }, 'A server of this Machine exists already: find out which to adopt.');
  }
  // A late arrival may hold the very quota that this attempt is waiting for.
  const strays = inventory.otherServers.filter((server) => !server.going);
  if (strays.length > 0) {
    const summary = `Delete ${describe(strays)}, left by an earlier attempt.`;
    return {
      ...wait(record, reason('ServerDeleting', summary), SECOND),
      summary,
      action: { kind: 'remove', resources: strays },
    };
  }
  const taken = ports.find((port) => port.deviceId !== undefined);
  if (taken)
    return wait(record, reason('ResourceInUse', `Port ${taken.id} is bound to ${taken.deviceId}.`), 60 * SECOND);

  if (!isPrepared(spec, existing, record)) {
    const futile = whyNotCreate(record, inventory);
    if (futile) return retry(record, futile);
    const { floatingIp, lentIp } = spec.serverSpec;
    const createdNames = widened(record.createdNames, {
      ports: spec.ports.map(({ name }) => name),
      volumes: spec.volumes.map(({ name }) => name),
      floatingIps: [floatingIp, lentIp].flatMap((ip) => ip?.address ?? []),
      trunks: spec.ports.some(({ trunk }) => trunk),
    });
    const summary = 'Create the ports and whatever else the server needs.';
    const bootFollows =
      !justMade && record.openUntil === undefined && spec.volumes.length === 0 && !floatingIp && !lentIp;
    const intent = { ...record, openUntil: now + policy.bootGraceMs, createdNames };
    return act(intent, summary, { kind: 'prepare', spec, attemptId, existing, bootFollows });
  }

  const broken = volumes.find(({ status }) => status.startsWith('error'));
  if (broken)
    return startOver(record, reason('VolumeError', `Cinder could not make volume ${broken.name} (${broken.id}).`));
  const pending = volumes.find(({ status }) => status !== 'available');
  if (pending) {
    const since = waitingSince(record) ?? now;
    const ms = Math.min(30 * SECOND, 2 * SECOND + (now - since) / 4);
    return wait(record, reason('VolumePending', `Volume ${pending.name} (${pending.id}) is ${pending.status}.`), ms);
  }

  return {
    summary: candidate.fallback ? `Boot the server on a fallback: ${candidateText(candidate)}.` : 'Boot the server.',
    record: startBoot(
      { ...situation, record: withMade(record, [...existing.trunks, ...inventory.floatingIps]) },
      { ports: portPointers(ports), volumeIds: volumes.map(({ id }) => id) },
    ),
    action: { kind: 'boot', candidate, spec, userData },
    outcome: { kind: 'wait', cause: reason('ServerBuilding', 'Nova is building the server.'), ms: OWN_LOOK_MS.first },
  };
}

function withGroup<R extends MachineRecord>(record: R, { serverSpec: { serverGroup } }: ResolvedSpec): R {
  if (!serverGroup?.policy || serverGroup.name === undefined) return record;
  return { ...record, createdNames: widened(record.createdNames, { groups: [serverGroup.name] }) };
}

/** No create is repeated without bound, whatever the cloud answers. */
function whyNotCreate(record: MachineRecord, { namesakes }: Inventory): Reason | undefined {
  if (hasMadeTooMuch(record)) {
    const message = `The cloud has accepted ${Object.keys(record.attempt?.made ?? {}).length} creates for this Machine, and does not show what they made. No more are sent until a redrive.`;
    return reason('NoProgress', message);
  }
  // On a cloud that drops marks, each create whose answer is lost leaves one of these.
  const piled = namesakes.filter(({ name }) => namesakes.filter((one) => one.name === name).length >= MAX_NAMESAKES);
  if (record.openUntil === undefined || piled.length === 0) return undefined;
  const message = `Creates got no clear answer, and there are ${describe(piled)} with this Machine's names but no mark. No more are made while those exist.`;
  return reason('OwnershipUnproven', message);
}

/** A create that took effect late can leave two of one name. Every delivery must pick the same. */
export function firstNamed<T extends Resource>(resources: readonly T[], name: string): T | undefined {
  return resources.filter((resource) => resource.name === name).sort((a, b) => (a.id < b.id ? -1 : 1))[0];
}

export function hasTags(resource: Resource, tags: readonly string[]): boolean {
  return tags.every((tag) => resource.tags.includes(tag));
}

function isPrepared(
  spec: ResolvedSpec,
  { ports, trunks, volumes, floatingIps }: Inventory,
  { attempt }: MachineRecord,
): boolean {
  const portsReady = spec.ports.every(({ name, tags, trunk }, index) => {
    const port = firstNamed(ports, name);
    if (!port) return false;
    // Tags are set once. A cloud that does not keep them would otherwise be asked for ever.
    const tagged = (one: Resource): boolean => hasTags(one, tags) || !!attempt?.ports.some(({ id }) => id === port.id);
    if (!tagged(port)) return false;
    if (trunk && !trunks.some((found) => found.portId === port.id && tagged(found))) return false;
    return index > 0 || !spec.serverSpec.floatingIp || floatingIps.some(({ portId }) => portId === port.id);
  });
  const lent = floatingIps.find(({ address }) => address === spec.serverSpec.lentIp?.address);
  const lentReady =
    !spec.serverSpec.lentIp || spec.ports.some(({ name }) => lent && firstNamed(ports, name)?.id === lent.portId);
  const groupReady = !spec.serverGroup || spec.serverGroup.id !== undefined;
  return portsReady && lentReady && groupReady && spec.volumes.every(({ name }) => firstNamed(volumes, name));
}

function ofAttempt(inventory: Inventory, { attempt }: { attempt: Attempt }): Inventory {
  const matches = ({ id, stamp }: Resource): boolean =>
    stamp?.attempt === attempt.id || attempt.made?.[id] !== undefined;
  return {
    ...inventory,
    otherServers: inventory.otherServers.filter(matches),
    ports: inventory.ports.filter(matches),
    volumes: inventory.volumes.filter(matches),
    floatingIps: [...inventory.floatingIps, ...inventory.borrowedFloatingIps],
  };
}

function holdsPort({ ports }: Inventory, serverId: string): boolean {
  return ports.some(({ deviceId }) => deviceId === serverId);
}
