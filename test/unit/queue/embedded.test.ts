import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { systemRandom } from '../../../shared/platform/random.ts';
import { EmbeddedQueues, type EmbeddedQueuesOptions } from '../../../shared/queue/embedded.ts';
import { hostClock, VirtualClock } from '../../support/virtual-clock.ts';

let root: string;
let stateDir: string;
let file: string;
let clock: VirtualClock;
let warnings: string[];

beforeEach(() => {
  root = fs.mkdtempSync(join(tmpdir(), 'machineq-embedded-'));
  stateDir = join(root, 'state');
  file = join(stateDir, 'queues.db');
  // Ahead of the real clock that child processes use, so that what they send is already due.
  clock = new VirtualClock(Date.now() + 3_600_000);
  warnings = [];
});
afterEach(() => fs.rmSync(root, { recursive: true }));

function open(options: Partial<EmbeddedQueuesOptions> = {}) {
  const onWarning = (message: string) => warnings.push(message);
  const queues = new EmbeddedQueues({ stateDir, clock, random: systemRandom, onWarning, ...options });
  onTestFinished(() => queues.close());
  return queues;
}

async function receive(queues: EmbeddedQueues, waitSeconds = 0) {
  return (await queues.receive('poll', { max: 10, waitSeconds, visibilitySeconds: 600 })).map(({ body }) => body);
}

function startChild(role: 'send' | 'exchange', name: string, count: number) {
  const args = ['--import', 'tsx', join(import.meta.dirname, 'embedded-child.ts'), stateDir, role, name, String(count)];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  return { child, confirmed: () => output.split('\n').slice(0, -1), ended: once(child, 'close') };
}

test('every confirmed send survives kill -9', async () => {
  const { child, confirmed, ended } = startChild('send', 'a', Infinity);
  while (confirmed().length < 300) await once(child.stdout, 'data');
  child.kill('SIGKILL');
  expect(await ended).toEqual([null, 'SIGKILL']);

  const queues = open();
  const found = new Set<string>();
  for (let batch; (batch = await receive(queues)).length > 0;) batch.forEach((body) => found.add(body));
  expect(confirmed().filter((body) => !found.has(body))).toEqual([]);
  expect(warnings).toEqual([]);
});

test('processes that start together on a new folder deliver each message exactly once', async () => {
  const children = ['a', 'b', 'c'].map((name) => startChild('exchange', name, 300));
  for (const { ended } of children) expect(await ended).toEqual([0, null]);
  const delivered = children.flatMap(({ confirmed }) => confirmed());
  expect(delivered).toHaveLength(900);
  expect(new Set(delivered).size).toBe(900);
});

test("a waiting receive sees another process's send within 250 ms", async () => {
  let received: string[] = [];
  void receive(open(), 20).then((bodies) => (received = bodies));
  await startChild('send', 'a', 1).ended;
  await clock.advance(250);
  expect(received).toEqual(['a-0']);
});

test("a waiting receive sees another instance's send at once", async () => {
  const waiting = receive(open(), 20);
  await open().send([{ queue: 'poll', body: 'a' }]);
  expect(await waiting).toEqual(['a']);
});

test('the folder and the file are private', () => {
  open();
  expect(fs.statSync(stateDir).mode & 0o777).toBe(0o700);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
});

test('after the folder is deleted, everyone meets again in a new one', async () => {
  const [sender, receiver] = [open(), open()];
  await sender.send([{ queue: 'poll', body: 'lost' }]);
  fs.rmSync(stateDir, { recursive: true });
  await sender.send([{ queue: 'poll', body: 'kept' }]);
  expect(await receive(receiver)).toEqual(['kept']);
  expect(warnings).toEqual(Array(2).fill(expect.stringContaining(`${file} was deleted`)));
});

