import * as z from 'zod';
import { MAX_HISTORY_DAYS } from './history.ts';

export const TABLE_NAME = /^[\w.-]{3,255}$/;

/** A DynamoDB table in the queues' region, and how long what is added to it is kept. */
export const HistoryTable = z.object({
  name: z.string().regex(TABLE_NAME),
  days: z.int().min(1).max(MAX_HISTORY_DAYS),
});
export type HistoryTable = z.infer<typeof HistoryTable>;

/** `key` has a name that no other table's has, so a write to a wrong table is refused. */
export const ATTRIBUTES = { key: 'machineqEntry', order: 'order', expiry: 'expiresAt', body: 'body' } as const;
/** Each is also the name of its partition key. All are sorted by `order`, and hold whole items. */
export const INDEXES = ['byKind', 'byNamespace', 'bySubject'] as const;
export type Index = (typeof INDEXES)[number];
