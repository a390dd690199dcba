import { TransientError } from '../errors/errors.ts';
import type { Reason } from '../errors/reason.ts';
import { obstacleOf, phaseOf, PHASES, shownPhase } from '../lifecycle/conditions.ts';
import { brakeReason, cloudLabelOf, type Controls, type Freeze, isEngaged } from '../lifecycle/controls.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import { diagnosisReason } from '../lifecycle/diagnosis.ts';
import { currentRecord, type Machine } from '../lifecycle/machine.ts';
import { type ShownProblem, shownProblem } from '../lifecycle/notice.ts';
import type { Policy } from '../lifecycle/policy.ts';
import { repairReason } from '../lifecycle/repair.ts';
import { route, untouchable } from '../lifecycle/route.ts';
import { currentShortages, forgottenAt } from '../lifecycle/shortages.ts';
import { currentProblems } from '../lifecycle/symptoms.ts';
import { isWorrying } from '../lifecycle/waits.ts';
import { MINUTE, timestamp } from '../platform/clock.ts';
import { UserError } from '../platform/user-error.ts';
import { type Depth, QUEUE_NAMES } from '../queue/queues.ts';
import { QueuesInPod } from '../reconcile/queue-address.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { readControls } from '../reconcile/safety/controls.ts';
import { takeOverStateIn } from '../reconcile/safety/take-over.ts';
import { absenceOf, type ControllerStatus, controllerStatus } from './controllers.ts';
import { byNamespace, forEachOf, isVisible, machinesOf, type Member, namespacesOf, readFleet } from './fleet.ts';
import { withListedLeases } from './listed-leases.ts';
import { unattendedSets } from './unattended-sets.ts';

/** The forwarder repairs a lost message well within this. */
const OVERDUE_MS = 2 * MINUTE;

export interface Unsettled {
  machine: string;
  phase: string;
  /** A cause's code, or one of `Joining`, `StepDue` and `LeftAlone`. */
  code: string;
  /** The code that has the advice, where that is not `code`. */
  reason?: string;
  message: string;
  since?: string;
  tries?: number;
  /** When it is looked at next. */
  until?: string;
  /** Its step should have run long ago. */
  overdue: boolean;
  /** It may not settle without an operator. */
  worrying: boolean;
}

export interface ShownFreeze extends Omit<Freeze, 'since' | 'until'> {
  since: string;
  until?: string;
}

/** A flavor, zone and server group for which Nova lately found no host. */
export interface ShownShortage {
  cloud: string;
  flavor: string;
  zone?: string;
  serverGroup?: string;
  since: string;
  /** When it is forgotten, unless another boot finds no room. */
  until: string;
  boots: number;
  /** The Machine that is trying it now. */
  probe?: string;
  message: string;
}

export interface NamespaceStatus {
  namespace: string;
  freezes: ShownFreeze[];
  brakes: { cloud: string; since: string; message: string }[];
  standingBy: Reason[];
  /** Clouds that cannot be scanned. The health of their Machines is unknown, whatever those show. */
  blindClouds: { cloud: string; since: string; machines: number; code: string; message: string }[];
  shortages: ShownShortage[];
}

export interface FleetStatus {
  at: string;
  namespace?: string;
  machines: number;
  phases: Record<string, number>;
  /** The worrying ones first. */
  unsettled: Unsettled[];
  /** The open ones, oldest first. */
  problems: ShownProblem[];
  namespaces: NamespaceStatus[];
  controllers: ControllerStatus[];
  unattendedSets: Reason[];
  queues?: Record<string, Depth>;
  queueError?: string;
  /** Where the queues are inside a pod: the shell line that shows them. */
  queueCommand?: string;
}

