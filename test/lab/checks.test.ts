import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { COMMAND } from './support/controller.ts';
import { NOTHING, UNLIMITED } from './support/lab-cloud.ts';
import { kubeconfigPath } from './support/lab.ts';
import { siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const test = siteTest(useProject('checks'), { direct: true });
const SPEC = { trunk: true, additionalBlockDevices: [{ name: 'data', sizeGiB: 1, storage: { type: 'Volume' } }] };

function machineq(site: Site, args: string[], kubeconfig = site.kubeconfig) {
  const all = [COMMAND, ...args, '--json', '--kubeconfig', kubeconfig, '--namespace', site.namespace];
  return new Promise<Json>((resolve) =>
    execFile(process.execPath, all, { env: { HOME: site.dir } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stderr, ...JSON.parse(stdout || '{}') }),
    ),
  );
}

test('doctor passes for the printed ServiceAccount, and names what another lacks', async ({ site }) => {
  await site.apply('worker', SPEC);
  const failures = ({ checks }: Json) => checks.filter(({ status }: Json) => status === 'failed');
  const own = await machineq(site, ['doctor']);
  expect([failures(own), own.code]).toEqual([[], 0]);
  expect(JSON.stringify(own)).toMatch(/microversions 2\.1 to 2\.\d\d.*Cinder answers/);

  const as = (name: string) => machineq(site, ['doctor', '--as', `${site.namespace}:${name}`], kubeconfigPath);
  expect(failures(await as('machineq'))).toEqual([]);
  const stranger = await as('default');
  expect(stranger.code).toBe(1);
  expect(JSON.stringify(failures(stranger))).toContain('cannot patch machines.machine.openshift.io/status');
});

test('validate --cloud reads real quotas, and orphans --delete clears only what was abandoned', async ({ site }) => {
  const controller = await site.start();
  const [kept, lost] = await site.applyAll(['kept', 'lost'], SPEC);
  await Promise.all([kept!.reach('Provisioned'), lost!.reach('Provisioned')]);
  await controller.stop();

  const file = join(site.dir, 'more.yaml');
  const machines = [kept!.name, 'new'].map((name) =>
    sampleMachine(name, { ...SPEC, serverGroupName: 'g' }, site.namespace),
  );
  writeFileSync(file, machines.map((machine) => stringify(machine)).join('---\n'));
  await site.cloud.setQuotas({ instances: 2, trunk: 2, volumes: 3, gigabytes: 2 });
  const validation = await machineq(site, ['validate', '--cloud', file]);
  await site.cloud.setQuotas(UNLIMITED);
  expect(validation).toMatchObject({ code: 1, errors: 3, warnings: 0, problems: [] });
  expect(validation.projects[0].quotas.filter(({ limit }: Json) => limit !== undefined)).toMatchObject([
    { quota: 'instances', need: 1, used: 2, limit: 2, verdict: 'exceeded' },
    { quota: 'trunks', need: 1, used: 2, limit: 2, verdict: 'exceeded' },
    { quota: 'volumes', need: 1, used: 2, limit: 3, verdict: 'fits' },
    { quota: 'gigabytes', need: 1, used: 2, limit: 2, verdict: 'exceeded' },
  ]);

  await lost!.patch({ metadata: { finalizers: null } });
  await lost!.delete();
  const orphans = async (...flags: string[]) => {
    const { code, orphans = [] } = await machineq(site, ['orphans', '--delete', ...flags]);
    return [code, ...orphans.map(({ kind, state }: Json) => `${kind} ${state}`)];
  };
  const all = (state: string) => ['server', 'trunk', 'port', 'volume'].map((kind) => `${kind} ${state}`);
  expect(await orphans('--yes')).toEqual([1, ...all('kept')]);
  expect(await orphans('--grace', '1s', '--dry-run')).toEqual([1, ...all('deletable')]);
  expect(await orphans('--grace', '1s')).toEqual([2]);
  expect(await orphans('--grace', '1s', '--yes')).toEqual([0, ...all('deleted')]);
  expect(await site.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1, trunks: 1, volumes: 1 });
  expect((await kept!.server()).status).toBe('ACTIVE');
  await controller.start();
});
