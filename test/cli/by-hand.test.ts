import { expect, test } from 'vitest';
import { commandIn } from '../compatibility/command.ts';
import { queueFile } from '../compatibility/record/queue-file.ts';
import { runningOwned, stop } from '../scenario/care/support.ts';
import { logShowing } from '../support/console-logs.ts';
import { World } from '../support/world.ts';

test('logs prints only the log, and start, reboot and replace do nothing unconfirmed', async () => {
  const world = await runningOwned(new World(), ['a', 'b']);
  const run = commandIn(world, await queueFile([]));
  world.cloud.admin.setConsoleLog(world.server('a').id, logShowing('metadata'));
  stop(world, 'b', 'nova');
  expect(await run('logs', 'a')).toMatchObject({
    code: 0,
    stdout: logShowing('metadata'),
    stderr: expect.stringContaining('no metadata'),
  });
  expect(await run('logs', 'c')).toMatchObject({ code: 2, stdout: '' });
  expect((await run('explain', 'b')).stdout).toMatch(/Server +Nova itself stopped it at/);

  expect(await run('start', '--set', 'workers', '--dry-run')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Would skip: a.*Would start: b/s),
  });
  expect(await run('reboot', 'b', '--dry-run')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Start it instead'),
  });
  expect(await run('replace', 'a')).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  expect(await run('replace', '--yes')).toMatchObject({ code: 2, stderr: expect.stringContaining('Name Machines') });
  expect([world.server('b').taskState, world.machine('a').metadata.deletionTimestamp]).toEqual([null, undefined]);
  const done = await run('replace', 'b', '--yes', '--json');
  expect(JSON.parse(done.stdout)).toMatchObject({ dryRun: false, results: [{ outcome: 'replaced' }] });
  await world.gone('b');
});
