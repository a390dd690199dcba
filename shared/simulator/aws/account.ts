import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { entriesIn, type History } from '../../history/history.ts';
import { ATTRIBUTES } from '../../history/table.ts';
import type { Random } from '../../platform/random.ts';
import { QUEUE_NAMES, type Queues } from '../../queue/queues.ts';
import type { QueueUrls } from '../../queue/sqs.ts';
import { messageOf } from '../../text/plain.ts';
import { type AwsAction, sqsActions } from './sqs.ts';

export const SAMPLE_ACCOUNT = '123456789012';

const Puts = z.array(
  z.object({ PutRequest: z.object({ Item: z.record(z.string(), z.object({ S: z.string().optional() })) }) }),
);
const BatchWrite = z.object({ RequestItems: z.record(z.string(), Puts) });

export interface AccountContents {
  queues: Queues;
  history?: History;
  secrets: ReadonlyMap<string, string>;
  random: Random;
}

export interface SimulatedAccount {
  endpoint: string;
  urls: QueueUrls;
  /** The subjects of what was published to SNS. */
  published: readonly string[];
  close(): Promise<void>;
}

/** Stands in on loopback for the parts of SQS, Secrets Manager, DynamoDB and SNS that the functions use. It checks no signature. */
export async function serveAccount({ queues, history, secrets, random }: AccountContents): Promise<SimulatedAccount> {
  const published: string[] = [];
  const actions: Record<string, AwsAction> = {
    ...sqsActions(queues, random),
    GetSecretValue(input) {
      const { SecretId } = z.object({ SecretId: z.string() }).parse(input);
      if (!secrets.has(SecretId)) throw new Error(`There is no secret ${SecretId}.`);
      return { SecretString: secrets.get(SecretId) };
    },
    async BatchWriteItem(input) {
      const puts = Object.values(BatchWrite.parse(input).RequestItems).flat();
      await history?.add(puts.flatMap(({ PutRequest }) => entriesIn(PutRequest.Item[ATTRIBUTES.body]?.S ?? '')));
      return {};
    },
  };

  const serve = async (incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> => {
    const gone = new AbortController();
    outgoing.once('close', () => gone.abort());
    const body = await text(incoming);
    // SNS takes a form, where the others take JSON and name the action in a header.
    const form = new URLSearchParams(incoming.headers['x-amz-target'] ? '' : body);
    const name = form.get('Action') ?? String(incoming.headers['x-amz-target']).split('.').at(-1)!;
    if (name === 'Publish') {
      published.push(form.get('Subject') ?? '');
      const result = `<PublishResult><MessageId>${random.hex(16)}</MessageId></PublishResult>`;
      return void outgoing.setHeader('content-type', 'text/xml').end(`<PublishResponse>${result}</PublishResponse>`);
    }
    if (!Object.hasOwn(actions, name)) throw new Error(`${name} is not simulated.`);
    answer(outgoing, 200, await actions[name]!(JSON.parse(body), gone.signal));
  };
  const server = createServer((incoming, outgoing) => {
    serve(incoming, outgoing).catch((error: unknown) =>
      answer(outgoing, 400, { __type: 'InvalidRequest', message: messageOf(error) }),
    );
  });
  // An idle connection that is closed just as it is reused would fail a call.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    endpoint,
    urls: Object.fromEntries(QUEUE_NAMES.map((name) => [name, `${endpoint}/${SAMPLE_ACCOUNT}/${name}`])) as QueueUrls,
    published,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function answer(outgoing: ServerResponse, status: number, body: object): void {
  outgoing.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(JSON.stringify(body));
}
