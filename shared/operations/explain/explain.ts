import { adviceFor } from '../../errors/advice.ts';
import { noneIfTransient, TransientError } from '../../errors/errors.ts';
import { type Inventory, resourcesIn } from '../../inventory/inventory.ts';
import { takeInventory } from '../../inventory/take-inventory.ts';
import { admit } from '../../lifecycle/admit.ts';
import { shownPhase } from '../../lifecycle/conditions.ts';
import {
  brakeReason,
  cloudKey,
  cloudLabel,
  cloudLabelOf,
  type Controls,
  isEngaged,
  openProblems,
} from '../../lifecycle/controls.ts';
import { refText } from '../../lifecycle/dead-letter.ts';
import { failedBuildsOf } from '../../lifecycle/failed-builds.ts';
import {
  bootForbidden,
  currentRecord,
  editedFields,
  hasJoined,
  type Machine,
  serverIdOf,
} from '../../lifecycle/machine.ts';
import { shownProblem } from '../../lifecycle/notice.ts';
import type { MachineRecord } from '../../lifecycle/record.ts';
import { untouchable } from '../../lifecycle/route.ts';
import type { Situation } from '../../lifecycle/situation.ts';
import { isBooted, mayOwnResources } from '../../lifecycle/state.ts';
import { touches } from '../../lifecycle/symptoms.ts';
import { isWorrying } from '../../lifecycle/waits.ts';
import { type Cloud, cloudOf } from '../../openstack/cloud.ts';
import type { Resource } from '../../openstack/resources.ts';
import { haltText, lastDeletion, lastHalt } from '../../openstack/server-actions.ts';
import { MINUTE, SECOND, timestamp } from '../../platform/clock.ts';
import { connect } from '../../reconcile/credentials.ts';
import { dryRun } from '../../reconcile/dry-run.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { readControls } from '../../reconcile/safety/controls.ts';
import { failingSetReason, holdsBack } from '../../reconcile/safety/failing-sets.ts';
import { takeOverStateIn } from '../../reconcile/safety/take-over.ts';
import type { Steps } from '../../reconcile/step.ts';
import { judgeRedrive } from '../dead-letters/redrive.ts';
import { unsettledOf } from '../fleet-status.ts';
import type { Member } from '../fleet.ts';
import type { CloudResource, Explanation } from './explanation.ts';
import { explainGone } from './gone.ts';
import { locate } from './locate.ts';
import { timelineOf } from './timeline.ts';

/** These hold up a deletion, but the cloud is not to blame. */
const NOT_THE_CLOUD = ['HookPresent', 'Draining', 'DrainBlocked', 'ControlPlaneBusy', 'Frozen', 'BootUnconfirmed'];
const SLOW_DELETION_MS = MINUTE;

/** It only reads, and the steps come from the controller's own decisions. */
export async function explain(runtime: Runtime, steps: Steps, typed: string): Promise<Explanation> {
  const located = await locate(runtime, typed);
  if ('life' in located) return explainGone(runtime, located.life);
  const { member, note } = located;
  const { api, machine, view } = member;
  const now = runtime.clock.now();
  const record = currentRecord(machine) ?? admit(machine, now, undefined).record;
  const controls = await readControls(runtime, machine.ref.namespace);
  const blind = controls.blindClouds?.[cloudLabelOf(machine) ?? ''];
  const [next, inCloud, { warnings, ...timeline }] = await Promise.all([
    nextSteps(runtime, steps, member, controls),
    lookAtCloud(runtime, member, record),
    timelineOf(runtime, view),
  ]);
  const unsettled = unsettledOf(machine, runtime.policy, now);
  const lasting = [record.failure, record.waitingOn, record.lastAttemptError].find(
    (one) => one && one.cause.code === unsettled?.code,
  );
  const verdict = record.failure && !machine.deleting ? await judgeRedrive(runtime, api, machine) : undefined;
  const credentials = record.cloud?.credentials ?? machine.credentials;
  const edited = isBooted(record) && !record.failure ? editedFields(machine, record) : [];
  return {
    at: timestamp(now),
    machine: refText(machine.ref),
    api: api.name,
    phase: shownPhase(machine),
    node: machine.nodeName,
    providerId: machine.providerId,
    credentials: credentials && cloudLabel(credentials),
    ...buildsOf({ machine, record, policy: runtime.policy, now, nonce: '' }),
    recorded: {
      serverId: serverIdOf(machine, record),
      serverStatus: record.server?.status,
      addresses: record.server?.addresses.map(({ ip }) => ip) ?? [],
      portIds: record.attempt?.ports.map(({ id }) => id) ?? [],
      volumeIds: record.attempt?.volumeIds ?? [],
    },
    ...inCloud,
    ...careOf(machine, record),
    waiting: unsettled && {
      ...unsettled,
      advice: adviceFor(unsettled.reason ?? unsettled.code),
      requestId: lasting?.cause.requestId,
    },
    ...next,
    redrive: verdict && ('why' in verdict ? { possible: false, why: verdict.why } : { possible: true }),
    stuckDeletion: stuckDeletion(machine, record, now, inCloud.cloud?.resources),
    problems: openProblems(controls).flatMap(([id, problem]) =>
      touches(problem, machine) ? shownProblem(machine.ref.namespace, id, problem) : [],
    ),
    warnings: [
      ...(note ? [note] : []),
      ...(blind
        ? [
            `Its health is unknown, as its cloud has not been scanned since ${timestamp(blind.since)}: ${blind.cause.message}`,
          ]
        : []),
      ...machine.warnings,
      ...(edited.length > 0 ? [`Edited after boot, with no effect: ${edited.join(', ')}.`] : []),
      ...warnings,
    ],
    ...timeline,
  };
}

