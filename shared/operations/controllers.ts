import { type Reason, reason } from '../errors/reason.ts';
import { Lease } from '../kubernetes/lease.ts';
import { LEASES } from '../kubernetes/objects.ts';
import { SECOND, timestamp } from '../platform/clock.ts';
import {
  COMMON_NAMESPACE,
  GONE_AFTER_SECONDS,
  Presence,
  PRESENCE_KEY,
  PRESENCE_VERSION,
  presenceLeaseOf,
} from '../reconcile/presence.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { readControls } from '../reconcile/safety/controls.ts';
import { durationText } from '../text/duration.ts';
import { parseJson, unique } from '../text/json.ts';
import { quoted } from '../text/plain.ts';
import { readVersioned } from '../text/stored-format.ts';
import { forEachOf, isVisible, scopeText } from './fleet.ts';
import { noneIfForbidden } from './forbidden.ts';
import { withListedLeases } from './listed-leases.ts';

export interface Controller extends Pick<Presence, 'apis' | 'selector' | 'queues'> {
  lease: { namespace: string; name: string };
  /** Absent: it watches all. */
  namespace?: string;
  lastSeen: string;
  alive: boolean;
}

export interface ControllerStatus {
  /** `released`: it is gone, as was meant. `unknown`: the caller may not read all the Leases that could tell. */
  state: 'alive' | 'gone' | 'never-seen' | 'released' | 'unknown';
  message: string;
  lease?: string;
  lastSeen?: string;
}

/** The controllers of the runtime's Machines, but for those whose work another has taken on. */
export async function findControllers(runtime: Runtime): Promise<{ found: Controller[]; sawAll: boolean }> {
  const { namespace, apis, policy } = runtime;
  const places = namespace === undefined ? [undefined] : unique([namespace, COMMON_NAMESPACE]);
  const looks = await Promise.all(places.map((place) => leasesIn(runtime, place)));
  const wanted = apis.map(({ name }) => name);
  const all = looks
    .flatMap(({ leases }) => leases)
    .flatMap((lease) => controllerOf(lease, runtime.clock.now()) ?? [])
    .filter((one) => one.apis.some((api) => wanted.includes(api)))
    .filter((one) => one.namespace === undefined || isVisible(runtime, one.namespace))
    .filter((one) => [undefined, namespace ?? one.namespace].includes(one.namespace))
    .filter((one) => [undefined, policy.selector ?? one.selector].includes(one.selector));
  const covers = (heir: Controller, old: Controller): boolean =>
    old.apis.every((api) => heir.apis.includes(api) || !wanted.includes(api)) &&
    [undefined, old.selector].includes(heir.selector) &&
    [undefined, namespace ?? old.namespace].includes(heir.namespace);
  return {
    found: all.filter((one) => !all.some((other) => !one.alive && other.lastSeen > one.lastSeen && covers(other, one))),
    sawAll: looks.every(({ listed }) => listed),
  };
}

/** Never empty. `namespaces` are those with Machines. */
export async function controllerStatus(runtime: Runtime, namespaces: readonly string[]): Promise<ControllerStatus[]> {
  const { found, sawAll } = await findControllers(runtime);
  const listed = withListedLeases(runtime);
  const areReleased = async (some: readonly string[]): Promise<boolean> =>
    some.length > 0 && (await forEachOf(some, (one) => readControls(listed, one))).every(({ released }) => released);
  const where = scopeText(runtime);
  if (found.length === 0) {
    if (await areReleased(namespaces))
      return [{ state: 'released', message: 'No controller is running, and its Machines were released.' }];
    const places = runtime.namespace ? `there and in ${COMMON_NAMESPACE}` : 'in all of them';
    return sawAll
      ? [{ state: 'never-seen', message: `No controller has been seen for ${where}.` }]
      : [
          {
            state: 'unknown',
            message: `To tell whether a controller runs for ${where}, you must list Leases ${places}.`,
          },
        ];
  }
  return forEachOf(found, async ({ lease, namespace, selector, lastSeen, alive }): Promise<ControllerStatus> => {
    const about = { lease: `${lease.namespace}/${lease.name}`, lastSeen };
    const age = runtime.clock.now() - Date.parse(lastSeen);
    const when =
      age < -GONE_AFTER_SECONDS * SECOND
        ? `at ${lastSeen}, so a clock is wrong`
        : `${durationText(Math.max(0, age))} ago`;
    const seen = `The controller of ${namespace ?? 'all namespaces'}${selector ? ` with selector ${quoted(selector)}` : ''} was last seen ${when}.`;
    if (alive) return { state: 'alive', message: seen, ...about };
    return (await areReleased(namespace ? [namespace] : namespaces))
      ? { state: 'released', message: `${seen} Its Machines were released.`, ...about }
      : { state: 'gone', message: `${seen} Its Lease is ${about.lease}.`, ...about };
  });
}

export function absenceOf({ state, message }: ControllerStatus): Reason | undefined {
  return state === 'gone' || state === 'never-seen' ? reason('ControllerGone', message) : undefined;
}

/** The controller's own role may not list Leases, and a command in its pod has only that. It can still ask by name. */
async function leasesIn(runtime: Runtime, place: string | undefined): Promise<{ leases: Lease[]; listed: boolean }> {
  const listed = await runtime.kube
    .list({ ...LEASES, namespace: place }, Lease, { labelSelector: PRESENCE_KEY })
    .catch(noneIfForbidden);
  if (listed) return { leases: listed, listed: true };
  const watched = unique([runtime.namespace, undefined]).map((namespace) => presenceLeaseOf({ ...runtime, namespace }));
  const named = watched.filter(({ namespace }) => namespace === (place ?? namespace));
  const leases = await Promise.all(named.map((ref) => runtime.leases.read(ref).catch(noneIfForbidden)));
  return { leases: leases.filter((lease) => lease !== undefined), listed: false };
}

function controllerOf({ metadata, spec }: Lease, now: number): Controller | undefined {
  const { namespace = '', name, annotations } = metadata;
  const read = readVersioned(parseJson(annotations?.[PRESENCE_KEY] ?? ''), PRESENCE_VERSION, Presence);
  const seenAt = Date.parse(spec.renewTime ?? '');
  if (read.kind !== 'read' || Number.isNaN(seenAt)) return undefined;
  const { apis, selector, queues, allNamespaces } = read.value;
  return {
    ...{ lease: { namespace, name }, apis, selector, queues, lastSeen: timestamp(seenAt) },
    // A Lease in any other namespace speaks only for that one.
    namespace: allNamespaces && namespace === COMMON_NAMESPACE ? undefined : namespace,
    alive: Math.abs(now - seenAt) <= GONE_AFTER_SECONDS * SECOND,
  };
}
