import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../cli/open-runtime.ts';
import { createHandler, EmbeddedQueues } from '../../shared/index.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { readMessage } from '../../shared/reconcile/messages.ts';
import { scratch } from '../cli/child.ts';
import { type Loose, World } from '../support/world.ts';
import { commandIn } from './command.ts';
import { RELEASED, released } from './released.ts';

const FILE = join(RELEASED, 'queues.db');
const [messages, letters] = [released('messages'), released('letters')];

test.each(Object.entries<Loose>(messages))('the message "%s" opens whole, and is no poison', async (_, { message }) => {
  const body = JSON.stringify(message);
  expect(readMessage(body)).toEqual(message);

  const world = new World({ start: false });
  world.network.latencyMs = 0;
  const result = await createHandler(world.runtime())({ Records: [{ messageId: '1', body }] }, {});
  expect([result.batchItemFailures, world.letters()]).toEqual([[], []]);
});

test('queues.db still holds every message and letter', async () => {
  const { clock, random } = new World({ start: false });
  const stateDir = scratch();
  copyFileSync(FILE, join(stateDir, 'queues.db'));
  const queues = new EmbeddedQueues({ stateDir, clock, random });
  onTestFinished(() => queues.close());
  await clock.advance(60_000);

  const held = [];
  for (const queue of ['create', 'poll', 'delete', 'retry', 'dead-letter'] as const) {
    const deliveries = await queues.receive(queue, { max: 10, waitSeconds: 0, visibilitySeconds: 30 });
    held.push(...deliveries.map(({ body }) => ({ queue, message: JSON.parse(body) })));
  }
  const sent = [
    ...Object.values(messages),
    ...Object.values(letters).map((message) => ({ queue: 'dead-letter', message })),
  ];
  expect(held).toHaveLength(sent.length);
  expect(held).toEqual(expect.arrayContaining(sent));
});

test('a state folder without a history opens, and gets one from the controller', async () => {
  const command = commandIn(new World({ start: false }), FILE);
  const { folder: stateDir, kubeconfig } = command;
  const listed = async () => JSON.parse((await command('dlq', 'list', '--json')).stdout).letters;
  const before = await listed();
  expect(await command('history')).toMatchObject({ code: 3, stderr: expect.stringContaining('No history is kept') });
  expect(readdirSync(stateDir)).not.toContain('history.db');

  const controller = await openRuntime({ kubeconfig, stateDir }, silentLog);
  await controller.openQueues();
  await controller.close();
  expect(JSON.parse((await command('history', '--json')).stdout).entries).toEqual([]);
  expect(await listed()).toEqual(before);
  expect(before).toHaveLength(Object.keys(letters).length);
});

test('dlq list shows all that each letter says', async () => {
  const { stdout } = await commandIn(new World({ start: false }), FILE)('dlq', 'list', '--json');
  const shown = JSON.parse(stdout).letters;
  const time = (ms: number) => new Date(ms).toISOString().replace(/\.\d+/, '');
  for (const { machine, since, at, ...same } of Object.values<Loose>(letters)) {
    delete same.v;
    const name = machine && `${machine.namespace}/${machine.name}`;
    // The queue itself moves a wake-up here, unchanged, when no function finishes with it.
    const expected =
      same.kind === 'wake'
        ? { kind: 'poison', machine: name, cause: expect.objectContaining({ code: 'InternalError' }) }
        : { ...same, ...(name && { machine: name }), since: time(since), at: time(at) };
    expect(shown).toContainEqual(expect.objectContaining(expected));
  }
});
