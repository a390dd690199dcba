import { shownPhase } from '../../lifecycle/conditions.ts';
import { cloudLabel, cloudLabelOf, namesCloud } from '../../lifecycle/controls.ts';
import type { Machine } from '../../lifecycle/machine.ts';
import { CLOUD_WIDE } from '../../lifecycle/problem.ts';
import { refText } from '../../lifecycle/dead-letter.ts';
import { MINUTE } from '../../platform/clock.ts';
import { groupedBy } from '../../text/grouped.ts';
import {
  fleetStatus,
  type FleetStatus,
  type NamespaceStatus,
  needsAttention,
  type Unsettled,
} from '../fleet-status.ts';
import { byName, machinesOf, readFleet, type Viewpoint } from '../fleet.ts';
import { pastOrError } from './past.ts';
import { CHART_MS, MAX_TRANSITIONS, readyChart, type ReadyPoint } from './ready-chart.ts';

const UNSETTLED_SHOWN = 20;

interface CloudState {
  state: 'well' | 'unknown' | 'frozen' | 'braked' | 'short';
  message?: string;
}

export interface Overview {
  /** Whether `machineq status` would exit with 1. */
  needsAttention: boolean;
  /** With the first 20 of `unsettled`. It has no `queues` for one who may not read every namespace. */
  status: FleetStatus;
  unsettled: number;
  sets: { namespace: string; set?: string; machines: number; phases: Record<string, number> }[];
  /** Each `cloud` as `secret/cloudName`. */
  clouds: ({ namespace: string; cloud: string; machines: number } & CloudState)[];
  /** Oldest first, and ending now. Each point holds until the next. */
  ready: ReadyPoint[];
  historyError?: string;
}

export async function overview(runtime: Viewpoint): Promise<Overview> {
  const now = runtime.clock.now();
  // In whole minutes, so that viewers ask the same question.
  const since = Math.floor((now - CHART_MS) / MINUTE) * MINUTE;
  const [status, machines, { entries, historyError }] = await Promise.all([
    fleetStatus(runtime),
    readFleet(runtime).then(machinesOf),
    pastOrError(runtime, { kinds: ['transition'], since, limit: MAX_TRANSITIONS }),
  ]);
  return {
    needsAttention: needsAttention(status),
    status: { ...status, unsettled: status.unsettled.slice(0, UNSETTLED_SHOWN) },
    unsettled: status.unsettled.length,
    sets: setsOf(machines),
    clouds: cloudsOf(machines, status),
    ready: historyError === undefined ? readyChart(machines, entries, now) : [],
    historyError,
  };
}

function setsOf(machines: readonly Machine[]): Overview['sets'] {
  return [...groupedBy(machines, ({ ref, set }) => `${ref.namespace}/${set ?? ''}`).values()]
    .map((members) => ({
      namespace: members[0].ref.namespace,
      set: members[0].set,
      machines: members.length,
      phases: Object.fromEntries([...groupedBy(members, shownPhase)].map(([phase, { length }]) => [phase, length])),
    }))
    .sort((a, b) => byName(a.namespace, b.namespace) || byName(a.set, b.set));
}

function cloudsOf(machines: readonly Machine[], status: FleetStatus): Overview['clouds'] {
  const labelOf = (machine: Machine): string | undefined =>
    cloudLabelOf(machine) ?? (machine.credentials && cloudLabel(machine.credentials));
  const namespaces = new Map(status.namespaces.map((one) => [one.namespace, one]));
  const cutOff = new Map(
    status.unsettled.filter(({ code }) => CLOUD_WIDE.includes(code)).map((one) => [one.machine, one]),
  );
  const isUnwatched = status.controllers.every(({ state }) => state !== 'alive');
  return [...groupedBy(machines, (machine) => `${machine.ref.namespace}/${labelOf(machine)}`).values()].flatMap(
    (users) => {
      const [{ namespace }, cloud] = [users[0].ref, labelOf(users[0])];
      const here = namespaces.get(namespace);
      if (!here || cloud === undefined) return [];
      const [held] = users.flatMap(({ ref }) => cutOff.get(refText(ref)) ?? []);
      return { namespace, cloud, machines: users.length, ...stateOf(cloud, here, held, isUnwatched) };
    },
  );
}

function stateOf(cloud: string, here: NamespaceStatus, held: Unsettled | undefined, isUnwatched: boolean): CloudState {
  const among = <T extends { cloud: string }>(all: T[]): T | undefined => all.find((one) => one.cloud === cloud);
  const [blind, brake, shortage] = [among(here.blindClouds) ?? held, among(here.brakes), among(here.shortages)];
  const freeze = here.freezes.find((one) => one.cloud === undefined || namesCloud(one.cloud, cloud));
  if (blind) return { state: 'unknown', message: blind.message };
  if (brake) return { state: 'braked', message: brake.message };
  if (freeze) return { state: 'frozen', message: freeze.reason };
  if (isUnwatched || here.standingBy.length > 0)
    return { state: 'unknown', message: 'No controller is known to watch it.' };
  return shortage ? { state: 'short', message: shortage.message } : { state: 'well' };
}
