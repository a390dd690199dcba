import { describe, expect, test } from 'vitest';
import { proposePower } from '../../shared/operations/by-hand/power.ts';
import { proposeReplace } from '../../shared/operations/by-hand/replace.ts';
import type { HandReport } from '../../shared/operations/by-hand/targets.ts';
import { fleetStatus } from '../../shared/operations/fleet-status.ts';
import { proposeFreeze } from '../../shared/operations/freeze.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import { NoAnswer } from '../../shared/platform/transport.ts';
import { applyOwned, joinAll, putInError, reboots, runningOwned, says, stop, tap } from '../scenario/care/support.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { named } from '../support/named.ts';
import { NS, World } from '../support/world.ts';
import { ALICE, carryOut, operate } from './support.ts';

const fates = ({ results }: HandReport) =>
  results.map(({ machine, outcome }) => `${machine.slice(NS.length + 1)} ${outcome}`);
const actions = (world: World) =>
  world.history
    .entries()
    .flatMap(({ kind, code, machine, user, reason }) =>
      kind === 'action' && machine ? `${code} ${machine.name} ${user} ${reason}` : [],
    )
    .sort();
const left = (world: World, names: string[]) => names.filter((name) => world.machine(name)).length;

/** Starts a replacement, which goes on beside the test. */
async function replacing(world: World, typed: string[], choices = {}) {
  const proposal = await operate(world, (runtime) => proposeReplace(runtime, typed, choices));
  const run = { preview: proposal.report, report: undefined as HandReport | undefined };
  void proposal.carryOut!(ALICE).then((report) => (run.report = report));
  await world.runFor({ minutes: 1 });
  return run;
}

// The other two differ from the last in nothing that these commands touch.
describe.each([ADAPTERS[0]!, ADAPTERS[3]!])('under $name', ({ open }) => {
  test("a problem's servers are started, after a preview that changes nothing and names who stopped them", async () => {
    const world = await runningOwned(open({ policy: { stuckAfterMs: MINUTE } }), ['a', 'b', 'c']);
    for (const name of ['a', 'b']) stop(world, name, 'person');
    await world.until('there is a problem', () => world.letters().length > 0);
    const [{ id: problem }] = (await operate(world, fleetStatus)).problems as [{ id: string }];
    const { report } = await operate(world, (runtime) => proposePower(runtime, 'start', ['c'], { problem }));
    expect(fates(report)).toEqual(['a started', 'b started', 'c unneeded']);
    expect(report.results[0]!.why).toMatch(/User \w+ stopped it at/);
    expect(world.server('a')).toMatchObject({ status: 'SHUTOFF', taskState: null });
    await carryOut(world, (runtime) => proposePower(runtime, 'start', [], { problem }));
    await world.until('both run', () => ['a', 'b'].every((name) => world.server(name).status === 'ACTIVE'));
    expect(actions(world)).toEqual(['start a alice INC-7', 'start b alice INC-7']);
  });

  test('a set is replaced a few at a time, each once a new Machine is Running', async () => {
    const names = named('old', 5);
    const world = await runningOwned(open(), names);
    const run = await replacing(world, [], { set: 'workers' });
    expect(run.preview.results.map(({ outcome }) => outcome).sort()).toEqual([
      'later',
      'later',
      'later',
      'replaced',
      'replaced',
    ]);
    for (const [index, remaining] of [3, 2, 1].entries()) {
      applyOwned(world, `new-${index}`);
      await world.runFor({ seconds: 40 });
      expect(left(world, names)).toBe(remaining);
      await joinAll(world, [`new-${index}`]);
    }
    await world.until('the old ones are gone', () => run.report && left(world, names) === 0);
    expect([fates(run.report!), actions(world)]).toEqual([
      names.map((name) => `${name} replaced`),
      names.map((name) => `replace ${name} alice INC-7`),
    ]);
    expect(left(world, ['new-0', 'new-1', 'new-2'])).toBe(3);
  });

  test('a control plane loses one Machine at a time, the broken one first, also to two operators', async () => {
    const world = await runningOwned(open(), ['m0', 'm1', 'm2'], 'control-plane');
    putInError(world, 'm2');
    await says(world, 'm2', 'InstanceHealthy', 'ERROR');
    const other = await replacing(world, ['m1'], { timeoutMs: 3 * MINUTE });
    const run = await replacing(world, ['m0', 'm2']);
    expect(fates(run.preview)).toEqual(['m0 later', 'm2 replaced']);
    await world.until('the other gives up', () => other.report);
    expect([fates(other.report!), left(world, ['m0', 'm1']), left(world, ['m2'])]).toEqual([['m1 refused'], 2, 0]);
    await runningOwned(world, ['m3'], 'control-plane');
    await world.gone('m0');
  });

  test('a Machine with no owner, and the only one of a control plane, are refused', async () => {
    const world = await runningOwned(open(), ['m0'], 'control-plane');
    world.apply('lone');
    await joinAll(world, ['lone']);
    const { report, carryOut } = await operate(world, (runtime) => proposeReplace(runtime, ['lone', 'm0']));
    expect([carryOut, ...report.results.map(({ why }) => why)]).toEqual([
      undefined,
      expect.stringContaining('no owner'),
      expect.stringContaining('etcd'),
    ]);
  });
});

