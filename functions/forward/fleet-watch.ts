import { reason } from '../../shared/errors/reason.ts';
import { PHASES, shownPhase } from '../../shared/lifecycle/conditions.ts';
import {
  cloudLabelOf,
  type Controls,
  type FailingSet,
  hasEnded,
  openProblems,
} from '../../shared/lifecycle/controls.ts';
import { currentRecord, type Machine, specDigest } from '../../shared/lifecycle/machine.ts';
import { type Finding, hasKey, problemId } from '../../shared/lifecycle/problem.ts';
import type { Review } from '../../shared/lifecycle/review.ts';
import { isOursToTouch } from '../../shared/lifecycle/route.ts';
import { STEP_OVERDUE, type Symptom, symptomOf } from '../../shared/lifecycle/symptoms.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import type { FleetCounts } from '../../shared/platform/meter.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { digest } from '../../shared/text/json.ts';
import { plain } from '../../shared/text/plain.ts';
import type { Standing } from './lease-keeper.ts';

/** What no Machine dates is reported this early, so that its age outlives a forwarder that runs for minutes. */
const UNDATED_MS = MINUTE;
/** A problem is told once, so it waits this long for what the console shows. */
const PROVISIONAL_MS = MINUTE;
// These keep a review well within the size of a message.
const MAX_FINDINGS = 10;
const MAX_NAMES = 5;
const MAX_NAME_CHARACTERS = 300;
const MAX_MESSAGE_CHARACTERS = 400;

interface Noted extends Symptom {
  key: string;
  since: number;
  dated: boolean;
}

/** What is kept of each Machine. It is small, since there may be thousands. */
interface Member {
  name: string;
  phase: string;
  cloud?: string;
  set?: string;
  spec?: string;
  provisionedAt?: number;
  symptom?: Noted;
  /** From when its next step is due, and the state that says so. */
  due?: Noted & { state: string };
}

interface Namespace {
  members: Map<string, Member>;
  stoppedAt?: number;
}

/** Sums up the Machines that the forwarder sees, so that problems are found without a call or a write for each. */
export class FleetWatch {
  private readonly runtime: Runtime;
  private readonly scope: string;
  private readonly namespaces = new Map<string, Namespace>();
  private readonly namespaceOf = new Map<string, Namespace>();

  constructor(runtime: Runtime) {
    this.runtime = runtime;
    this.scope = digest([runtime.apis.map(({ name }) => name), runtime.policy.selector], 8);
  }

  /** Without a Machine, forgets that key. `pending` is the wake-up that it needs, if any. */
  note(key: string, machine: Machine | undefined, pending?: { state: string; at: number }): void {
    if (!machine) {
      this.namespaceOf.get(key)?.members.delete(key);
      return void this.namespaceOf.delete(key);
    }
    const now = this.runtime.clock.now();
    const { name, namespace } = machine.ref;
    const place = this.place(namespace);
    const before = place.members.get(key);
    const record = currentRecord(machine);
    const noted = (symptom: Symptom, earlier: Noted | undefined): Noted => {
      const problem = problemId(symptom.kind, symptom.cause, name);
      const since = symptom.since ?? (earlier?.key === problem ? earlier.since : now);
      return { ...symptom, key: problem, since, dated: symptom.since !== undefined };
    };
    const symptom = symptomOf(machine);
    const overdue: Symptom = { kind: 'stuck', cause: STEP_OVERDUE, silent: true };
    const due = pending && isOursToTouch(machine) ? pending : undefined;
    this.namespaceOf.set(key, place);
    place.members.set(key, {
      name,
      phase: shownPhase(machine),
      cloud: cloudLabelOf(machine),
      ...(machine.set !== undefined && {
        set: machine.set,
        spec: specDigest(machine),
        provisionedAt: record?.provisionedAt,
      }),
      symptom: symptom && noted(symptom, before?.symptom),
      due:
        due &&
        (before?.due?.state === due.state
          ? before.due
          : { ...overdue, key: OVERDUE_KEY, since: Math.max(now, due.at), dated: false, state: due.state }),
    });
  }

  /** What is seen in a namespace, unless there is nothing to say. */
  review(namespace: string, { controls, leaseLost }: Standing): Review | undefined {
    const now = this.runtime.clock.now();
    const place = this.place(namespace);
    const { problems, blindClouds = {}, failingSets = {}, letters, refusal } = controls;
    const members = [...place.members.values()];
    place.stoppedAt = leaseLost && (place.stoppedAt ?? now);
    // No step is taken without the Lease, so an overdue one is no problem of its own.
    const findings = this.findings(
      leaseLost ? members.map((one) => ({ ...one, due: undefined })) : members,
      controls,
      now,
    );
    if (leaseLost) {
      const [key, since] = [problemId('stuck', leaseLost), place.stoppedAt ?? now];
      findings.push({ key, kind: 'stuck', cause: leaseLost, since, machines: [], count: 0 });
    }
    const idle = !problems && !controls.blindClouds && !controls.failingSets && !letters && !refusal;
    // The review's write takes an ended freeze away, and its finalizer with it.
    const thawed = controls.freezes.some((freeze) => hasEnded(freeze, now));
    if (findings.length === 0 && idle && !thawed) return undefined;

    const ofSet = ([set, { spec }]: [string, FailingSet]): [string, Review['sets'][string]] => {
      const alike = members.filter((member) => member.set === set && member.spec === spec);
      const provisionedAt = alike.reduce((latest, member) => Math.max(latest, member.provisionedAt ?? 0), 0);
      return [set, { present: alike.length > 0, provisionedAt }];
    };
    return {
      ...{ namespace, scope: this.scope, at: now, findings },
      unusedClouds: Object.keys(blindClouds).filter((cloud) => !members.some((member) => member.cloud === cloud)),
      sets: Object.fromEntries(Object.entries(failingSets).map(ofSet)),
    };
  }

