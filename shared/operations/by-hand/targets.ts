import { freezeOn, freezeReason, openProblems } from '../../lifecycle/controls.ts';
import { refText } from '../../lifecycle/dead-letter.ts';
import { currentRecord } from '../../lifecycle/machine.ts';
import { hasKey, problemId } from '../../lifecycle/problem.ts';
import { untouchable } from '../../lifecycle/route.ts';
import { symptomOf } from '../../lifecycle/symptoms.ts';
import { UserError } from '../../platform/user-error.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { readControls } from '../../reconcile/safety/controls.ts';
import { unique } from '../../text/json.ts';
import { didYouMean } from '../../text/near-miss.ts';
import { quoted } from '../../text/plain.ts';
import {
  findMember,
  forEachOf,
  type Member,
  namespacesOf,
  type Permitted,
  type Progress,
  refuseAmbiguous,
  scopeText,
} from '../fleet.ts';
import { withListedLeases } from '../listed-leases.ts';

export interface HandChoices {
  /** A MachineSet, MachineDeployment or control plane, as `name` or `Kind/name`. */
  set?: string;
  problem?: string;
  /** Absent: everywhere. */
  mayChange?: Permitted;
  progress?: Progress;
}

export interface HandResult {
  machine: string;
  /** `later`: its turn has not come. `unknown`: the request may have arrived. */
  outcome: 'started' | 'rebooted' | 'replaced' | 'later' | 'unneeded' | 'refused' | 'unknown';
  why: string;
}

export interface HandReport {
  results: HandResult[];
  warnings: string[];
}

export function resultFor({ machine }: Member, outcome: HandResult['outcome'], why: string): HandResult {
  return { machine: refText(machine.ref), outcome, why };
}

/** The Machines that are named, with those of the set and of the problem. Naming nothing never means all. */
export async function chosenMembers(
  runtime: Runtime,
  fleet: readonly Member[],
  typed: readonly string[],
  { set, problem }: HandChoices,
): Promise<Member[]> {
  if (typed.length === 0 && set === undefined && problem === undefined)
    throw new UserError('Name Machines, or give --set or --problem.');
  const chosen = new Set([
    ...typed.map((name) => findMember(runtime, fleet, name)),
    ...(set === undefined ? [] : membersOfSet(runtime, fleet, set)),
    ...(problem === undefined ? [] : await membersOfProblem(runtime, fleet, problem)),
  ]);
  return fleet.filter((member) => chosen.has(member));
}

function membersOfSet(runtime: Runtime, fleet: readonly Member[], typed: string): Member[] {
  const nameOf = (set = ''): string => set.slice(set.indexOf('/') + 1);
  const members = fleet.filter(
    ({ machine: { set } }) => set && [set.toLowerCase(), nameOf(set)].includes(typed.toLowerCase()),
  );
  refuseAmbiguous(typed, unique(members.map(({ machine }) => `${machine.set} in ${machine.ref.namespace}`)));
  if (members.length > 0) return members;
  const known = unique(fleet.flatMap(({ machine }) => (machine.set ? nameOf(machine.set) : [])));
  throw new UserError(
    `No Machine in ${scopeText(runtime)} belongs to a set ${quoted(typed)}.${didYouMean(typed, known)}`,
  );
}

/** Only those that show it themselves: a cloud's problem touches healthy Machines too. */
async function membersOfProblem(runtime: Runtime, fleet: readonly Member[], id: string): Promise<Member[]> {
  const troubled = fleet.flatMap((member) => {
    const symptom = symptomOf(member.machine);
    return symptom ? { member, key: problemId(symptom.kind, symptom.cause, member.machine.ref.name) } : [];
  });
  const listed = withListedLeases(runtime);
  const namespaces = namespacesOf(
    runtime,
    troubled.map(({ member }) => member),
  );
  const open = (await forEachOf(namespaces, (namespace) => readControls(listed, namespace))).flatMap(openProblems);
  const isPart = (key: string): boolean =>
    key === id || open.some(([own, problem]) => own === id && hasKey(problem, key));
  const members = troubled.filter(({ key }) => isPart(key)).map(({ member }) => member);
  if (members.length > 0) return members;
  throw new UserError(
    `No Machine in ${scopeText(runtime)} has a problem ${quoted(id)} now. "machineq status" lists them.`,
  );
}

export function isGoing({ machine, view }: Member): boolean {
  return machine.deleting || view.replaceable?.deleting === true;
}

/** What stops any change by hand. */
export async function barrierTo(
  runtime: Runtime,
  member: Member,
  { mayChange = () => true }: HandChoices,
): Promise<HandResult | undefined> {
  const { machine } = member;
  const { namespace } = machine.ref;
  if (!mayChange(namespace)) return resultFor(member, 'refused', `You may not do this in namespace ${namespace}.`);
  if (isGoing(member)) return resultFor(member, 'unneeded', 'It is being deleted.');
  const credentials = [machine.credentials, currentRecord(machine)?.cloud?.credentials];
  const frozen = freezeOn(await readControls(runtime, namespace), credentials);
  const why = untouchable(machine) ?? (frozen && freezeReason(frozen).message);
  return why ? resultFor(member, 'refused', why) : undefined;
}
