import { expect, onTestFinished, test, vi } from 'vitest';
import { findQueues } from '../../cli/find-queues.ts';
import type { QueueAddress } from '../../shared/reconcile/queue-address.ts';
import { QUEUE_NAMES } from '../../shared/queue/queues.ts';
import type { QueueUrls } from '../../shared/queue/sqs.ts';
import { showPresence } from '../../shared/reconcile/presence.ts';
import { commandIn } from '../compatibility/command.ts';
import { NS, World } from '../support/world.ts';

const DEFAULT = { stateDir: '/default' };
const at = (origin: string) => ({
  urls: Object.fromEntries(QUEUE_NAMES.map((queue) => [queue, `${origin}/1/${queue}`])) as QueueUrls,
});

async function worldWith(...addresses: QueueAddress[]) {
  const world = new World({ start: false, namespace: NS });
  world.network.latencyMs = 0;
  for (const [index, queueAddress] of addresses.entries())
    await showPresence(world.runtime({ queueAddress, policy: { selector: index > 0 ? `n=${index}` : undefined } }));
  return world;
}

/** It only chooses, and opens nothing. */
async function found(addresses: QueueAddress[], endpoint = '') {
  vi.stubEnv('AWS_ENDPOINT_URL', '').stubEnv('AWS_ENDPOINT_URL_SQS', endpoint);
  onTestFinished(() => void vi.unstubAllEnvs());
  return findQueues((await worldWith(...addresses)).runtime(), {}, ['status'], DEFAULT);
}

test.each(['sqs.eu-west-1.amazonaws.com', 'sqs-fips.us-east-1.amazonaws.com', 'sqs.cn-north-1.amazonaws.com.cn'])(
  'queues at %s are taken from the Lease',
  async (host) => expect(await found([at(`https://${host}`)])).toEqual(at(`https://${host}`)),
);

test.each([
  at('http://127.0.0.1:1'),
  at('http://sqs.eu-west-1.amazonaws.com'),
  at('https://sqs.eu-west-1.amazonaws.com.example.test'),
  at('https://sqs.s3.amazonaws.com'),
  { urls: { ...at('https://sqs.eu-west-1.amazonaws.com').urls, retry: 'https://example.test/1/retry' } },
])('$urls.retry is refused', (address) => expect(found([address])).rejects.toThrow('which is not SQS'));

test("the operator's own endpoint is accepted, and no other", async () => {
  expect(await found([at('http://127.0.0.1:1')], 'http://127.0.0.1:1/')).toEqual(at('http://127.0.0.1:1'));
  await expect(found([at('http://127.0.0.1:2')], 'http://127.0.0.1:1')).rejects.toThrow('which is not SQS');
});

test('only the default folder is opened unasked, and two sets of queues need a flag', async () => {
  expect([await found([]), await found([DEFAULT])]).toEqual([DEFAULT, DEFAULT]);
  await expect(found([{ stateDir: '/srv/my state' }])).rejects.toThrow("--state-dir '/srv/my state'");
  await expect(found([DEFAULT, { stateDir: '/other' }])).rejects.toThrow('name different queues');
  expect(await found([{ stateDir: '/s', pod: { namespace: 'ops', name: '--server=x' } }])).toEqual(DEFAULT);
});

test('for a queue inside a pod, commands print the line that runs them there', async () => {
  const world = await worldWith({ stateDir: "/var/it's $(x)", pod: { namespace: 'ops', name: 'mq-1' } });
  const { bare, kubeconfig } = commandIn(world);
  const line = (words: string) =>
    `kubectl --kubeconfig=${kubeconfig} exec -it -n ops mq-1 -- machineq ${words} --namespace=${NS} '--state-dir=/var/it'\\''s $(x)'\n`;

  expect(await bare('dlq', 'list', '--kubeconfig', kubeconfig, '--match', 'no host')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(line("dlq list --match 'no host'")),
  });
  for (const words of ['history', 'explain deleted'])
    expect((await bare(...words.split(' '), '--kubeconfig', kubeconfig)).stderr).toContain(line(words));
  for (const name of ['status', 'doctor']) {
    const stdout = expect.stringContaining(line(name));
    expect(await bare(name, `--kubeconfig=${kubeconfig}`)).toMatchObject({ code: 0, stdout });
  }
});
