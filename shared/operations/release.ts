import { isLastingRefusal } from '../kubernetes/client.ts';
import { OWN_CONDITION_TYPES } from '../lifecycle/conditions.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import { currentRecord, type Machine, RELEASED_ANNOTATION, serverIdOf } from '../lifecycle/machine.ts';
import { recordText } from '../lifecycle/record-format.ts';
import { type MachineRecord, RECORD_ANNOTATION } from '../lifecycle/record.ts';
import { isBootUnsettled } from '../lifecycle/state.ts';
import { SECOND, timestamp } from '../platform/clock.ts';
import { UserError } from '../platform/user-error.ts';
import { STORED_CONDITION } from '../reconcile/lost-writes.ts';
import type { MachineStore } from '../reconcile/machine-store.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { readControls, updateControls } from '../reconcile/safety/controls.ts';
import { unprotectSecret } from '../reconcile/safety/secret-finalizer.ts';
import { OUR_HOLDER, REMEMBER_MS } from '../reconcile/safety/take-over.ts';
import { groupedBy } from '../text/grouped.ts';
import { canonical, unique } from '../text/json.ts';
import { about, audited } from './audit.ts';
import { conditionsOf } from './explain/timeline.ts';
import {
  changeMachine,
  findMember,
  forEachOf,
  type Member,
  names,
  type Progress,
  type Proposal,
  readFleet,
} from './fleet.ts';
import { withListedLeases } from './listed-leases.ts';

/** Longer than a function remembers that it may act. */
const STAND_DOWN_MS = REMEMBER_MS + SECOND;

export interface ReleaseReport {
  /** Set when the whole namespace is meant. */
  namespace?: string;
  /** `leaks`: what may stay in the cloud for good, because the Machine goes the moment its finalizer does. */
  machines: { machine: string; serverId?: string; leaks?: string[] }[];
  /** If there are any, nothing was changed. */
  refused: { machine: string; why: string }[];
  warnings: string[];
}

/** With no names, the whole namespace. Every part can be repeated, so running it again finishes an interrupted one. */
export async function proposeRelease(
  runtime: Runtime,
  typed: readonly string[],
  { uninstall = false, progress }: { uninstall?: boolean; progress?: Progress } = {},
): Promise<Proposal<ReleaseReport>> {
  const namespace = wholeNamespace(runtime, typed);
  let members = await chosen(runtime, typed);
  const warnings = namespace === undefined ? await leaseWarnings(runtime, members) : [];
  const reportWith = (refused: ReleaseReport['refused']): ReleaseReport => {
    const machines = refused.length > 0 ? [] : members.map(({ machine }) => listed(machine, uninstall));
    return { namespace, machines, refused, warnings: refused.length > 0 ? [] : warnings };
  };
  const refusals = (): ReleaseReport['refused'] =>
    members.flatMap(({ machine }) => refusalOf(machine, runtime.clock.now()) ?? []);
  const report = reportWith(refusals());
  const wasReleased = namespace !== undefined && (await readControls(runtime, namespace)).released === true;
  if (report.refused.length > 0) {
    if (wasReleased)
      report.warnings.push('machineq stands by here, so nothing settles. Run "machineq release --undo" first.');
    return { report };
  }

  const setReleased = async (released: true | undefined): Promise<void> => {
    if (namespace !== undefined && !wasReleased)
      await updateControls(runtime, namespace, (controls) => ({ ...controls, released }));
  };
  const carryOut = audited(runtime, 'release', async (did) => {
    if (namespace !== undefined) {
      await setReleased(true);
      progress?.('Waiting for the functions to stand down');
      await runtime.clock.sleep(STAND_DOWN_MS);
      members = await readFleet(runtime);
    }
    let refused = refusals();
    if (refused.length === 0) refused = await markAll(runtime, members, progress);
    if (refused.length > 0) {
      await setReleased(undefined);
      return reportWith(refused);
    }
    const message = uninstall ? 'It is released, and its finalizer goes.' : 'It is released to another controller.';
    for (const { machine } of members) did({ ...about(machine), message });
    if (namespace !== undefined) did({ namespace, message: 'The namespace is released.' });
    await unprotectSecrets(runtime, members);
    // Only now what cannot be taken back.
    const tidy = (member: Member): Promise<void> =>
      changeMachine(runtime, member, (store) => withdraw(store, uninstall));
    await forEachOf(members, tidy, (count) => progress?.(`Handing over: ${count} of ${members.length}`));
    if (namespace !== undefined) await giveLeasesBack(runtime, namespace);
    return reportWith([]);
  });
  return { report, carryOut };
}