export async function fleetStatus(given: Runtime): Promise<FleetStatus> {
  const runtime = withListedLeases(given);
  const [fleet, depths] = await Promise.all([readFleet(runtime), queueDepths(runtime)]);
  const membersIn = byNamespace(fleet);
  const looks = await forEachOf(namespacesOf(runtime, fleet), async (namespace) => {
    const controls = await readControls(runtime, namespace);
    const machines = machinesOf(membersIn(namespace));
    const problems = currentProblems(controls, machines).map(([id, problem]) => shownProblem(namespace, id, problem));
    return { problems, status: await namespaceStatus(runtime, namespace, controls, machines) };
  });
  const namespaces = looks.map(({ status }) => status);
  const [controllers, unattended] = await Promise.all([
    controllerStatus(given, namespacesOf(runtime, fleet)),
    unattendedSets(runtime, machinesOf(fleet)),
  ]);
  const now = runtime.clock.now();
  const phases = new Map<string, number>(PHASES.map((phase) => [phase, 0]));
  for (const { machine } of fleet) phases.set(shownPhase(machine), (phases.get(shownPhase(machine)) ?? 0) + 1);
  const unsettled = await unsettledIn(runtime, fleet);
  return {
    at: timestamp(now),
    namespace: runtime.namespace,
    machines: fleet.length,
    phases: Object.fromEntries(phases),
    unsettled: unsettled.sort((a, b) => Number(b.worrying) - Number(a.worrying)),
    problems: looks.flatMap(({ problems }) => problems).sort((a, b) => (a.since < b.since ? -1 : 1)),
    namespaces,
    controllers,
    unattendedSets: unattended,
    ...depths,
  };
}

/** Where another controller is in charge, our records say nothing about the present. */
export async function unsettledIn(runtime: Runtime, fleet: readonly Member[]): Promise<Unsettled[]> {
  const idle = new Set<string>();
  await forEachOf(namespacesOf(runtime, fleet), async (namespace) => {
    if ((await standingByIn(runtime, namespace)).length > 0) idle.add(namespace);
  });
  const now = runtime.clock.now();
  const ours = machinesOf(fleet).filter(({ ref }) => !idle.has(ref.namespace));
  return ours.flatMap((machine) => unsettledOf(machine, runtime.policy, now) ?? []);
}

async function standingByIn(runtime: Runtime, namespace: string): Promise<Reason[]> {
  const states = await Promise.all(runtime.apis.map((api) => takeOverStateIn(runtime, api, namespace)));
  return states.flatMap((takeOver) => (takeOver.acts ? [] : [takeOver.why]));
}

export function needsAttention({ unsettled, problems, namespaces, controllers }: FleetStatus): boolean {
  return (
    controllers.some(absenceOf) ||
    problems.length > 0 ||
    unsettled.some(({ worrying }) => worrying) ||
    namespaces.some(
      ({ freezes, brakes, standingBy, blindClouds }) => [freezes, brakes, standingBy, blindClouds].flat().length > 0,
    )
  );
}

