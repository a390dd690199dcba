import { TransientError } from '../errors/errors.ts';
import {
  BRAKE_WINDOW_MS,
  cloudKey,
  cloudLabel,
  type Controls,
  type Freeze,
  freezeOn,
  isEngaged,
  namesCloud,
  withoutEnded,
} from '../lifecycle/controls.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import { currentRecord, type Machine } from '../lifecycle/machine.ts';
import type { CredentialsRef } from '../lifecycle/record.ts';
import { stepOf } from '../lifecycle/route.ts';
import { HOUR, timestamp } from '../platform/clock.ts';
import { UserError } from '../platform/user-error.ts';
import { outgoing, wakeUp } from '../reconcile/messages.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { readControls, storedControls, updateControls } from '../reconcile/safety/controls.ts';
import { counted } from '../text/counted.ts';
import { groupedBy } from '../text/grouped.ts';
import { same, unique } from '../text/json.ts';
import { quoted } from '../text/plain.ts';
import { audited } from './audit.ts';
import { type ShownFreeze, shownFreeze } from './fleet-status.ts';
import {
  byNamespace,
  forEachOf,
  machinesOf,
  type Member,
  namespacesOf,
  type Permitted,
  type Proposal,
  readFleet,
  scopeText,
} from './fleet.ts';
import { withListedLeases } from './listed-leases.ts';

const MAX_FREEZE_DAYS = 365;

export interface FreezeReport {
  freezes: (ShownFreeze & { namespace: string; machines: number; already: boolean })[];
  warnings: string[];
}

export interface UnfreezeReport {
  lifted: (ShownFreeze & { namespace: string })[];
  /** `machines` lost their servers, and are failed once the brake lets go. */
  brakes: { namespace: string; cloud: string; machines: string[] }[];
  /** Machines that were held back, and go on. */
  resumed: string[];
  warnings: string[];
}

export interface UnfreezeChoices {
  cloud?: string;
  /** Absent: everywhere. */
  mayChange?: Permitted;
}

export interface FreezeChoices extends UnfreezeChoices {
  reason?: string;
  /** In milliseconds. Absent: until it is lifted. */
  for?: number;
}

type Change = (controls: Controls) => Controls;

export async function proposeFreeze(
  runtime: Runtime,
  { cloud, reason, for: ms, mayChange }: FreezeChoices,
): Promise<Proposal<FreezeReport>> {
  if (ms !== undefined && ms > MAX_FREEZE_DAYS * 24 * HOUR)
    throw new UserError(`A freeze's end may be up to ${MAX_FREEZE_DAYS} days away. For a longer one, give no end.`);
  const { fleet, namespaces, warnings } = await reach(runtime, mayChange);
  const now = runtime.clock.now();
  const until = ms === undefined ? undefined : now + ms;
  const machines = fleet.map(({ machine }) => machine);
  const covered = machines.filter(
    (machine) => cloud === undefined || labelsOf(machine).some((label) => namesCloud(cloud, label)),
  );
  const withFreeze = (controls: Controls): Controls => {
    const earlier = controls.freezes.find((freeze) => freeze.cloud === cloud);
    const freeze = { cloud, reason: reason ?? earlier?.reason, since: earlier?.since ?? now, until };
    return same(freeze, earlier)
      ? controls
      : { ...controls, freezes: [...controls.freezes.filter((other) => other !== earlier), freeze] };
  };
  const listed = withListedLeases(runtime);
  const coveredIn = groupedBy(covered, ({ ref }) => ref.namespace);
  const replaced: string[] = [];
  const freezes = await forEachOf(namespaces, async (namespace) => {
    const before = await readControls(listed, namespace);
    const after = withFreeze(before);
    const earlier = before.freezes.find((freeze) => freeze.cloud === cloud);
    if (earlier && earlier.until !== until) {
      const end = earlier.until === undefined ? 'had no end' : `was to end at ${timestamp(earlier.until)}`;
      replaced.push(`The earlier freeze in namespace ${namespace} ${end}. This one replaces it.`);
    }
    const count = coveredIn.get(namespace)?.length ?? 0;
    return after.freezes
      .filter((freeze) => freeze.cloud === cloud)
      .map((freeze) => ({ namespace, ...shownFreeze(freeze), machines: count, already: after === before }));
  });

  const inUse = unique(machines.flatMap(labelsOf));
  if (covered.length === 0 && warnings.length === 0) {
    warnings.push(
      machines.length === 0
        ? `There is no Machine in ${scopeText(runtime)}.`
        : `No Machine uses cloud ${quoted(cloud)}. In use: ${inUse.join(', ') || 'none'}.`,
    );
  }
  const report = { freezes: freezes.flat(), warnings: [...warnings, ...replaced.sort()] };
  const message = `${subjectOf({ cloud })} is frozen${until === undefined ? '' : ` until ${timestamp(until)}`}.`;
  const carryOut = audited(runtime, 'freeze', async (did) => {
    const changes = new Map(namespaces.map((namespace) => [namespace, withFreeze]));
    const unchanged = new Set(report.freezes.filter(({ already }) => already).map(({ namespace }) => namespace));
    await updateEach(runtime, 'freeze', changes, (namespace) => {
      if (!unchanged.has(namespace)) did({ namespace, message });
    });
    return report;
  });
  return report.freezes.every(({ already }) => already) ? { report } : { report, carryOut };
}