export async function proposeTakeBack(
  runtime: Runtime,
  typed: readonly string[],
  progress?: Progress,
): Promise<Proposal<ReleaseReport>> {
  const namespace = wholeNamespace(runtime, typed);
  const named = await chosen(runtime, typed);
  const members = named.filter(({ machine }) => machine.released);
  const warnings: string[] = [];
  let standsBy = false;
  for (const place of namespace === undefined
    ? unique(named.map(({ machine }) => machine.ref.namespace))
    : [namespace]) {
    const { released, lease } = await readControls(runtime, place);
    if (!released && lease !== 'lost') continue;
    if (namespace !== undefined) standsBy = true;
    else warnings.push(`machineq still stands by in all of namespace ${place}. Leave out the names to end that.`);
  }
  const report = { namespace, machines: members.map(({ machine }) => listed(machine, false)), refused: [], warnings };
  const carryOut = audited<ReleaseReport>(runtime, 'take-back', async (did) => {
    await forEachOf(
      members,
      async (member) => {
        await unmark(runtime, member);
        did({ ...about(member.machine), message: 'It is taken back.' });
      },
      (count) => progress?.(`Taking back: ${count} of ${members.length}`),
    );
    if (namespace !== undefined && standsBy) {
      await updateControls(runtime, namespace, (controls) => ({ ...controls, released: undefined, lease: undefined }));
      did({ namespace, message: 'The namespace is taken back.' });
    }
    return report;
  });
  return members.length > 0 || standsBy ? { report, carryOut } : { report };
}

function wholeNamespace({ namespace, policy }: Runtime, typed: readonly string[]): string | undefined {
  if (typed.length > 0) return undefined;
  if (namespace !== undefined && !policy.selector) return namespace;
  throw new UserError('Name the Machines, or one whole namespace with --namespace.');
}

async function chosen(runtime: Runtime, typed: readonly string[]): Promise<Member[]> {
  const fleet = await readFleet(runtime);
  if (typed.length === 0) return fleet;
  const namesakes = groupedBy(fleet, ({ machine }) => machine.ref.name);
  const find = (word: string): Member => {
    const likely = namesakes.get(word.slice(word.indexOf('/') + 1)) ?? [];
    return findMember(runtime, likely.some(({ machine }) => names(word, refText(machine.ref))) ? likely : fleet, word);
  };
  return unique(typed.map(find));
}

/** Another controller would not know of a server that may still appear, and would boot a second. */
function refusalOf(machine: Machine, now: number): ReleaseReport['refused'][number] | undefined {
  if (machine.released) return undefined;
  const refuse = (why: string): ReleaseReport['refused'][number] => ({ machine: refText(machine.ref), why });
  if (machine.stored.kind === 'newer') return refuse('Its record is from a newer machineq. Release it with that one.');
  const record = currentRecord(machine);
  const openUntil = record?.openUntil ?? 0;
  if (record && isBootUnsettled(record)) return refuse('Its boot is not settled yet.');
  return openUntil > now ? refuse(`A create may still take effect until ${timestamp(openUntil)}.`) : undefined;
}

function listed(machine: Machine, uninstall: boolean): ReleaseReport['machines'][number] {
  const record = currentRecord(machine);
  const gone = /DELETED$/.test(record?.server?.status ?? '');
  const serverId = gone ? undefined : record ? serverIdOf(machine, record) : machine.providerServerId;
  const shown = { machine: refText(machine.ref), serverId };
  if (!uninstall || !machine.deleting || !machine.hasFinalizer || record?.cleared) return shown;
  const { ports, volumes, floatingIps } = record?.createdNames ?? machine.createdNames();
  const named = (kind: string, some: readonly string[]): string[] => some.map((name) => `${kind} ${name}`);
  const leaks = [
    named('server', serverId ? [serverId] : []),
    named('port', ports),
    named('volume', volumes),
    named('floating-ip', floatingIps),
  ];
  return { ...shown, leaks: leaks.flat() };
}

