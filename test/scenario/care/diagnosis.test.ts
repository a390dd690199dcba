import { gunzipSync } from 'node:zlib';
import selfsigned from 'selfsigned';
import { describe, expect, test } from 'vitest';
import { STEPS } from '../../../functions/all.ts';
import { readConsoleLog } from '../../../shared/operations/by-hand/logs.ts';
import { explain } from '../../../shared/operations/explain/explain.ts';
import { proposeFreeze } from '../../../shared/operations/freeze.ts';
import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import { NoAnswer } from '../../../shared/platform/transport.ts';
import { carryOut, operate } from '../../operations/support.ts';
import { ADAPTERS, failureIn } from '../../support/adapters.ts';
import { GUEST_SECRET, logShowing } from '../../support/console-logs.ts';
import { named } from '../../support/named.ts';
import { boots, type Loose, NOTHING, NS, World } from '../../support/world.ts';
import { applyOwned, consoleReads, says, tap } from './support.ts';

async function unjoined(world: World, log = logShowing('ignition-name')) {
  world.apply('a');
  await world.reach('a', 'Provisioned');
  world.cloud.admin.setConsoleLog(world.server('a').id, log);
  return world;
}

const everythingStored = (world: World) =>
  JSON.stringify([
    world.machine('a'),
    world.events('a'),
    world.cluster.list('leases'),
    world.letters(),
    world.history.entries(),
    world.logs,
  ]);

describe.each(ADAPTERS)('under $name', ({ open }) => {
  test('the finding reaches the Machine, its problem, its letter and the history, and the log itself none of them', async () => {
    const world = await unjoined(open());
    const reads = tap(world, consoleReads);
    await world.runFor({ minutes: 7, seconds: 50 });
    expect([reads, world.condition('a', 'Bootstrapped')]).toEqual([[], undefined]);
    await world.until('a letter comes', () => world.letters().length > 0, 1);

    const finding = { code: 'NodeNotJoined', message: expect.stringMatching(/cannot look up the name.*DNS servers/) };
    expect(reads).toHaveLength(1);
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: finding }]);
    expect(world.condition('a', 'Bootstrapped')).toMatchObject({ status: 'False', message: finding.message });
    expect(world.events('a')).toContainEqual(expect.objectContaining({ type: 'Warning', message: finding.message }));
    const explanation = await operate(world, (runtime) => explain(runtime, STEPS, 'a'));
    expect(explanation).toMatchObject({
      waiting: { ...finding, code: 'Joining', advice: expect.stringContaining('machineq logs') },
      problems: [finding],
      diagnosis: { fault: 'ignition-name' },
    });
    expect(world.history.entries().filter(({ machine }) => machine)).toContainEqual(expect.objectContaining(finding));

    const log = await operate(world, (runtime) => readConsoleLog(runtime, 'a'));
    expect(log).toMatchObject({
      lines: expect.arrayContaining([`token: ${GUEST_SECRET}`]),
      finding: { fault: 'ignition-name' },
    });
    expect(everythingStored(world)).not.toMatch(/guest-secret|api-int/);

    world.join('a');
    await world.until('the condition goes', () => !world.condition('a', 'Bootstrapped'));
  });

  test('a Machine that is deleted before then leaves its finding behind', async () => {
    const world = await unjoined(open(), logShowing('join-token'));
    world.delete('a');
    await world.gone('a', 1);
    const finding = { code: 'NodeNotJoined', message: expect.stringContaining('join token was refused') };
    expect(world.letters()).toMatchObject([{ machine: { name: 'a' }, step: 'delete', cause: finding }]);
    await world.runFor({ seconds: 5 });
    expect(await operate(world, (runtime) => explain(runtime, STEPS, 'a'))).toMatchObject({
      gone: { lastTrouble: finding },
    });
  });
});

test('no console is read for a Machine that joins, and one that is scaled away early is no trouble', async () => {
  const world = await World.running(['joined']);
  const reads = tap(world, consoleReads);
  await world.runFor({ minutes: 10 });
  world.delete('joined');
  await world.gone('joined');
  expect(reads).toEqual([]);
  await unjoined(world, 'login:');
  world.delete('a');
  await world.gone('a');
  expect([reads.length, world.letters(), everythingStored(world).includes('NodeNotJoined')]).toEqual([1, [], false]);
});

test('it looks again as the wait doubles, follows the cause, and then rests', async () => {
  const world = await unjoined(new World());
  const reads = tap(world, consoleReads);
  await says(world, 'a', 'Bootstrapped', 'look up the name');
  world.cloud.admin.setConsoleLog(world.server('a').id, logShowing('ignition-certificate'));
  await says(world, 'a', 'Bootstrapped', 'accept the certificate');
  await world.runFor({ minutes: 140 });
  expect(reads).toHaveLength(4);
});

test('a freeze does not hold the reading back, and a join deadline waits for it', async () => {
  const world = await unjoined(new World({ policy: { joinDeadlineMs: 2 * MINUTE } }));
  await carryOut(world, (runtime) => proposeFreeze(runtime, { for: 5 * MINUTE }));
  await says(world, 'a', 'Bootstrapped', 'look up the name', 3);
  await world.reach('a', 'Failed');
  expect(failureIn(world, 'a')).toMatch(/No Node joined.*look up the name/);
});

