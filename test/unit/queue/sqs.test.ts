import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { SQSClient, type SQSClientConfig } from '@aws-sdk/client-sqs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { TransientError } from '../../../shared/errors/errors.ts';
import { HOUR } from '../../../shared/platform/clock.ts';
import { QUEUE_NAMES } from '../../../shared/queue/queues.ts';
import { type QueueUrls, SqsQueues } from '../../../shared/queue/sqs.ts';
import { outputsOfStack } from '../../../shared/queue/stack.ts';

async function queuesOn(listener: RequestListener, deadlineMs = HOUR, config: SQSClientConfig = {}) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const credentials = { accessKeyId: 'testing', secretAccessKey: 'testing' };
  const client = new SQSClient({ endpoint, region: 'us-east-1', credentials, maxAttempts: 1, ...config });
  const urls = Object.fromEntries(QUEUE_NAMES.map((queue) => [queue, `${endpoint}/1/${queue}`])) as QueueUrls;
  const queues = new SqsQueues({ client, urls, deadlineMs });
  onTestFinished(() => {
    queues.close();
    server.close().closeAllConnections();
  });
  return queues;
}

const calls: Record<string, (queues: SqsQueues) => Promise<unknown>> = {
  send: (queues) => queues.send([{ queue: 'poll', body: 'a' }]),
  receive: (queues) => queues.receive('poll', { max: 1, waitSeconds: 0, visibilitySeconds: 1 }),
  remove: (queues) => queues.remove('poll', 'receipt'),
  putBack: (queues) => queues.putBack('poll', 'receipt', 0),
  depth: (queues) => queues.depth('poll'),
};

async function expectTrouble(call: Promise<unknown>, words: string) {
  const error = await call.catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(TransientError);
  expect(error).toMatchObject({ code: 'QueueUnavailable', message: expect.stringMatching(/^Cannot .*poll queue at/) });
  expect((error as TransientError).message).toContain(words);
}

test.each(Object.keys(calls))('%s gives up on a server that never answers', async (name) => {
  await expectTrouble(calls[name]!(await queuesOn(() => undefined, 50)), 'no answer within 0.05 s');
});

test('the deadline covers the search for credentials', async () => {
  const queues = await queuesOn(() => undefined, 50, { credentials: () => new Promise(() => undefined) });
  await expectTrouble(calls.send!(queues), 'no answer within');
});

test.each([
  [
    403,
    '{"__type":"com.amazonaws.sqs#AccessDenied","message":"not\\u001b yours"}',
    'AccessDenied (HTTP 403): not  yours',
  ],
  [502, '<html>\nBad gateway</html>', "HTTP 502, with an answer that is not AWS's"],
  [200, '{}', 'no reason given'],
])('a send answered with HTTP %i and %j is one clear line', async (status, body, words) => {
  await expectTrouble(calls.send!(await queuesOn((_, response) => response.writeHead(status).end(body))), words);
});

describe("a stack's outputs", () => {
  const set = (prefix: string) =>
    ['Create', 'Poll', 'Delete', 'Retry', 'DeadLetter'].map((queue) => `${prefix}${queue}QueueUrl`);
  const asked: string[] = [];
  const read = (keys: string[], choice = 'demo') => {
    const Outputs = keys.map((OutputKey) => ({ OutputKey, OutputValue: `url of ${OutputKey}` }));
    const send = async ({ input }: { input: { StackName: string } }) => {
      asked.push(input.StackName);
      return { Stacks: [{ StackStatus: 'CREATE_COMPLETE', Outputs }] };
    };
    const client = { send, config: { region: async () => 'us-east-1' } };
    return outputsOfStack(client as unknown as CloudFormationClient, choice);
  };

  const TWO = [...set('East'), ...set('SitesWest2'), 'EastTopic', 'SitesWest2Topic'];
  test.each([
    ['demo', 'east', 'East'],
    ['demo', 'sites/west-2', 'SitesWest2'],
    ['arn:aws:cloudformation:us-east-1:123456789012:stack/demo/0a1b-2c3d', 'SitesWest2', 'SitesWest2'],
  ])('of %s are chosen by the construct %s', async (stack, construct, prefix) => {
    const { urls, beside } = await read(TWO, `${stack}/${construct}`);
    expect([asked.at(-1), urls.poll, beside('Topic')]).toEqual([
      stack,
      `url of ${prefix}PollQueueUrl`,
      `url of ${prefix}Topic`,
    ]);
  });

  test.each(['demo', 'demo/north'])('show what to pass in place of %s', (choice) =>
    expect(read(TWO, choice)).rejects.toThrow('Pass --stack demo/East or --stack demo/SitesWest2.'),
  );

  test.each(['', 'MachineQ'])('give the one full set, with the prefix %j', async (prefix) => {
    const { urls, beside } = await read(['OrdersRetryQueueUrl', 'OrdersTopic', `${prefix}Topic`, ...set(prefix)]);
    expect([beside('Topic'), beside('Table')]).toEqual([`url of ${prefix}Topic`, undefined]);
    expect(QUEUE_NAMES.map((queue) => urls[queue])).toEqual(set(`url of ${prefix}`));
  });

  test.each([
    [[], 'lack CreateQueueUrl, PollQueueUrl'],
    [['OrdersRetryQueueUrl', ...set('A').slice(1)], 'lack ACreateQueueUrl.'],
    [[...set('A'), ...set('B')], '2 sets of queues (ACreateQueueUrl, BCreateQueueUrl)'],
  ])('%j are refused', (keys, words) => expect(read(keys)).rejects.toThrow(words));
});

test("a message names its namespace as its group, for SQS's fair queues", async () => {
  let groups: unknown[] = [];
  const queues = await queuesOn((request, response) => {
    void json(request).then((sent) => {
      groups = (sent as { Entries: { MessageGroupId?: string }[] }).Entries.map((entry) => entry.MessageGroupId);
      response.writeHead(403).end('{}');
    });
  });
  const bodies = ['{"machine":{"namespace":"one"}}', '{"namespace":"two"}', '{"namespace":"no name"}', 'text'];
  await expectTrouble(queues.send(bodies.map((body) => ({ queue: 'poll', body }))), '403');
  expect(groups).toEqual(['one', 'two', undefined, undefined]);
});