/** Marks all of them or none: a boot may begin until the very write that marks its Machine. */
async function markAll(
  runtime: Runtime,
  members: readonly Member[],
  progress?: Progress,
): Promise<ReleaseReport['refused']> {
  const fresh = members.filter(({ machine }) => !machine.released);
  const mark = async (store: MachineStore): Promise<ReturnType<typeof refusalOf>> => {
    const now = runtime.clock.now();
    const refusal = refusalOf(store.machine, now);
    if (refusal) return refusal;
    try {
      await annotate(store, timestamp(now), {});
      return undefined;
    } catch (error) {
      if (isLastingRefusal(error)) return { machine: refText(store.machine.ref), why: error.message };
      throw error;
    }
  };
  const answers = await forEachOf(
    fresh,
    (member) => changeMachine(runtime, member, mark),
    (count) => progress?.(`Marking: ${count} of ${fresh.length}`),
  );
  const refused = answers.filter((answer) => answer !== undefined);
  if (refused.length > 0) await forEachOf(fresh, (member) => unmark(runtime, member));
  return refused;
}

function unmark(runtime: Runtime, member: Member): Promise<void> {
  return changeMachine(runtime, member, async (store) => {
    if (store.machine.released) await annotate(store, null, { notBefore: runtime.clock.now() });
  });
}

/** Whoever has the Machine meanwhile may change the cloud, so the record must look there before it acts again. */
function annotate(store: MachineStore, released: string | null, change: Partial<MachineRecord>): Promise<void> {
  const record: MachineRecord | undefined = store.record && {
    ...store.record,
    ...change,
    search: true,
    inherited: true,
  };
  const annotations = { [RELEASED_ANNOTATION]: released, [RECORD_ANNOTATION]: record && recordText(record) };
  return store.patch({ metadata: { annotations } });
}

/** Nobody would keep our conditions up to date. */
async function withdraw(store: MachineStore, uninstall: boolean): Promise<void> {
  const conditions = conditionsOf(store.view.object);
  const others = conditions.filter(({ type }) => ![...OWN_CONDITION_TYPES, STORED_CONDITION].includes(type));
  if (others.length < conditions.length) await store.patch({ status: { conditions: others } }, 'status');
  if (uninstall && store.machine.hasFinalizer) await store.removeFinalizer();
}

async function unprotectSecrets(runtime: Runtime, members: readonly Member[]): Promise<void> {
  const used = members.flatMap(({ machine }) =>
    [currentRecord(machine)?.cloud?.credentials ?? [], machine.credentials ?? []]
      .flat()
      .filter(({ namespace }) => namespace === machine.ref.namespace),
  );
  for (const secret of new Map(used.map((ref) => [canonical([ref.namespace, ref.secret]), ref])).values()) {
    await unprotectSecret(runtime, secret);
  }
}

async function giveLeasesBack(runtime: Runtime, namespace: string): Promise<void> {
  await updateControls(runtime, namespace, (controls) => ({ ...controls, lease: undefined }));
  for (const { stockLease } of runtime.apis) {
    if (stockLease) await runtime.leases.release({ namespace, name: stockLease }, OUR_HOLDER);
  }
}

async function leaseWarnings(runtime: Runtime, members: readonly Member[]): Promise<string[]> {
  const atOnce = withListedLeases(runtime);
  const warnings = await forEachOf(unique(members.map(({ machine }) => machine.ref.namespace)), async (namespace) =>
    (await readControls(atOnce, namespace)).lease === 'held'
      ? [`machineq keeps the stock controller idle in namespace ${namespace}, until the whole namespace is released.`]
      : [],
  );
  return warnings.flat();
}