test('a few servers speak for their set, also when it is deleted', async () => {
  const world = new World({ policy: { stuckAfterMs: 2 * MINUTE } });
  const names = named('w', 24);
  for (const name of names) applyOwned(world, name);
  for (const name of names) await world.reach(name, 'Provisioned');
  for (const name of names) world.cloud.admin.setConsoleLog(world.server(name).id, logShowing('metadata'));
  const reads = tap(world, consoleReads);
  for (const name of names.slice(12)) world.delete(name);
  for (const name of names.slice(0, 12)) await says(world, name, 'Bootstrapped', 'no metadata service');
  await world.runFor({ minutes: 1 });
  expect(reads).toHaveLength(3);
  expect(world.condition(names[0]!, 'Bootstrapped').message).toMatch(/This was read from w-\d+, of the same set/);
  const { problems } = await operate(world, (runtime) => explain(runtime, STEPS, names[0]!));
  expect(problems).toMatchObject([{ count: 12, message: expect.stringContaining('no metadata service') }]);
});

test('consoles that never answer cost a deletion seconds, and are not taken for an outage', async () => {
  const world = new World({ policy: { stuckAfterMs: MINUTE } });
  const names = named('w', 8);
  const send = world.network.send.bind(world.network);
  world.network.send = async (request) => {
    if (!consoleReads(request)) return send(request);
    await world.clock.sleep(request.timeoutMs);
    throw new NoAnswer('no answer in time', true);
  };
  for (const name of names) world.apply(name);
  for (const name of names) await says(world, name, 'Bootstrapped', 'cannot be read');
  const began = world.clock.now();
  for (const name of names) world.delete(name);
  for (const name of names) await world.gone(name);
  expect(world.clock.now() - began).toBeLessThan(20 * SECOND);
  expect([world.counts(), world.logs.filter(({ code }) => code === 'CloudUnavailable')]).toEqual([NOTHING, []]);
});

describe('a certificate request', () => {
  async function request(world: World, node: string, conditions: object[] = []) {
    // A certificate carries its subject just as a request does. The lab has a real one.
    const { cert } = await selfsigned.generate([{ name: 'commonName', value: `system:node:${node}` }], {
      keyType: 'ec',
    });
    const spec = { signerName: 'kubernetes.io/kube-apiserver-client-kubelet', request: btoa(cert) };
    const name = `csr-${world.cluster.list('certificatesigningrequests').length}`;
    world.cluster.create({
      apiVersion: 'certificates.k8s.io/v1',
      kind: 'CertificateSigningRequest',
      metadata: { name },
      spec,
    });
    world.cluster.patch('certificatesigningrequests', undefined, name, { status: { conditions } }, 'status');
  }

  test.each([
    ['a', [], 'waits for approval'],
    ['a.novalocal', [], 'waits for approval'],
    ['ab', [], 'nothing recognisable'],
    ['a', [{ type: 'Approved', status: 'True' }], 'nothing recognisable'],
  ])('for Node %s with the conditions %j: %s', async (node, conditions, words) => {
    const world = await unjoined(new World({ policy: { stuckAfterMs: MINUTE } }), 'login:');
    await request(world, node, conditions);
    await says(world, 'a', 'Bootstrapped', words, 2);
  });

  test('that may not be listed leaves the console to speak', async () => {
    const world = await unjoined(new World({ policy: { stuckAfterMs: MINUTE } }));
    world.cluster.deny({ resource: 'certificatesigningrequests' });
    await says(world, 'a', 'Bootstrapped', 'look up the name', 2);
  });
});

test('explain and the letter say who stopped or deleted a server', async () => {
  const world = await World.running(['a', 'b']);
  const halted = async (name: string) => (await operate(world, (runtime) => explain(runtime, STEPS, name))).halted;
  expect(await halted('a')).toBeUndefined();
  world.cloud.admin.stopServer(world.server('a').id, 'nova');
  expect(await halted('a')).toMatchObject({
    action: 'stop',
    user: undefined,
    message: expect.stringMatching(/^Nova itself stopped it at 2026-/),
  });
  world.setNodeReady('b', 'Unknown');
  world.cloud.admin.deleteServer(world.server('b').id);
  await world.until('a letter comes', () => world.letters().length > 0);
  const { message, user }: Loose = await halted('b');
  expect(message).toMatch(new RegExp(`^User ${user} deleted it at 2026-`));
  expect(world.letters()).toMatchObject([{ cause: { code: 'ServerLost', message: expect.stringContaining(message) } }]);
});

test.each(ADAPTERS)(
  'under $name, user data that is too long for Nova boots compressed',
  async ({ open, openShift }) => {
    const world = open();
    const text = `#cloud-config\n${'# a long comment\n'.repeat(5000)}`;
    const [secret, key] = openShift ? ['worker-user-data', 'userData'] : ['worker-bootstrap', 'value'];
    world.cluster.patch('secrets', NS, secret, { data: { [key]: btoa(text) } });
    const sent = tap(world, boots);
    await unjoined(world);
    expect(gunzipSync(Buffer.from(JSON.parse(sent[0]!.body!).server.user_data, 'base64')).toString()).toBe(text);
  },
);