/** What the Machine waits for. Undefined once it is Running, healthy and at rest. */
export function unsettledOf(machine: Machine, policy: Policy, now: number): Unsettled | undefined {
  const about = { machine: refText(machine.ref), phase: shownPhase(machine) };
  const aside = untouchable(machine);
  if (aside) return { ...about, code: 'LeftAlone', message: aside, overdue: false, worrying: false };
  const record = currentRecord(machine);
  const next = route(machine, policy);
  // Nothing says when an edit was made, so only a new Machine or a set time can be found overdue.
  const dueAt = !record ? machine.createdAt : next?.why === 'schedule' ? next.at : undefined;
  const overdue = dueAt !== undefined && now - dueAt > OVERDUE_MS;
  const until = next && timestamp(dueAt ?? now);
  const waiting = ({ code, message }: Reason, worrying: boolean, since?: number, tries?: number): Unsettled => ({
    ...{ ...about, code, message, since: since === undefined ? undefined : timestamp(since), tries, until, overdue },
    worrying: worrying || overdue,
  });

  const obstacle = record && obstacleOf(machine, record);
  if (record && obstacle) {
    const failure = machine.deleting ? undefined : record.failure;
    const { since = now, tries } = failure ?? record.lastAttemptError ?? record.waitingOn ?? {};
    const worrying =
      Boolean(failure ?? record.lastAttemptError) || isWorrying(record.waitingOn) || now - since >= policy.stuckAfterMs;
    return waiting(obstacle, worrying, since, tries);
  }
  const repair = record && !machine.deleting && repairReason(record);
  if (repair) return waiting(repair, true, record.repair?.at);
  if (record?.server?.unhealthy && !machine.deleting)
    return waiting(record.server.unhealthy, true, record.server.unhealthySince);
  if (record && phaseOf(machine, record) === 'Provisioned') {
    const diagnosis = diagnosisReason(record);
    if (diagnosis)
      return { ...waiting(diagnosis, true, record.provisionedAt), code: 'Joining', reason: diagnosis.code };
    return waiting(
      { code: 'Joining', message: 'The server came up, and its Node has not joined yet.' },
      now - (record.provisionedAt ?? now) >= policy.stuckAfterMs,
      record.provisionedAt,
    );
  }
  const resting = record && phaseOf(machine, record) === 'Running' && next?.why !== 'change' && !overdue;
  return next && !resting ? waiting({ code: 'StepDue', message: `Its ${next.step} step is due.` }, false) : undefined;
}

export function shownFreeze({ cloud, reason, since, until }: Freeze): ShownFreeze {
  return { cloud, reason, since: timestamp(since), until: until === undefined ? undefined : timestamp(until) };
}

export function engagedBrakes({ brakes }: Controls, now: number): NamespaceStatus['brakes'] {
  return Object.values(brakes).flatMap((brake) =>
    brake.engaged && isEngaged(brake, now)
      ? [{ cloud: brake.cloud, since: timestamp(brake.engaged.since), message: brakeReason(brake).message }]
      : [],
  );
}

function shownShortages({ shortages }: Controls, now: number): ShownShortage[] {
  return Object.values(currentShortages(shortages, now)).map((shortage) => {
    const { cloud, flavor, zone, group, since, boots, probe, cause } = shortage;
    return {
      ...{ cloud, flavor, zone, serverGroup: group, since: timestamp(since), until: timestamp(forgottenAt(shortage)) },
      ...{ boots, probe: probe?.machine, message: cause.message },
    };
  });
}

async function namespaceStatus(
  runtime: Runtime,
  namespace: string,
  controls: Controls,
  machines: readonly Machine[],
): Promise<NamespaceStatus> {
  return {
    namespace,
    freezes: controls.freezes.map(shownFreeze),
    brakes: engagedBrakes(controls, runtime.clock.now()),
    standingBy: await standingByIn(runtime, namespace),
    blindClouds: Object.entries(controls.blindClouds ?? {}).map(([cloud, { cause, since }]) => ({
      ...{ cloud, since: timestamp(since), code: cause.code, message: cause.message },
      machines: machines.filter((machine) => cloudLabelOf(machine) === cloud).length,
    })),
    shortages: shownShortages(controls, runtime.clock.now()),
  };
}

/** The fleet is worth showing even when the queue is out of reach, as it is from outside the controller's pod. */
async function queueDepths(runtime: Runtime): Promise<Pick<FleetStatus, 'queues' | 'queueError' | 'queueCommand'>> {
  try {
    const depths = QUEUE_NAMES.map(async (queue) => [queue, await runtime.queues.depth(queue)] as const);
    const queues = Object.fromEntries(await Promise.all(depths));
    // They count the messages of every namespace.
    return isVisible(runtime, undefined) ? { queues } : {};
  } catch (error) {
    if (error instanceof QueuesInPod) return { queueError: error.message, queueCommand: error.command };
    if (error instanceof TransientError || error instanceof UserError) return { queueError: error.message };
    throw error;
  }
}