/** Lifts only the freezes and brakes that the report names, whatever has been added by the time it is carried out. */
export async function proposeUnfreeze(
  runtime: Runtime,
  { cloud, mayChange }: UnfreezeChoices = {},
): Promise<Proposal<UnfreezeReport>> {
  const { fleet, namespaces, warnings } = await reach(runtime, mayChange);
  const report: UnfreezeReport = { lifted: [], brakes: [], resumed: [], warnings };
  const changes = new Map<string, Change>();
  const held: Machine[] = [];
  const isMeant = (label: string | undefined): boolean =>
    cloud === undefined || (label !== undefined && namesCloud(cloud, label));

  const [listed, membersIn] = [withListedLeases(runtime), byNamespace(fleet)];
  for (const namespace of namespaces) {
    // A freeze that has ended keeps its finalizer until a controller takes it away, and there may be none.
    const controls = await storedControls(listed, namespace);
    const machines = machinesOf(membersIn(namespace));
    const heldBy = (code: string): Machine[] =>
      machines.filter((machine) => currentRecord(machine)?.waitingOn?.cause.code === code);
    const lifted = controls.freezes.filter((freeze) => isMeant(freeze.cloud));
    const brakes = Object.entries(controls.brakes).filter(
      ([, brake]) => isEngaged(brake, runtime.clock.now()) && isMeant(brake.cloud),
    );
    const change = (latest: Controls): Controls =>
      lift(
        latest,
        lifted,
        brakes.map(([key]) => key),
        runtime.clock.now(),
      );
    if (lifted.length + brakes.length > 0) changes.set(namespace, change);

    const after = change(withoutEnded(controls, runtime.clock.now()));
    report.lifted.push(...lifted.map((freeze) => ({ namespace, ...shownFreeze(freeze) })));
    for (const { cloud: other } of after.freezes) {
      report.warnings.push(
        `${other === undefined ? 'All' : `Cloud ${quoted(other)}`} of namespace ${namespace} stays frozen.`,
      );
    }
    if (lifted.length > 0) held.push(...heldBy('Frozen').filter((machine) => !freezeOn(after, credentialsOf(machine))));
    for (const [key, brake] of brakes) {
      const braked = heldBy('FailureBrake').filter((machine) => {
        const recorded = currentRecord(machine)?.cloud;
        return recorded && cloudKey(recorded) === key;
      });
      report.brakes.push({ namespace, cloud: brake.cloud, machines: braked.map(({ ref }) => refText(ref)) });
      held.push(...braked);
    }
  }
  report.resumed = held.map(({ ref }) => refText(ref));

  const carryOut = audited(runtime, 'unfreeze', async (did) => {
    await updateEach(runtime, 'unfreeze', changes, (namespace) => {
      for (const freeze of report.lifted.filter((one) => one.namespace === namespace))
        did({ namespace, message: `${subjectOf(freeze)} is no longer frozen.` });
      for (const brake of report.brakes.filter((one) => one.namespace === namespace))
        did({ namespace, message: `The brake on cloud ${quoted(brake.cloud)} is released.` });
    });
    return { ...report, warnings: [...report.warnings, ...(await wake(runtime, held))] };
  });
  return changes.size > 0 ? { report, carryOut } : { report };
}