test('a newer format is refused and left untouched', () => {
  fs.mkdirSync(stateDir);
  const newer = new Database(file);
  newer.exec('CREATE TABLE future (a); PRAGMA user_version = 2');
  newer.close();
  const before = fs.readFileSync(file);
  expect(() => open()).toThrow(/version 2.*Upgrade machineq/);
  expect(fs.readFileSync(file).equals(before)).toBe(true);
  expect(fs.readdirSync(stateDir)).toEqual(['queues.db']);
});

test('a file that is upgraded while in use is refused from then on', async () => {
  const queues = open();
  const newer = new Database(file);
  newer.exec('PRAGMA user_version = 2');
  newer.close();
  await expect(queues.send([{ queue: 'poll', body: 'a' }])).rejects.toThrow(/version 2/);
});

test.each([
  ['header', 0],
  ['tables', 4096],
])('a file with damaged %s is moved aside and replaced', async (_, offset) => {
  await startChild('send', 'a', 5).ended;
  const checkpoint = new Database(file);
  checkpoint.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  checkpoint.close();
  const damaged = fs.readFileSync(file).fill('x', offset);
  fs.writeFileSync(file, damaged);

  const queues = open();
  await queues.send([{ queue: 'poll', body: 'new' }]);
  expect(await receive(queues)).toEqual(['new']);
  expect(warnings).toEqual([expect.stringContaining('is corrupt')]);
  const aside = /moved it to (\S+)/.exec(warnings[0]!)![1]!;
  expect(fs.readFileSync(aside).equals(damaged)).toBe(true);
});

test('a folder that cannot be made is named in the error', () => {
  fs.writeFileSync(stateDir, 'a file is in the way');
  expect(() => open()).toThrow(`cannot use the queue in ${stateDir}`);
});

// Permissions do not bind root.
test.skipIf(process.getuid?.() === 0)('a read-only folder is named in the error', () => {
  fs.mkdirSync(stateDir, { mode: 0o500 });
  expect(() => open()).toThrow(`cannot use the queue in ${stateDir}: EACCES`);
});

test('create: false opens an existing queue, and never makes or replaces one', async () => {
  expect(() => open({ create: false })).toThrow(`${stateDir}: the folder holds no queue`);
  expect(fs.existsSync(stateDir)).toBe(false);

  fs.mkdirSync(stateDir);
  fs.writeFileSync(file, 'x'.repeat(5000));
  expect(() => open({ create: false })).toThrow(/not a database/);
  expect(fs.readdirSync(stateDir)).toEqual(['queues.db']);

  await open().send([{ queue: 'poll', body: 'a' }]);
  expect(await receive(open({ create: false }))).toEqual(['a']);
});

test.each(['running', 'stopped'])('delays keep their length if the clock is set back while it is %s', async (state) => {
  const host = hostClock(clock);
  let queues = open({ clock: host });
  await receive(queues);
  await queues.send([0, 10].map((delaySeconds) => ({ queue: 'poll', body: `${delaySeconds}`, delaySeconds })));
  host.jump(-900_000);
  if (state === 'stopped') queues = open({ clock: { ...host } });

  expect(await receive(queues)).toEqual(['0']);
  await clock.advance(9000);
  expect(await receive(queues)).toEqual([]);
  await clock.advance(1000);
  expect(await receive(queues)).toEqual(['10']);
});

test('a repeatable message is left out only while an equal one waits, whichever process takes it', async () => {
  const [ours, theirs] = [open(), open()];
  const repeat = (body: string) => ours.send([{ queue: 'create', body, repeatable: true }]);
  for (const body of ['a', 'a', 'b', 'a']) await repeat(body);
  await ours.send([{ queue: 'create', body: 'b' }]);
  expect(await ours.depth('create')).toMatchObject({ ready: 3 });

  await theirs.receive('create', { max: 10, waitSeconds: 0, visibilitySeconds: 60 });
  await repeat('a');
  expect(await ours.depth('create')).toMatchObject({ ready: 1, inFlight: 3 });
});
