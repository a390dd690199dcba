import { LRUCache } from 'lru-cache';
import { isObject, type Json, parseJson, same } from '../text/json.ts';
import { readVersioned } from '../text/stored-format.ts';
import { MachineRecord, RECORD_VERSION, type StoredRecord } from './record.ts';

/** Keys that are stored under another name than the code's. */
const STORED_KEYS = {
  waitingOn: 'hold',
  lastAttemptError: 'setback',
  createdNames: 'footprint',
  outbox: 'owed',
  notified: 'noticed',
  apiEndpointReady: 'ingressReady',
} satisfies Partial<Record<keyof MachineRecord, string>>;
const TO_STORED = new Map<string, string>(Object.entries(STORED_KEYS));
const FROM_STORED = new Map([...TO_STORED].map(([ours, stored]) => [stored, ours]));

/** How version 1 stores `portsLost`. */
const LOST_PORTS = [{ id: '', mac: '' }];

// A record that was just written comes back several times: in the answer, in the watch, and to the next step.
const lately = new LRUCache<string, StoredRecord>({ max: 64, memoMethod: parseRecord });

export function readRecord(text: string | undefined): StoredRecord {
  return text === undefined ? { kind: 'absent' } : lately.memo(text);
}

export function recordText(record: MachineRecord): string {
  const attempt = record.attempt?.portsLost
    ? { ...record.attempt, portsLost: undefined, ports: LOST_PORTS }
    : record.attempt;
  return JSON.stringify(renamed({ ...record, attempt }, TO_STORED));
}

function parseRecord(text: string): StoredRecord {
  const json = parseJson(text);
  const read = readVersioned(isObject(json) ? renamed(json, FROM_STORED) : json, RECORD_VERSION, MachineRecord);
  if (read.kind !== 'read') return read.kind === 'newer' ? read : { kind: 'damaged' };
  const record = read.value;
  if (record.attempt && same(record.attempt.ports, LOST_PORTS))
    record.attempt = { ...record.attempt, ports: [], portsLost: true };
  return { kind: 'read', record };
}

function renamed(object: Json, names: Map<string, string>): Json {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [names.get(key) ?? key, value]));
}