  counts(controls: readonly Controls[]): FleetCounts {
    const phases: Record<string, number> = Object.fromEntries(PHASES.map((phase) => [phase, 0]));
    for (const { members } of this.namespaces.values())
      for (const { phase } of members.values()) {
        // Anybody may write a phase, and each would be a series of its own.
        const known = phase in phases ? phase : 'New';
        phases[known] = (phases[known] ?? 0) + 1;
      }
    const problems: Record<string, number> = {};
    for (const [, { cause }] of controls.flatMap(openProblems)) problems[cause.code] = (problems[cause.code] ?? 0) + 1;
    const now = this.runtime.clock.now();
    const freezes = controls.flatMap((one) => one.freezes).filter((freeze) => !hasEnded(freeze, now));
    const ends = freezes.flatMap(({ until }) => until ?? []);
    const frozen = { count: freezes.length, nextEnd: ends.length > 0 ? Math.min(...ends) : undefined };
    return { phases, problems, at: now, ...(frozen.count > 0 && { frozen }) };
  }

  private place(namespace: string): Namespace {
    const place = this.namespaces.get(namespace) ?? { members: new Map<string, Member>() };
    this.namespaces.set(namespace, place);
    return place;
  }

  private findings(members: readonly Member[], { problems = {} }: Controls, now: number): Finding[] {
    const { stuckAfterMs } = this.runtime.policy;
    const known = Object.values(problems).filter(({ endedAt }) => endedAt === undefined);
    const hasLasted = ({ since, dated, provisional }: Noted): boolean =>
      now - since - (provisional ? PROVISIONAL_MS : 0) >= (dated ? stuckAfterMs : Math.min(stuckAfterMs, UNDATED_MS));
    const counts = ({ name, due }: Member, noted: Noted): boolean => {
      const problem = known.find((one) => hasKey(one, noted.key));
      // A record that no step has renewed may tell of a wait that is long over.
      const outdated = noted !== due && due !== undefined && hasLasted(due) && !problem;
      // A forwarder that has just started must not take a problem for over because it is new to it.
      const goesOn = noted.since <= now && problem?.machines.includes(name) === true;
      return noted.kind === 'failed' || goesOn || (hasLasted(noted) && !outdated);
    };

    const groups = new Map<string, [Member, Noted][]>();
    for (const member of members) {
      for (const noted of [member.symptom, member.due]) {
        if (!noted || !counts(member, noted)) continue;
        const group = groups.get(noted.key) ?? [];
        groups.set(noted.key, group);
        group.push([member, noted]);
      }
    }
    const all = [...groups.values()].flatMap(findingOf).sort((a, b) => a.since - b.since);
    if (all.length <= MAX_FINDINGS) return all;
    const rest = all.splice(MAX_FINDINGS - 1);
    const cause = reason('ManyProblems', `There are more causes than these ${all.length}.`);
    const [machines, count] = [rest.flatMap((one) => one.machines), rest.reduce((sum, one) => sum + one.count, 0)];
    // Each of them is a problem already, so this one has no time to wait out.
    return [
      ...all,
      {
        key: problemId('failed', cause),
        kind: 'failed',
        cause,
        since: rest[0]?.since ?? now,
        machines: sample(machines),
        count,
      },
    ];
  }
}

const OVERDUE_KEY = problemId('stuck', STEP_OVERDUE);

function findingOf(group: [Member, Noted][]): Finding[] {
  group.sort(([a, one], [b, other]) => one.since - other.since || (a.name < b.name ? -1 : 1));
  const [member, noted] = group[0] ?? [];
  if (!member || !noted) return [];
  const { key, kind, since, cause } = noted;
  return [
    {
      ...{ key, kind, since, cause: { ...cause, message: plain(cause.message, MAX_MESSAGE_CHARACTERS) } },
      ...{ machines: sample(group.map(([{ name }]) => name)), count: group.length },
      set: group.every(([{ set }]) => set === member.set) ? member.set : undefined,
      silent: group.every(([, { silent }]) => silent),
    },
  ];
}

function sample(names: readonly string[]): string[] {
  let characters = 0;
  return names.slice(0, MAX_NAMES).filter((name) => (characters += name.length) <= MAX_NAME_CHARACTERS);
}