test('two replacements that begin together take one control-plane Machine between them', async () => {
  const world = await runningOwned(new World(), ['m0', 'm1', 'm2'], 'control-plane');
  const proposals = [];
  for (const name of ['m0', 'm1']) proposals.push(await operate(world, (runtime) => proposeReplace(runtime, [name])));
  for (const { carryOut } of proposals) void carryOut!(ALICE);
  await world.runFor({ minutes: 3 });
  expect(left(world, ['m0', 'm1'])).toBe(1);
});

test.each([
  [
    'a new Machine that fails',
    'has failed',
    (world: World) => (applyOwned(world, 'new'), world.edit('new', { flavor: 'typo' })),
  ],
  ['a freeze', 'frozen', (world: World) => carryOut(world, (runtime) => proposeFreeze(runtime, {}))],
])('%s ends a replacement, and the history says so', async (_what, words, happen) => {
  const world = await runningOwned(new World(), ['a', 'b', 'c']);
  const run = await replacing(world, [], { set: 'MachineSet/workers' });
  await happen(world);
  await world.until('it ends', () => run.report, 1);
  expect(run.report!.results.filter(({ outcome }) => outcome === 'refused').map(({ why }) => why)).toEqual([
    expect.stringMatching(new RegExp(`${words}|fail`)),
    expect.any(String),
  ]);
  expect(left(world, ['a', 'b', 'c'])).toBe(2);
  expect(world.history.entries().filter(({ message }) => message.startsWith('It was not replaced'))).toHaveLength(2);
});

test('a reboot is soft unless it has to be hard, and takes one control-plane Machine', async () => {
  const world = await runningOwned(await runningOwned(new World(), ['a', 'b', 'c']), ['m0', 'm1'], 'control-plane');
  const sent = tap(world, reboots);
  putInError(world, 'b');
  stop(world, 'c', 'person');
  const reboot = (typed: string[], choices = {}) =>
    carryOut(world, (runtime) => proposePower(runtime, 'reboot', typed, choices));
  expect(fates(await reboot(['a', 'b', 'c', 'm0', 'm1']))).toEqual([
    'a rebooted',
    'b rebooted',
    'c refused',
    'm0 rebooted',
    'm1 refused',
  ]);
  const kinds = () =>
    sent
      .splice(0)
      .map(({ body }) => JSON.parse(body!).reboot.type)
      .sort();
  expect(kinds()).toEqual(['HARD', 'SOFT', 'SOFT']);
  await world.runFor({ minutes: 1 });
  expect([fates(await reboot(['a', 'm1'], { hard: true })), kinds()]).toEqual([['a rebooted', 'm1 refused'], ['HARD']]);
});

test.each([
  [true, 'rebooted'],
  [false, 'unknown'],
])('a reboot whose answer is lost is never sent again (arrived: %s)', async (arrives, outcome) => {
  const world = await World.running(['a']);
  const send = world.network.send.bind(world.network);
  let sends = 0;
  world.network.send = async (request) => {
    if (!reboots(request)) return send(request);
    if (++sends && arrives) await send(request);
    throw new NoAnswer('the connection broke', true);
  };
  const report = await carryOut(world, (runtime) => proposePower(runtime, 'reboot', ['a']));
  expect([fates(report), sends, actions(world)]).toEqual([[`a ${outcome}`], 1, ['reboot a alice INC-7']]);
});

test("a copy of a Machine gives no hold on the original's server, and naming nothing is an error", async () => {
  const world = await runningOwned(new World(), ['a']);
  const { apiVersion, kind, metadata, spec } = world.machine('a');
  world.cluster.create({ apiVersion, kind, spec, metadata: { name: 'copy', namespace: NS, labels: metadata.labels } });
  const reboot = (typed: string[], choices = {}) =>
    operate(world, (runtime) => proposePower(runtime, 'reboot', typed, choices));
  expect((await reboot(['copy'])).report.results).toMatchObject([
    { outcome: 'refused', why: expect.stringContaining("not this Machine's") },
  ]);
  await expect(reboot([])).rejects.toThrow('Name Machines');
  await expect(reboot([], { set: 'wrokers' })).rejects.toThrow('Did you mean');
  await expect(reboot([], { problem: '0000' })).rejects.toThrow('has a problem "0000"');
});
