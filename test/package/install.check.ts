import { execFile, execFileSync, spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { kubeconfigFor } from '../../cli/demo/stage.ts';
import { loadAssets } from '../../cli/ui/assets.ts';
import { packageRoot, packageVersion } from '../../shared/platform/package-root.ts';
import { readAssembly, resolve as evaluate, resourcesOf } from '../infra/synth.ts';

const EXPORTS = [
  'EmbeddedQueues',
  'HttpTransport',
  'createHandler',
  'createRuntime',
  'deleteHandler',
  'forwardHandler',
  'loadKubeconfig',
  'pollHandler',
  'retryHandler',
  'runAll',
  'systemClock',
  'systemRandom',
];
const VERDICT = 'All 7 promises were kept.';
const QUIETLY = ['--no-audit', '--no-fund', '--prefer-offline'];

const folder = mkdtempSync(join(tmpdir(), 'machineq-package-'));
const source = join(folder, 'source');
// `npm run` puts this checkout's tools on the PATH, where they would hide a missing dependency.
const PATH = process.env.PATH!.split(delimiter).filter((entry) => !entry.endsWith(join('node_modules', '.bin')));

function run(cwd: string, command: string, ...args: string[]) {
  const env = { ...process.env, PATH: PATH.join(delimiter) };
  return new Promise<string>((resolve, reject) =>
    execFile(command, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    ),
  );
}

async function projectWith(name: string, ...installArgs: string[]) {
  const project = join(folder, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), JSON.stringify({ name, private: true, type: 'module' }));
  await run(project, 'npm', 'install', ...QUIETLY, ...installArgs);
  return project;
}

/** The pages need no cluster, so the kubeconfig names a closed port. */
async function expectConsole(project: string, machineq: string) {
  const kubeconfig = join(project, 'kubeconfig');
  writeFileSync(kubeconfig, kubeconfigFor('http://127.0.0.1:1'));
  const ui = spawn(machineq, ['ui', '--port', '0', '--kubeconfig', kubeconfig], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    const { value: url } = await createInterface(ui.stdout)[Symbol.asyncIterator]().next();
    const served = async (path: string) => (await fetch(new URL(path, url))).text();
    const assets = await loadAssets();
    expect(await served('/letters')).toBe(assets['/index.html'].body);
    expect(await served('/app.css')).toBe(assets['/app.css'].body);
    const script = await served('/app.js');
    expect(script).toContain('No dead letters');
    for (const name of ['preact', 'preact-iso', 'marked']) expect(script).toContain(`/*! ${name}\n`);
  } finally {
    ui.kill();
  }
}

async function expectWorkingInstall(project: string, ...demoFlags: string[]) {
  const machineq = join(project, 'node_modules/.bin/machineq');
  expect(await run(project, machineq, '--version')).toBe(`${packageVersion()}\n`);
  expect(await run(project, machineq, 'demo', ...demoFlags)).toContain(VERDICT);
  await expectConsole(project, machineq);

  cpSync(join(import.meta.dirname, 'consumer.ts'), join(project, 'consumer.ts'));
  const tsc = join(packageRoot(), 'node_modules/.bin/tsc');
  await run(project, tsc, '--strict', '--module', 'nodenext', '--types', 'node', 'consumer.ts');
  expect(JSON.parse(await run(project, 'node', 'consumer.js'))).toEqual(EXPORTS);
}

// A repository of the files as they are now, committed or not, so that nothing is built in the checkout.
beforeAll(async () => {
  const listed = await run(packageRoot(), 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of listed.split('\0').filter((name) => name && existsSync(join(packageRoot(), name)))) {
    cpSync(join(packageRoot(), file), join(source, file));
  }
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgSign=false'];
  await run(source, 'git', 'init');
  await run(source, 'git', 'add', '.');
  await run(source, 'git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '--no-verify', '-m', 'Copy');
  await run(source, 'npm', 'ci', '--ignore-scripts', ...QUIETLY);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test('the lock file names no registry', () => {
  expect(readFileSync(join(source, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test.concurrent('npm start runs in a fresh clone, though no install script has run', async () => {
  expect(await run(source, 'npm', 'start')).toContain(VERDICT);
});

test.concurrent('the tarball holds the build and the chart alone, and works with no install script', async () => {
  mkdirSync(join(source, 'dist'), { recursive: true });
  writeFileSync(join(source, 'dist/stale.js'), '');
  await run(source, 'npm', 'pack', '--pack-destination', folder);
  const tarball = join(folder, `machineq-${packageVersion()}.tgz`);
  const files = (await run(folder, 'tar', '-tzf', tarball)).trimEnd().split('\n');
  const forClusters = await run(source, 'git', 'ls-files', 'infra/helm', 'infra/prometheus-rules.yaml');
  expect(files.filter((file) => !/^package\/(dist\/|docs\/|package\.json$|README\.md$)/.test(file)).sort()).toEqual(
    forClusters
      .trimEnd()
      .split('\n')
      .map((file) => `package/${file}`),
  );
  expect(files).not.toContain('package/dist/stale.js');

  await expectWorkingInstall(await projectWith('from-tarball', '--ignore-scripts', tarball), '--aws');
});

test.concurrent('an install from a git URL builds itself, and works', async () => {
  await expectWorkingInstall(await projectWith('from-git', `git+${pathToFileURL(source)}`));
});

// Uses the tarball that was packed above.
test('the construct synthesizes from the tarball, and its handlers load with nothing installed', async () => {
  const tarball = join(folder, `machineq-${packageVersion()}.tgz`);
  expect(existsSync(join(folder, 'from-tarball/node_modules/aws-cdk-lib'))).toBe(false);
  const { peerDependencies } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
  const peers = Object.entries(peerDependencies).map(([name, range]) => `${name}@${range}`);
  const project = await projectWith('with-cdk', '--ignore-scripts', tarball, ...peers);
  cpSync(join(import.meta.dirname, 'cdk-consumer.ts'), join(project, 'app.ts'));
  const tsc = join(packageRoot(), 'node_modules/.bin/tsc');
  await run(project, tsc, '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node', 'app.ts');
  await run(project, 'node', 'app.js', join(folder, 'assembly'));

  const { template, assetDir } = readAssembly(join(folder, 'assembly'), 'ops');
  const functions = resourcesOf(template, 'AWS::Lambda::Function').map(({ Properties }) => Properties);
  const { Code, Environment } = functions[0];
  const env = evaluate(Environment.Variables, (name) => {
    if (template.Resources[name]?.Type.startsWith('AWS::DynamoDB::')) return 'history';
    return name.startsWith('AWS::') ? 'us-east-1' : 'https://sqs.test';
  });
  const list = "console.log(JSON.stringify(Object.keys(await import('./index.mjs'))))";
  const exported = execFileSync(process.execPath, ['--no-warnings', '--input-type=module', '-e', list], {
    cwd: assetDir(Code.S3Key),
    env: { ...env, AWS_EC2_METADATA_DISABLED: 'true' },
  });
  expect(functions.map(({ Handler }) => Handler.replace('index.', '')).sort()).toEqual(JSON.parse(String(exported)));
});
