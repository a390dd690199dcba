import { GONE, type HistoryEntry, newestFirst } from '../../history/history.ts';
import { shownPhase } from '../../lifecycle/conditions.ts';
import { refText } from '../../lifecycle/dead-letter.ts';
import { currentRecord, type Machine, serverIdOf } from '../../lifecycle/machine.ts';
import { timestamp } from '../../platform/clock.ts';
import { groupedBy } from '../../text/grouped.ts';
import { unique } from '../../text/json.ts';
import { type Unsettled, unsettledIn } from '../fleet-status.ts';
import { byName, machinesOf, readFleet, type Viewpoint } from '../fleet.ts';
import { machineQuery, serverNameIn } from '../history.ts';
import { withListedLeases } from '../listed-leases.ts';
import { type MACHINE_SORTS, pageOf } from './paging.ts';
import { pastOrError } from './past.ts';
import { MAX_TRANSITIONS } from './ready-chart.ts';

export interface MachineRow {
  namespace: string;
  name: string;
  /** `Gone` for one that only the history knows. */
  phase: string;
  set?: string;
  flavor?: string;
  zone?: string;
  serverId?: string;
  address?: string;
  /** When it was created, or else when it went. */
  at: string;
  waiting?: Pick<Unsettled, 'code' | 'message' | 'worrying'>;
}

/** `q` matches names, sets, server ids, addresses and causes. */
export interface MachineQuery {
  q?: string;
  namespace?: string;
  /** `Gone` lists the deleted ones. They are also listed where `q` matches them. */
  phase?: string;
  set?: string;
  sort?: (typeof MACHINE_SORTS)[number];
  order?: 'up' | 'down';
  /** From 1, of `PAGE_SIZE` rows. */
  page?: number;
}

export interface MachineList {
  rows: MachineRow[];
  /** How many match. */
  total: number;
  /** For the filters. */
  namespaces: string[];
  phases: string[];
  sets: string[];
  historyError?: string;
}

/** A search finds every address, though a row shows one. */
type Found = MachineRow & { addresses: string[] };

export async function machineList(runtime: Viewpoint, query: MachineQuery): Promise<MachineList> {
  const { namespace, phase, set, sort = 'attention', order = 'up' } = query;
  const words = query.q?.toLowerCase().match(/\S+/g) ?? [];
  const fleet = await readFleet(runtime);
  const wantsGone = phase === undefined ? words.length > 0 : phase === GONE;
  const [unsettled, past] = await Promise.all([
    unsettledIn(withListedLeases(runtime), fleet),
    wantsGone ? transitionsFor(runtime, words) : undefined,
  ]);
  const waiting = new Map(unsettled.map((one) => [one.machine, one]));
  const present = machinesOf(fleet).map((machine) => rowOf(machine, waiting.get(refText(machine.ref))));
  const here = [...present, ...goneRows(past?.entries ?? [], present)].filter((row) => is(namespace, row.namespace));
  const rows = here.filter((row) => is(phase, row.phase) && is(set, row.set) && hasWords(row, words));
  // The fleet comes by name, and the sort keeps that order among equals.
  if (sort !== 'name' || past) rows.sort(ORDERS[sort]);
  if (order === 'down') rows.reverse();
  return {
    rows: pageOf(rows, query.page),
    total: rows.length,
    namespaces: unique(present.map((row) => row.namespace)),
    phases: unique([...here.map((row) => row.phase).sort(), GONE]),
    sets: unique(here.flatMap((row) => row.set ?? [])).sort(byName),
    historyError: past?.historyError,
  };
}

/** The latest, and for a word that may be a whole name, id or address, those of any age. */
async function transitionsFor(runtime: Viewpoint, [word, ...more]: readonly string[]): ReturnType<typeof pastOrError> {
  const server = word && serverNameIn(word);
  const exact = word && more.length === 0 ? [server ? { server } : machineQuery(word)] : [];
  const found = await Promise.all(
    [{}, ...exact].map((subject) =>
      pastOrError(runtime, { ...subject, kinds: ['transition'], limit: MAX_TRANSITIONS }),
    ),
  );
  return {
    entries: found.flatMap(({ entries }) => entries).sort(newestFirst),
    historyError: found.find(({ historyError }) => historyError)?.historyError,
  };
}

const urgency = ({ waiting, phase }: MachineRow): number =>
  waiting ? (waiting.worrying ? 0 : 1) : phase === GONE ? 3 : 2;

const ORDERS: Record<(typeof MACHINE_SORTS)[number], (a: MachineRow, b: MachineRow) => number> = {
  attention: (a, b) => urgency(a) - urgency(b),
  name: (a, b) => byName(refText(a), refText(b)),
  phase: (a, b) => byName(a.phase, b.phase),
  set: (a, b) => byName(a.set, b.set),
  flavor: (a, b) => byName(a.flavor, b.flavor),
  zone: (a, b) => byName(a.zone, b.zone),
  age: (a, b) => Date.parse(b.at) - Date.parse(a.at),
};

function is(wanted: string | undefined, actual: string | undefined): boolean {
  return wanted === undefined || wanted === actual;
}

function hasWords(row: Found, words: readonly string[]): boolean {
  if (words.length === 0) return true;
  const { set, serverId, addresses, waiting } = row;
  const text = [refText(row), set, serverId, ...addresses, waiting?.code, waiting?.message].join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}

function rowOf(machine: Machine, unsettled: Unsettled | undefined): Found {
  const record = currentRecord(machine);
  const addresses = record?.server?.addresses.map(({ ip }) => ip) ?? [];
  return {
    namespace: machine.ref.namespace,
    name: machine.ref.name,
    phase: shownPhase(machine),
    set: machine.set,
    flavor: record?.server?.flavor ?? machine.flavorName,
    zone: record?.server?.zone ?? record?.attempt?.candidate?.zone,
    serverId: record ? serverIdOf(machine, record) : machine.providerServerId,
    address: addresses[0],
    addresses,
    at: timestamp(machine.createdAt),
    waiting: unsettled && { code: unsettled.code, message: unsettled.message, worrying: unsettled.worrying },
  };
}

/** One for each name that the history knows and the cluster does not. */
function goneRows(transitions: readonly HistoryEntry[], present: readonly MachineRow[]): Found[] {
  const names = new Set(present.map(refText));
  const byMachine = groupedBy(transitions, ({ namespace, machine }) => `${namespace}/${machine?.name}`);
  return [...byMachine].flatMap(([fullName, own]) => {
    const [{ namespace, machine, set, code, at }] = own;
    if (!machine || code !== GONE || names.has(fullName)) return [];
    const addresses = unique(own.flatMap((entry) => entry.addresses ?? []));
    const serverId = own.find((entry) => entry.serverId)?.serverId;
    return {
      namespace,
      name: machine.name,
      phase: GONE,
      set,
      serverId,
      address: addresses[0],
      addresses,
      at: timestamp(at),
    };
  });
}
