import { bootRequest } from '../../functions/create/boot-request.ts';
import { ensureServerGroup, prepare } from '../../functions/create/ports-and-volumes.ts';
import { changeApiEndpoint } from '../../functions/poll/api-endpoint.ts';
import { TerminalError, TransientError } from '../errors/errors.ts';
import { reason } from '../errors/reason.ts';
import { EMPTY_INVENTORY, type Inventory } from '../inventory/inventory.ts';
import type { Effect, Outcome } from '../lifecycle/decision.ts';
import type { Machine } from '../lifecycle/machine.ts';
import { type MachineRecord, withAttempt } from '../lifecycle/record.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { OpenStackError } from '../openstack/faults.ts';
import type { Resource } from '../openstack/resources.ts';
import { SECOND } from '../platform/clock.ts';
import { allFinished } from '../platform/concurrency.ts';
import { outcomeOfError } from './error-outcome.ts';
import type { Runtime } from './runtime.ts';

export type CloudEffect = Exclude<Effect, { kind: 'release' | 'drain' }>;

export interface Claimed {
  runtime: Runtime;
  cloud: Cloud;
  machine: Machine;
  /** As saved with the claim. */
  record: MachineRecord;
  /** Its value before the claim. It is put back once the effect's outcome is known. */
  openUntil: number | undefined;
}

export interface Performed {
  /** A function, because others may have written to the record in the meantime. */
  amend?: (record: MachineRecord) => MachineRecord;
  /** Absent: as the decision expected. */
  outcome?: Outcome;
  /** All that the boot needs, if it is ready now. */
  made?: Inventory;
}

/** Refused for the request's own form, whatever state the cloud is in. */
const MALFORMED_BOOT =
  /^Invalid input for field\/attribute|^Maximum number of metadata items|is too small for requested image|Ephemeral disks requested are larger/;
/** Refused before anything was made, for something that a fresh look-up will confirm or clear. */
const STALE_BOOT =
  /^(Flavor|Instance group|Port id) \S+ could not be found|^Can not find requested image|^Image \S+ is not active|^Invalid key_name|availability zone is not available|^Block Device /;

export async function perform(claimed: Claimed, effect: CloudEffect): Promise<Performed> {
  const { runtime, cloud, machine, openUntil } = claimed;
  const settle = (latest: MachineRecord): MachineRecord => ({ ...latest, openUntil });
  try {
    switch (effect.kind) {
      case 'prepare':
        return await performPrepare(claimed, effect);
      case 'boot':
        return await performBoot(claimed, effect);
      case 'ingress':
        await changeApiEndpoint(cloud, claimed.record, effect.change);
        return { amend: settle };
      case 'fence':
        await cloud.network.delete(effect.target);
        return {};
      case 'remove':
        await allFinished(effect.resources.map((resource) => remove(cloud, resource)));
        return { amend: (latest) => ({ ...latest, cleared: effect.last }) };
    }
  } catch (error) {
    // The port changed since it was read: look again at once.
    if (error instanceof OpenStackError && error.status === 412) return { outcome: { kind: 'again' } };
    const settled = effect.kind === 'ingress' && hadNoEffect(error);
    return { outcome: outcomeOfError(runtime, machine, error), amend: settled ? settle : undefined };
  }
}

async function performPrepare(
  claimed: Claimed,
  { plan, existing }: Extract<Effect, { kind: 'prepare' }>,
): Promise<Performed> {
  const { runtime, cloud, machine, record, openUntil } = claimed;
  const work = {
    cloud,
    leases: runtime.leases,
    owner: record.owner,
    attemptId: record.attempt?.id ?? '',
    nonce: record.claim ?? '',
    plan,
    existing,
  };
  const amend = (latest: MachineRecord): MachineRecord => ({ ...latest, openUntil });
  if (!(await ensureServerGroup(work))) {
    const waiting = reason('DependencyNotReady', 'Another Machine is creating the server group.');
    return { amend, outcome: { kind: 'wait', cause: waiting, ms: 2 * SECOND } };
  }
  const results = await Promise.allSettled(prepare(work));
  const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason as unknown] : []));
  if (errors.length === 0) {
    const made = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
    const ready = openUntil === undefined && plan.volumes.length === 0 && !plan.serverSpec.floatingIp;
    const [ports, trunks] = [made.filter((one) => one.kind === 'port'), made.filter((one) => one.kind === 'trunk')];
    return { amend, made: ready ? { ...EMPTY_INVENTORY, ports, trunks } : undefined };
  }
  if (errors.some((error) => error instanceof OpenStackError && [400, 404].includes(error.status)))
    cloud.session.forgetLookups();
  return { amend: errors.every(hadNoEffect) ? amend : undefined, outcome: outcomeOfError(runtime, machine, errors[0]) };
}

async function performBoot(
  claimed: Claimed,
  { plan, userData }: Extract<Effect, { kind: 'boot' }>,
): Promise<Performed> {
  const { runtime, cloud, machine, record, openUntil } = claimed;
  if (!record.attempt) throw new Error('a boot needs an attempt');
  try {
    const serverId = await cloud.compute.boot(bootRequest(plan, record.owner, record.attempt, userData), userData);
    const server = { status: 'BUILD', addresses: [], flavor: machine.flavorName };
    return { amend: (latest) => withAttempt({ ...latest, openUntil, server }, { stage: 'booted', serverId }) };
  } catch (error) {
    const refusal = error instanceof OpenStackError && error.type !== undefined ? error : undefined;
    const malformed = refusal !== undefined && refusal.status < 500 && MALFORMED_BOOT.test(refusal.words);
    const outcome = outcomeOfError(
      runtime,
      machine,
      malformed ? new TerminalError(refusal.message, refusal.cause.requestId) : error,
    );
    if (refusal?.status === 400) cloud.session.forgetLookups();
    // Nova turns internal errors into a 400 too, and a 409 means that something has the port. Neither is a clean no.
    const unclear =
      refusal?.status === 409 || (refusal?.status === 400 && !malformed && !STALE_BOOT.test(refusal.words));
    if (unclear || !hadNoEffect(error))
      return { outcome: outcome.kind === 'retry' ? { ...outcome, setback: true } : outcome };
    return {
      outcome,
      amend: (latest) => withAttempt({ ...latest, openUntil }, { stage: 'preparing', bootAt: undefined }),
    };
  }
}

function hadNoEffect(error: unknown): boolean {
  return error instanceof TerminalError || (error instanceof TransientError && !error.mayTakeEffect);
}

function remove({ compute, network, storage }: Cloud, resource: Resource): Promise<void> {
  if (resource.kind === 'server') return compute.deleteServer(resource);
  return resource.kind === 'volume' ? storage.deleteVolume(resource) : network.delete(resource);
}
