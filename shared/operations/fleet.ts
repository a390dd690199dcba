import { isObjectName } from '../kubernetes/objects.ts';
import { retryOnConflict } from '../kubernetes/retry-on-conflict.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import type { Machine } from '../lifecycle/machine.ts';
import { requireServed } from '../machines/apis.ts';
import { eachMachine } from '../machines/list.ts';
import type { MachineApi, MachineView } from '../machines/machine-api.ts';
import { mapPooled } from '../platform/concurrency.ts';
import { UserError } from '../platform/user-error.ts';
import { MachineStore } from '../reconcile/machine-store.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { groupedBy } from '../text/grouped.ts';
import { unique } from '../text/json.ts';
import { didYouMean } from '../text/near-miss.ts';
import { quoted } from '../text/plain.ts';
import type { Actor } from './audit.ts';

const AT_ONCE = 8;

export type Progress = (text: string) => void;

/** What would be done, and the means to do it. `carryOut` is absent when there is nothing to do. */
export interface Proposal<Report> {
  report: Report;
  carryOut?: (actor: Actor) => Promise<Report>;
}

/** Whether a user may do something in a namespace. Undefined stands for what belongs to no namespace. */
export type Permitted = (namespace: string | undefined) => boolean;

export interface Member {
  api: MachineApi;
  view: MachineView;
  machine: Machine;
}

const collator = new Intl.Collator('en', { numeric: true });

/** So that worker-2 comes before worker-10. */
export function byName(a = '', b = ''): number {
  return collator.compare(a, b);
}

/** The runtime of one who reads through a console. */
export interface Viewpoint extends Runtime {
  /** Gives the Machines in place of a list, sorted. */
  watched?: () => Promise<Member[]>;
  /** The namespaces that the reader may learn of. Absent: all, and what belongs to none. */
  only?: ReadonlySet<string>;
}

export function isVisible({ only }: Viewpoint, namespace: string | undefined): boolean {
  return !only || (namespace !== undefined && only.has(namespace));
}

export async function readFleet(runtime: Viewpoint): Promise<Member[]> {
  const fleet = await (runtime.watched?.() ?? listFleet(runtime));
  return fleet.filter(
    ({ machine: { ref } }) =>
      (runtime.namespace ?? ref.namespace) === ref.namespace && isVisible(runtime, ref.namespace),
  );
}

async function listFleet(runtime: Runtime): Promise<Member[]> {
  const { kube, apis, namespace } = runtime;
  const views = await listMachines(runtime);
  // With none of the kinds installed, "no Machines" would say that all is well.
  if (views.length === 0 && apis.every(({ optional }) => optional)) await requireServed(kube, apis, { namespace });
  return views.map(({ api, view }) => ({ api, view, machine: view.machine })).sort(byFullName);
}

export function byFullName(a: Member, b: Member): number {
  return byName(refText(a.machine.ref), refText(b.machine.ref));
}

export function namespacesOf(runtime: Viewpoint, fleet: readonly Member[]): string[] {
  if (runtime.namespace === undefined) return unique(fleet.map(({ machine }) => machine.ref.namespace));
  return isVisible(runtime, runtime.namespace) ? [runtime.namespace] : [];
}

/** Whether `typed` is the `name` or the `namespace/name` of the Machine that is called `fullName`. */
export function names(typed: string, fullName: string): boolean {
  return fullName === typed || fullName.slice(fullName.indexOf('/') + 1) === typed;
}

/** Names of the form `namespace/name` say where to look, as `--namespace` would. */
export function scopedTo(runtime: Runtime, typed: readonly string[]): Runtime {
  const odd = typed.find(
    (text) => text.includes('/') && (text.split('/').length > 2 || !text.split('/').every(isObjectName)),
  );
  if (odd) throw new UserError(`${quoted(odd)} is neither NAME nor NAMESPACE/NAME.`);
  if (runtime.namespace === undefined) return runtime;
  const [namespace = runtime.namespace, ...others] = unique(
    typed.map((text) => (text.includes('/') ? text.split('/')[0] : runtime.namespace)),
  );
  if (others.length > 0) throw new UserError('These names are in several namespaces. Pass -A.');
  return { ...runtime, namespace };
}

export function scopeText({ namespace }: Pick<Runtime, 'namespace'>): string {
  return namespace === undefined ? 'any namespace' : `namespace ${namespace}`;
}

export function refuseAmbiguous(typed: string, fullNames: readonly string[]): void {
  if (fullNames.length > 1) throw new UserError(`${quoted(typed)} could be ${fullNames.join(' or ')}. Say which.`);
}

export function findMember(runtime: Runtime, fleet: readonly Member[], typed: string): Member {
  const matches = fleet.filter(({ machine }) => names(typed, refText(machine.ref)));
  refuseAmbiguous(
    typed,
    matches.map(({ machine }) => refText(machine.ref)),
  );
  if (matches[0]) return matches[0];
  throw new UserError(noSuchMachine(runtime, fleet, typed));
}

export function noSuchMachine(runtime: Runtime, fleet: readonly Member[], typed: string): string {
  const known = fleet.map(({ machine }) => (typed.includes('/') ? refText(machine.ref) : machine.ref.name));
  return `There is no Machine ${quoted(typed)} in ${scopeText(runtime)}.${didYouMean(typed, known)}`;
}

/** Calls `change` on the latest version until its write wins. Undefined if the Machine is gone, or was replaced. */
export function changeMachine<T>(
  runtime: Runtime,
  { api, machine }: Member,
  change: (store: MachineStore) => Promise<T>,
): Promise<T | undefined> {
  return retryOnConflict(
    async () => {
      const store = await MachineStore.open(runtime, api, machine.ref);
      return store?.machine.uid === machine.uid ? change(store) : undefined;
    },
    `Machine ${refText(machine.ref)}`,
  );
}

/** A few at a time. It starts no more once one has thrown. */
export function forEachOf<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
  done: (count: number) => void = () => undefined,
): Promise<R[]> {
  let count = 0;
  return mapPooled(items, AT_ONCE, async (item) => {
    const result = await work(item);
    done(++count);
    return result;
  });
}

/** The Machines that this runtime is responsible for, under all of its APIs. */
export async function listMachines(runtime: Runtime): Promise<{ api: MachineApi; view: MachineView }[]> {
  const all: { api: MachineApi; view: MachineView }[] = [];
  const scope = { namespace: runtime.namespace, selector: runtime.policy.selector };
  for (const api of runtime.apis) await eachMachine(runtime, api, scope, (view) => all.push({ api, view }));
  return all;
}

/** Sorts the fleet once, and gives a function that finds the members of a namespace. */
export function byNamespace(fleet: readonly Member[]): (namespace: string | undefined) => Member[] {
  const groups = groupedBy<string | undefined, Member>(fleet, ({ machine }) => machine.ref.namespace);
  return (namespace) => groups.get(namespace) ?? [];
}

export function machinesOf(members: readonly Member[]): Machine[] {
  return members.map(({ machine }) => machine);
}
