import {
  type AttributeValue,
  BatchWriteItemCommand,
  type DynamoDBClient,
  QueryCommand,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { AWS_DEADLINE_MS, awsError, withDeadline } from '../errors/aws-call.ts';
import { type Clock, SECOND } from '../platform/clock.ts';
import { digest, unique } from '../text/json.ts';
import {
  DAY,
  entriesIn,
  type History,
  HISTORY_KINDS,
  type HistoryEntry,
  type HistoryQuery,
  matches,
  newestFirst,
  serverNamesOf,
} from './history.ts';
import { ATTRIBUTES, type HistoryTable, type Index } from './table.ts';

const MAX_BATCH = 25;
const BATCH_PAUSES_MS = [0, 50, 200, 800];
const CALLS_AT_ONCE = 8;
/** For more namespaces than this, it takes fewer calls to read all of them and leave the others out. */
const MAX_NAMESPACES_APART = 8;

type Item = Record<string, AttributeValue>;

/**
 * An entry is one item, which the indexes list by kind, by namespace and by Machine. An index takes one value from an
 * item, so the server's id and each address get a copy, which only `bySubject` lists.
 */
export class DynamoHistory implements History {
  private readonly client: DynamoDBClient;
  private readonly table: HistoryTable;
  private readonly clock: Clock;

  constructor(client: DynamoDBClient, table: HistoryTable, clock: Clock) {
    this.client = client;
    this.table = table;
    this.clock = clock;
  }

  async add(entries: readonly HistoryEntry[], signal?: AbortSignal): Promise<void> {
    // A batch that names a key twice is refused.
    const distinct = [...new Map(entries.map((entry) => [entry.id, entry])).values()];
    const puts = distinct.flatMap((entry) => itemsOf(entry, this.table.days)).map((Item) => ({ PutRequest: { Item } }));
    const batches: WriteRequest[][] = [];
    while (puts.length > 0) batches.push(puts.splice(0, MAX_BATCH));
    await pMap(batches, (batch) => this.write(batch, signal), { concurrency: CALLS_AT_ONCE }).catch(this.fail('write'));
  }

  async find(query: HistoryQuery): Promise<HistoryEntry[]> {
    const read = ([index, value]: [Index, string]): Promise<HistoryEntry[]> => this.read(index, value, query);
    const found = await pMap(partitionsFor(query), read, { concurrency: CALLS_AT_ONCE }).catch(this.fail('read'));
    return found.flat().sort(newestFirst).slice(0, query.limit);
  }

  close(): void {
    this.client.destroy();
  }

  /** A throttled batch is answered with success, and a list of what was left out. */
  private async write(batch: WriteRequest[], signal: AbortSignal | undefined): Promise<void> {
    const { name } = this.table;
    let left = batch;
    for (const pauseMs of BATCH_PAUSES_MS) {
      if (pauseMs > 0) await this.clock.sleep(pauseMs);
      signal?.throwIfAborted();
      const command = new BatchWriteItemCommand({ RequestItems: { [name]: left } });
      const answer = await withDeadline(AWS_DEADLINE_MS, (call) => this.client.send(command, call), signal && [signal]);
      left = answer.UnprocessedItems?.[name] ?? [];
      if (left.length === 0) return;
    }
    throw new Error('DynamoDB is throttling it');
  }

  private async read(index: Index, value: string, query: HistoryQuery): Promise<HistoryEntry[]> {
    const { since = 0, until = Number.MAX_SAFE_INTEGER, limit } = query;
    const found: HistoryEntry[] = [];
    if (since > until) return found;
    // DynamoDB takes days to delete what has expired.
    const isKept = (item: Item): boolean => Number(item[ATTRIBUTES.expiry]?.N) * SECOND >= this.clock.now();
    let next: Item | undefined;
    do {
      const command = new QueryCommand({
        TableName: this.table.name,
        IndexName: index,
        KeyConditionExpression: '#index = :value AND #order BETWEEN :since AND :after',
        ExpressionAttributeNames: { '#index': index, '#order': ATTRIBUTES.order },
        ExpressionAttributeValues: {
          ':value': { S: value },
          ':since': { S: sortable(since) },
          ':after': { S: sortable(until + 1) },
        },
        ScanIndexForward: false,
        // If the first page was not enough, much is being left out, and the others may as well be full.
        Limit: next ? undefined : Math.max(1, limit),
        ExclusiveStartKey: next,
      });
      const page = await withDeadline(AWS_DEADLINE_MS, (call) => this.client.send(command, call));
      const entries = (page.Items ?? []).filter(isKept).flatMap((item) => entriesIn(item[ATTRIBUTES.body]?.S ?? ''));
      found.push(...entries.filter((entry) => matches(entry, query)));
      next = page.LastEvaluatedKey;
    } while (next && found.length < limit);
    return found;
  }

  private fail(verb: string): (error: unknown) => never {
    return (error) => {
      throw awsError(`${verb} the history in table ${this.table.name}`, error, 'HistoryUnavailable');
    };
  }
}

export function itemsOf(entry: HistoryEntry, days: number): Item[] {
  const { id, at, kind, namespace, machine } = entry;
  const item = (key: string, listedIn: Partial<Record<Index, string>>): Item => ({
    [ATTRIBUTES.key]: { S: key },
    [ATTRIBUTES.order]: { S: `${sortable(at)}/${id}` },
    [ATTRIBUTES.expiry]: { N: `${Math.ceil((at + days * DAY) / SECOND)}` },
    [ATTRIBUTES.body]: { S: JSON.stringify(entry) },
    ...Object.fromEntries(Object.entries(listedIn).map(([index, S]) => [index, { S }])),
  });
  const ofMachine = machine && { bySubject: subject('machine', machine.name) };
  const servers = serverNamesOf(entry).map((name) => subject('server', name));
  return [
    item(id, { byKind: kind, byNamespace: `${namespace}/${kind}`, ...ofMachine }),
    ...servers.map((bySubject) => item(`${id}/${bySubject}`, { bySubject })),
  ];
}

/** The fewest partitions that hold every entry that could match. No entry is in two of them. */
function partitionsFor({ server, machineName, namespaces, kinds = HISTORY_KINDS }: HistoryQuery): [Index, string][] {
  if (server !== undefined) return [['bySubject', subject('server', server)]];
  if (machineName !== undefined) return [['bySubject', subject('machine', machineName)]];
  return unique(kinds).flatMap((kind): [Index, string][] =>
    namespaces && namespaces.length <= MAX_NAMESPACES_APART
      ? unique(namespaces).map((namespace) => ['byNamespace', `${namespace}/${kind}`])
      : [['byKind', kind]],
  );
}

/** A digest, since a key's length is limited and a cloud's words are not. */
function subject(what: 'machine' | 'server', name: string): string {
  return digest([what, name], 24);
}

function sortable(ms: number): string {
  return `${Math.max(0, Math.floor(ms))}`.padStart(16, '0');
}
