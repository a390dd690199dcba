import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { DeleteQueueCommand, type SendMessageBatchRequest, type SendMessageBatchResult } from '@aws-sdk/client-sqs';
import { systemClock } from '../../shared/platform/clock.ts';
import { MAX_BODY_BYTES } from '../../shared/queue/queues.ts';
import { SqsQueues } from '../../shared/queue/sqs.ts';
import { queuesContract } from '../contract/queues.ts';
import { type Moto, startMoto } from './support/moto.ts';

let moto: Moto;
let made = 0;
beforeAll(async () => void (moto = await startMoto()));
afterAll(() => moto.stop());

async function open() {
  const urls = await moto.createQueues(`contract-${made++}`);
  const client = moto.sqsClient();
  return { urls, client, queues: new SqsQueues({ client, urls }) };
}

describe('SQS, as moto plays it', () => {
  queuesContract(async () => ({ queues: (await open()).queues, pass: (ms) => systemClock.sleep(ms) }), {
    virtualTime: false,
    exactReceipts: false,
  });
});

type Entries = NonNullable<SendMessageBatchRequest['Entries']>;

/** `between` sees each batch on its way to moto, and the answer on its way back. */
async function openWith(
  between: (entries: Entries, send: (entries: Entries) => Promise<SendMessageBatchResult>) => Promise<unknown>,
) {
  const { client, queues } = await open();
  onTestFinished(() => queues.close());
  const batches: string[][] = [];
  client.middlewareStack.add(
    (next) => async (args) => {
      if (!('Entries' in args.input)) return next(args);
      const input = args.input as SendMessageBatchRequest;
      batches.push(input.Entries!.map(({ MessageBody }) => MessageBody!));
      const send = async (Entries: Entries) =>
        (await next({ input: { ...input, Entries } })).output as SendMessageBatchResult;
      return { output: (await between(input.Entries!, send)) as never, response: {} };
    },
    { step: 'initialize' },
  );
  const received = async () =>
    (await queues.receive('poll', { max: 10, waitSeconds: 0, visibilitySeconds: 30 })).map(({ body }) => body).sort();
  const send = (...bodies: string[]) => queues.send(bodies.map((body) => ({ queue: 'poll', body })));
  return { queues, batches, send, received };
}

/** moto never fails an entry through its own fault, so this plays that part for the first `times` tries of "b". */
function failingB(times: number) {
  return openWith(async (entries, send) => {
    const failing = times-- > 0 ? entries.filter(({ MessageBody }) => MessageBody === 'b') : [];
    const rest = entries.filter((entry) => !failing.includes(entry));
    const Failed = failing.map(({ Id }) => ({ Id, SenderFault: false, Code: 'InternalError' }));
    return { ...(rest.length > 0 && (await send(rest))), Failed };
  });
}

describe('a batch that partly fails under HTTP 200', () => {
  test('only the failed entry is sent again', async () => {
    const { send, batches, received } = await failingB(2);
    await send('a', 'b', 'c');
    expect(batches).toEqual([['a', 'b', 'c'], ['b'], ['b']]);
    expect(await received()).toEqual(['a', 'b', 'c']);
  });

  test('an entry that keeps failing is thrown', async () => {
    const { send, received } = await failingB(Infinity);
    await expect(send('a', 'b', 'c')).rejects.toMatchObject({
      code: 'QueueUnavailable',
      message: expect.stringMatching(/^Cannot send 1 of 3 messages to the poll queue at \S+: InternalError\.$/),
    });
    expect(await received()).toEqual(['a', 'c']);
  });

  test('an entry that the server itself refuses is thrown at once', async () => {
    const { send, batches, received } = await openWith((entries, send) =>
      send(entries.map((entry) => (entry.MessageBody === 'b' ? { ...entry, DelaySeconds: 901 } : entry))),
    );
    await expect(send('a', 'b', 'c')).rejects.toThrow(/Cannot send 1 of 3 .* InvalidParameterValue: .*DelaySeconds/);
    expect(batches).toHaveLength(1);
    expect(await received()).toEqual(['a', 'c']);
  });
});

test('batches are cut by size as well as by count', async () => {
  const { send, batches, queues } = await openWith((entries, send) => send(entries));
  const half = 'é'.repeat(MAX_BODY_BYTES / 4);
  await send(half, half, ...Array.from({ length: 11 }, () => 'a'));
  expect(batches.map(({ length }) => length)).toEqual([2, 10, 1]);
  expect(await queues.depth('poll')).toMatchObject({ ready: 13 });
});

test('a receipt that the server does not know is no error, but a queue that is gone is', async () => {
  const { queues, client, urls } = await open();
  onTestFinished(() => queues.close());
  await queues.remove('poll', 'unknown');
  await queues.putBack('poll', 'unknown', 0);
  await client.send(new DeleteQueueCommand({ QueueUrl: urls.poll }));
  await expect(queues.remove('poll', 'unknown')).rejects.toThrow(`poll queue at ${urls.poll}: QueueDoesNotExist`);
});