async function reach(
  runtime: Runtime,
  mayChange: Permitted = () => true,
): Promise<{ fleet: Member[]; namespaces: string[]; warnings: string[] }> {
  const fleet = await readFleet(runtime);
  const all = namespacesOf(runtime, fleet);
  const namespaces = all.filter((namespace) => mayChange(namespace));
  const refused = all.length - namespaces.length;
  return {
    fleet: fleet.filter(({ machine }) => mayChange(machine.ref.namespace)),
    namespaces,
    warnings: refused > 0 ? [`Left out: ${counted(refused, 'namespace')} that you may not change.`] : [],
  };
}

function subjectOf({ cloud }: Pick<Freeze, 'cloud'>): string {
  return cloud === undefined ? 'The namespace' : `Cloud ${quoted(cloud)}`;
}

/** One namespace's refusal stops no other. The error then says how far it got. */
async function updateEach(
  runtime: Runtime,
  verb: string,
  changes: ReadonlyMap<string, Change>,
  done: (namespace: string) => void,
): Promise<void> {
  const answers = await forEachOf([...changes], async ([namespace, change]) => {
    try {
      await updateControls(runtime, namespace, change);
      done(namespace);
      return [];
    } catch (error) {
      if (error instanceof TransientError) return [{ namespace, error }];
      throw error;
    }
  });
  const failures = answers.flat();
  if (!failures[0]) return;
  const { code, message } = failures[0].error;
  const where = failures.map(({ namespace }) => namespace).join(', ');
  const worked = changes.size - failures.length;
  const others = worked > 0 ? ` It worked in the others, ${worked} of ${changes.size}.` : '';
  throw new TransientError(
    code,
    `Could not ${verb} namespace${failures.length > 1 ? 's' : ''} ${where}.${others} ${message}`,
  );
}

function lift(controls: Controls, lifted: readonly Freeze[], brakeKeys: readonly string[], now: number): Controls {
  const brakes = Object.entries(controls.brakes).map(
    ([key, brake]) =>
      [
        key,
        brakeKeys.includes(key) ? { ...brake, engaged: undefined, waivedUntil: now + BRAKE_WINDOW_MS } : brake,
      ] as const,
  );
  const freezes = controls.freezes.filter((freeze) => !lifted.some((other) => same(freeze, other)));
  return { ...controls, freezes, brakes: Object.fromEntries(brakes) };
}

/** Returns a warning if the queue is out of reach, which costs only time. */
async function wake({ queues }: Runtime, machines: readonly Machine[]): Promise<string[]> {
  try {
    if (machines.length > 0)
      await queues.send(machines.map((machine) => outgoing(stepOf(machine), wakeUp(machine.ref, 'survey'))));
    return [];
  } catch (error) {
    if (!(error instanceof TransientError || error instanceof UserError)) throw error;
    return ['The queue is out of reach, so the Machines that were held back take up to a minute to go on.'];
  }
}

function credentialsOf(machine: Machine): CredentialsRef[] {
  return [machine.credentials ?? [], currentRecord(machine)?.cloud?.credentials ?? []].flat();
}

function labelsOf(machine: Machine): string[] {
  return credentialsOf(machine).map(cloudLabel);
}