function buildsOf(situation: Situation): Pick<Explanation, 'builtWith' | 'failedBuilds'> {
  const { attempt, server } = situation.record;
  const { flavor = server?.flavor, zone, fallback = false } = attempt?.candidate ?? {};
  const builds = failedBuildsOf(situation);
  return {
    builtWith:
      flavor === undefined ? undefined : { flavor: server?.flavor ?? flavor, zone: server?.zone ?? zone, fallback },
    failedBuilds: builds && {
      tries: builds.tries,
      spentSeconds: Math.round(builds.spentMs / SECOND),
      deadlineSeconds: situation.policy.buildDeadlineMs / SECOND,
      clockRuns: builds.countedTo !== undefined,
    },
  };
}

async function nextSteps(
  runtime: Runtime,
  controllerSteps: Steps,
  { api, machine, view }: Member,
  controls: Controls,
): Promise<Pick<Explanation, 'steps' | 'heldBack'>> {
  const takeOver = await takeOverStateIn(runtime, api, machine.ref.namespace);
  const aside = untouchable(machine) ?? (takeOver.acts ? undefined : takeOver.why.message);
  if (aside) return { heldBack: aside, steps: [] };
  const dryRunSteps = await dryRun(runtime, controllerSteps, api, view);
  const steps = dryRunSteps.map(({ step, summary, outcome, action }) => ({
    step,
    summary,
    outcome: outcome.kind,
    effect: action,
  }));

  // The controller asks the brake only after planning, because asking writes to the cluster.
  const last = dryRunSteps.at(-1);
  if (last?.outcome.kind !== 'fail') return { steps };
  const now = runtime.clock.now();
  const failing = controls.failingSets?.[machine.set ?? ''];
  if (
    machine.set &&
    failing &&
    !bootForbidden(machine, last.record) &&
    holdsBack(failing, machine, last.outcome.cause, now)
  )
    return { steps, heldBack: failingSetReason(machine.set, failing, now).message };
  if (!last.record.cloud || !hasJoined(machine, last.record)) return { steps };
  const brake = controls.brakes[cloudKey(last.record.cloud)];
  return { steps, heldBack: brake && isEngaged(brake, now) ? brakeReason(brake).message : undefined };
}

async function lookAtCloud(
  runtime: Runtime,
  { api, machine }: Member,
  record: MachineRecord,
): Promise<Pick<Explanation, 'cloud' | 'cloudError' | 'halted'>> {
  if (!mayOwnResources(machine, record)) return { cloud: { resources: [] } };
  const situation = { machine, record, policy: runtime.policy, now: runtime.clock.now(), nonce: '' };
  try {
    const { session, onRecord } = await connect(runtime, api, machine, record);
    const cloud = cloudOf(session);
    const inventory = await takeInventory(cloud, situation, { onRecord, everything: true });
    return {
      cloud: { server: inventory.pointer?.kind, resources: resourcesIn(inventory).map(described) },
      halted: await whoHalted(cloud, inventory).catch(noneIfTransient),
    };
  } catch (error) {
    if (error instanceof TransientError) return { cloudError: error.cause };
    throw error;
  }
}

async function whoHalted({ compute }: Cloud, { pointer }: Inventory): Promise<Explanation['halted']> {
  const runs = pointer?.kind === 'found' && /^(ACTIVE|BUILD)$/.test(pointer.server.status);
  if (!pointer || pointer.kind === 'foreign' || runs) return undefined;
  const isDeleted = pointer.kind !== 'found' || pointer.server.status === 'SOFT_DELETED';
  const halt = (isDeleted ? lastDeletion : lastHalt)(await compute.actions(pointer.id));
  if (!halt) return undefined;
  const { action, user, at, requestId } = halt;
  return { action, user, at: at === undefined ? undefined : timestamp(at), requestId, message: haltText(halt) };
}

function careOf(machine: Machine, record: MachineRecord): Pick<Explanation, 'diagnosis' | 'repair'> {
  const { diagnosis: { fault, from } = {}, repair } = record;
  return {
    diagnosis: fault === undefined || hasJoined(machine, record) ? undefined : { fault, from },
    repair: repair && { action: repair.action, at: timestamp(repair.at), state: repair.state },
  };
}

function described(resource: Resource): CloudResource {
  const { kind, id, name } = resource;
  const about = { kind, id, name };
  switch (resource.kind) {
    case 'server': {
      const state =
        resource.status + (resource.going ? ', being deleted' : '') + (resource.fault ? `: ${resource.fault}` : '');
      return { ...about, state, addresses: resource.addresses.map(({ ip }) => ip) };
    }
    case 'port':
      return { ...about, state: resource.deviceId ? 'bound' : 'unbound' };
    case 'volume':
      return { ...about, state: resource.status };
    case 'trunk':
      return { ...about, state: `on port ${resource.portId}` };
    case 'floating-ip':
      return { ...about, name: resource.address, state: resource.portId ? 'attached' : 'loose' };
  }
}

function stuckDeletion(
  machine: Machine,
  { waitingOn }: MachineRecord,
  now: number,
  leaks: CloudResource[] | undefined,
): Explanation['stuckDeletion'] {
  if (!machine.deleting || !waitingOn || untouchable(machine) || NOT_THE_CLOUD.includes(waitingOn.cause.code))
    return undefined;
  const { cause, since } = waitingOn;
  return now - since >= SLOW_DELETION_MS || isWorrying(waitingOn)
    ? { administrator: adviceFor(cause.code), leaks }
    : undefined;
}
