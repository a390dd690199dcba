import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CheckFailed, Checks } from '../../cli/demo/checks.ts';
import { runDemo } from '../../cli/demo/demo.ts';
import { handOver } from '../../cli/demo/keep.ts';
import { SCALE_UP } from '../../cli/demo/script.ts';
import { openStage } from '../../cli/demo/stage.ts';
import { loadKubeconfig } from '../../shared/kubernetes/kubeconfig.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { readYaml } from '../../shared/text/yaml.ts';
import { demoFolders, machineq, scratch } from './child.ts';

test('Ctrl-C ends the demo without a verdict, and cleans up', async () => {
  const TMPDIR = scratch();
  const child = machineq(['demo'], { TMPDIR });
  await child.printed('Scale up');
  expect(demoFolders(TMPDIR)).toHaveLength(1);

  const { code, stdout, stderr } = await child.stop('SIGINT');
  expect({ code, stderr }).toEqual({ code: 130, stderr: '' });
  expect(stdout).toContain('Stopped before the end.');
  expect(demoFolders(TMPDIR)).toEqual([]);
});

test('a claim that is not true ends the demo with exit code 1', async () => {
  let printed = '';
  vi.stubEnv('TMPDIR', scratch());
  vi.spyOn(process.stdout, 'write').mockImplementation((text) => Boolean((printed += String(text))));
  vi.spyOn(SCALE_UP, 'play').mockImplementation(async ({ fleet }, check) => check.now('it runs', fleet.phase('none')));
  onTestFinished(() => void vi.restoreAllMocks().unstubAllEnvs());

  expect(await runDemo({})).toBe(1);
  expect(printed).toContain('FAILED: It is not true that it runs.');
  expect(printed).not.toContain('kept');
});

test('a check fails when its claim never comes true, or stops being true', async () => {
  const check = new Checks(new AbortController().signal, 0);
  let looks = 0;
  await expect(check.soon('it comes', () => false)).rejects.toThrow(CheckFailed);
  await expect(check.stays('it lasts', () => ++looks < 3)).rejects.toThrow(CheckFailed);
});

test("--keep's commands name files that lead to the stage, quoted for a shell", async () => {
  const folder = join(scratch(), "it's here");
  mkdirSync(folder);
  const stage = await openStage(folder, silentLog);
  onTestFinished(() => stage.close());

  const lines = handOver({ width: 40, colour: false }, stage, 'controller.log');
  expect(lines).toContain(`  export KUBECONFIG='${stage.kubeconfig.replace("'", "'\\''")}'`);
  const { server, namespace } = loadKubeconfig(stage.kubeconfig);
  expect(server).toBe(stage.wires.cluster.origin);
  const [sample] = readYaml(readFileSync(join(folder, 'machine.yaml'), 'utf8'));
  expect(sample!.value).toMatchObject({ kind: 'Machine', metadata: { namespace } });
});

test("any change to the stranger's resources is noticed", async () => {
  const stage = await openStage(scratch(), silentLog);
  onTestFinished(() => stage.close());
  stage.stranger.takeNamesOf('worker-6');
  expect(stage.stranger.isUntouched()).toBe(true);
  stage.cloud.admin.editServer(stage.cloud.inventory().servers[0]!.id, { tags: ['taken'] });
  expect(stage.stranger.isUntouched()).toBe(false);
});
