import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { TransientError } from '../shared/errors/errors.ts';
import { DEFAULT_HISTORY_DAYS, type History, HISTORY_FILE } from '../shared/history/history.ts';
import { systemClock as clock } from '../shared/platform/clock.ts';
import type { Log } from '../shared/platform/log.ts';
import type { QueueAddress } from '../shared/reconcile/queue-address.ts';
import { messageOf } from '../shared/text/plain.ts';
import { regionOf } from './open-queues.ts';
import type { HistoryOptions } from './options.ts';

/**
 * A history that is found by its first use, as the queues are. Where none is kept, adding does nothing and reading
 * says so. Neither that nor a failure is remembered.
 */
export function lazyHistory(opener: () => Promise<History | undefined>): History {
  let opening: Promise<History | undefined> | undefined;
  const open = async (): Promise<History | undefined> => {
    let opened: History | undefined;
    try {
      return (opened = await (opening ??= opener()));
    } finally {
      if (!opened) opening = undefined;
    }
  };
  return {
    add: async (entries, signal) => (await open())?.add(entries, signal),
    find: async (query) => {
      const history = await open();
      if (history) return history.find(query);
      const why = 'The controller has --history-days 0, has no table on SQS, or is of a release without a history.';
      throw new TransientError('HistoryUnavailable', `No history is kept. ${why}`);
    },
    close: () => void opening?.then((history) => history?.close()).catch(() => undefined),
  };
}

/** The history beside those queues, if there is one. Only a controller gives `days`, and only it makes a file. */
export async function openHistoryAt(address: QueueAddress, log: Log, days?: number): Promise<History | undefined> {
  if ('urls' in address) {
    if (!address.history) return undefined;
    const { DynamoDBClient } = await import('@aws-sdk/client-dynamodb');
    const { DynamoHistory } = await import('../shared/history/dynamodb.ts');
    return new DynamoHistory(new DynamoDBClient({ region: regionOf(address) }), address.history, clock);
  }
  const { stateDir } = address;
  if (days === undefined && !existsSync(join(stateDir, HISTORY_FILE))) return undefined;
  const { SqliteHistory } = await import('../shared/history/sqlite.ts');
  return new SqliteHistory({ stateDir, clock, days, onWarning: (message) => log.warn({ stateDir }, message) });
}

/** Makes a controller's file, or removes one that would go stale. A history that cannot be used stops no start. */
export async function startHistory(history: History | undefined, address: QueueAddress, log: Log): Promise<void> {
  try {
    if (history) await history.add([]);
    else if ('stateDir' in address)
      for (const part of ['-wal', '-shm', '']) rmSync(join(address.stateDir, HISTORY_FILE + part), { force: true });
  } catch (error) {
    log.warn({ code: 'HistoryUnavailable' }, messageOf(error));
  }
}

/** The address with the table and days that a controller's flags ask for. */
export function withHistoryFlags(address: QueueAddress, { historyTable, historyDays }: HistoryOptions): QueueAddress {
  if (!('urls' in address)) return address;
  const name = historyTable ?? address.history?.name;
  const days = historyDays ?? address.history?.days ?? DEFAULT_HISTORY_DAYS;
  return { ...address, history: name !== undefined && days > 0 ? { name, days } : undefined };
}
