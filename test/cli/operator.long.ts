import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openStage } from '../../cli/demo/stage.ts';
import * as opener from '../../cli/open-runtime.ts';
import { runProgram } from '../../cli/program.ts';
import { HOUR } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { machineq as child, scratch } from './child.ts';

async function setUp() {
  // The demo calls a Machine stuck after seconds, which on a slow host would add a letter.
  const { openRuntime } = opener;
  vi.spyOn(opener, 'openRuntime').mockImplementationOnce((options, log) =>
    openRuntime({ ...options, stuckAfter: HOUR, buildDeadline: 0 }, log),
  );
  const stage = await openStage(scratch(), silentLog);
  onTestFinished(() => stage.close());
  const flags = ['--kubeconfig', stage.kubeconfig, '--state-dir', stage.stateDir];
  /** In this process, which has no terminal. Later flags win. */
  const machineq = async (line: string, ...later: string[]) => {
    const output = { stdout: '', stderr: '' };
    const spies = (['stdout', 'stderr'] as const).map((name) =>
      vi.spyOn(process[name], 'write').mockImplementation((text) => Boolean((output[name] += text))),
    );
    try {
      return { code: await runProgram(['node', 'machineq', ...line.split(' '), ...flags, ...later]), ...output };
    } finally {
      process.exitCode = undefined;
      for (const spy of spies) spy.mockRestore();
    }
  };
  const json = async (line: string) => JSON.parse((await machineq(`${line} --json`)).stdout);
  const reach = (phase: string) => expect.poll(async () => (await json('status')).phases[phase]).toBe(1);
  return { stage, flags, machineq, json, reach };
}

test("list, show and redrive mend a Machine, and the cloud's words stay text", async () => {
  const { stage, machineq, json, reach } = await setUp();
  stage.cloud.faults.failNextBuilds('No valid host \x1b[2J\u009b2J was found.');
  stage.fleet.add('worker-1');
  await expect.poll(() => stage.letters()).toHaveLength(1);

  const list = await machineq('dlq list');
  expect(list).toMatchObject({
    code: 1,
    stderr: '',
    stdout: expect.stringMatching(/failed +worker-1 +create +NoCapacity +\d+[sm] +yes/),
  });
  const problem = /machineq dlq show (\w+) --kubeconfig/.exec(list.stdout)![1];
  const show = await machineq(`dlq show ${problem}`);
  expect(show.stdout).toMatch(/No valid host[^]*Request +req-[^]*machineq runbook NoCapacity[^]*dlq redrive/);
  const explained = await machineq('explain worker-1');
  expect(explained).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Why it failed\s+Cause +NoCapacity: Nova has no room[^]*valid\s+host/),
  });
  for (const { stdout } of [
    list,
    show,
    explained,
    await machineq('status'),
    await machineq('explain worker-1 --json'),
  ]) {
    expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  }

  expect(await machineq(`dlq redrive ${problem}`)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('Pass --yes'),
  });
  for (const line of ['dlq redrive --all', 'dlq discard --all', 'freeze', 'release --uninstall']) {
    expect(await json(`${line} --dry-run --yes`)).toMatchObject({ dryRun: true });
  }
  expect(await json('status')).toMatchObject({ phases: { Failed: 1 }, namespaces: [{ freezes: [], standingBy: [] }] });
  expect((await json('dlq list')).letters).toMatchObject([{ copies: 1 }]);

  expect(await machineq(`dlq redrive ${problem} --yes`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Reopened (1): worker-1'),
  });
  await reach('Running');
  expect(await machineq('dlq list')).toEqual({ code: 0, stdout: 'No dead letters.\n', stderr: '' });
  expect((await machineq('status')).code).toBe(0);
});

test('a wrong folder, name or cluster gives one line, and freezing needs no queue', async () => {
  const { stage, machineq, reach } = await setUp();
  stage.fleet.add('worker-1');
  await reach('Running');
  const absent = join(stage.folder, 'absent');
  const oneLine = (code: number, words: string) => ({
    code,
    stdout: '',
    stderr: expect.stringMatching(`^machineq: .*${words}.*\n$`),
  });
  expect(await machineq('dlq list', '--state-dir', absent)).toEqual(oneLine(2, 'Pass the --state-dir'));
  expect(await machineq('dlq discard')).toEqual(oneLine(2, '--all'));
  expect(await machineq('explain worker-2')).toEqual(oneLine(2, 'Did you mean "worker-1"'));
  expect(await machineq('explain ../worker-1')).toEqual(oneLine(2, "no Machine's NAME"));
  expect(await machineq('release other/worker-1 worker-1 --yes')).toEqual(oneLine(2, 'several namespaces'));
  expect(await machineq('release -A --yes')).toEqual(oneLine(2, 'one whole namespace'));

  expect(await machineq('freeze --yes', '--state-dir', absent)).toMatchObject({ code: 0, stderr: '' });
  expect(await machineq('status', '--state-dir', absent)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Frozen: [^]*queues cannot be read/),
  });
  expect(await machineq('unfreeze --yes', '--state-dir', absent)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Unfrozen'),
  });
  expect(existsSync(absent)).toBe(false);

  stage.wires.cluster.inject({
    when: () => true,
    fault: { kind: 'answer', response: { status: 503, headers: {}, body: '' } },
  });
  for (const line of ['status', 'explain worker-1', 'dlq list', 'freeze --yes', 'release --yes']) {
    expect(await machineq(line)).toEqual(oneLine(3, 'HTTP 503'));
  }
});

test('status --watch --json prints a line for each change, until Ctrl-C', async () => {
  const { stage, flags } = await setUp();
  await expect.poll(() => existsSync(stage.stateDir)).toBe(true);
  const watching = child(['status', '--watch', '--json', '--interval', '1s', ...flags]);
  await watching.printed('"machines":0');
  stage.fleet.add('worker-1');
  await watching.printed('"Running":1');
  const { code, stdout, stderr } = await watching.stop('SIGINT');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const counts = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).machines);
  expect([counts[0], counts.at(-1)]).toEqual([0, 1]);
});
