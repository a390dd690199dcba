import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packageRoot } from '../../shared/platform/package-root.ts';
import { ELABORATE, newApp, PLAIN, readAssembly, removeAssemblies, resourcesOf } from '../infra/synth.ts';
import { cfnLint, type Moto, startMoto } from './support/moto.ts';

const EXCEPTIONS = {
  W3005: 'CDK makes each function depend on its role, which its Role property already implies.',
};
const lint = (file: string) => cfnLint('--ignore-checks', ...Object.keys(EXCEPTIONS), '--template', file);

// The CLI asks who it is before it synthesizes, so it is given a pretend AWS to ask.
let moto: Moto;
beforeAll(async () => void (moto = await startMoto()));
afterAll(async () => {
  removeAssemblies();
  await moto.stop();
});

function cdkSynth(context: Record<string, string>) {
  const { outdir } = newApp();
  const settings = Object.entries(context).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  const args = ['synth', '--quiet', '--strict', '--no-notices', '--no-lookups', '--output', outdir, ...settings];
  const env = {
    ...process.env,
    ...moto.env,
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
    CDK_HOME: outdir,
  };
  const cwd = packageRoot();
  const { status, stderr } = spawnSync(join(cwd, 'node_modules/.bin/cdk'), args, { cwd, env, encoding: 'utf8' });
  return { status, stderr, outdir };
}

test.each([
  ['machineq', PLAIN],
  ['machineq-eks', ELABORATE],
])('cdk synth makes %s without a warning, and cfn-lint passes it', async (stackName, context) => {
  const { status, stderr, outdir } = cdkSynth(context);
  expect(status, stderr).toBe(0);
  const { template, templateFile } = readAssembly(outdir, stackName);
  const linted = await lint(templateFile);
  expect(linted.status, linted.output).toBe(0);

  resourcesOf(template, 'AWS::Lambda::Function')[0].Properties.Timeout = 901;
  writeFileSync(templateFile, JSON.stringify(template));
  expect(await lint(templateFile)).toEqual({ status: 2, output: expect.stringContaining('901') });
});

test('cdk synth with no settings says which are missing', () => {
  const { status, stderr } = cdkSynth({});
  expect(status).toBe(1);
  expect(stderr).toContain('give exactly one of kubeconfigSecret and eks');
  expect(stderr).not.toMatch(/^\s+at /m);
});
