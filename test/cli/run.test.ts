import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { openRuntime } from '../../cli/open-runtime.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { entry } from '../contract/history.ts';
import { machineq, scratch } from './child.ts';

const TOKEN = 'token-that-must-not-be-shown';

function fileOf(content: string | object) {
  const path = join(scratch(), 'kubeconfig');
  writeFileSync(path, typeof content === 'string' ? content : stringify(content));
  return path;
}

function kubeconfigOf(server: string, token = TOKEN) {
  return {
    clusters: [{ name: 'simulated', cluster: { server } }],
    users: [{ name: 'operator', user: { token } }],
    contexts: ['team-a', 'team-b'].map((name) => ({
      name,
      context: { cluster: 'simulated', user: 'operator', namespace: name },
    })),
    'current-context': 'team-a',
  };
}

/** A cluster and a cloud on loopback, with one Machine in each of two namespaces. */
async function simulate() {
  const platform = { clock: systemClock, random: systemRandom };
  const cluster = new SimulatedCluster({ ...platform, token: TOKEN });
  const cloud = new SimulatedCloud({ ...platform, origin: '' });
  const [clusterWire, cloudWire] = [await serveOnLoopback(cluster), await serveOnLoopback(cloud)];
  onTestFinished(async () => void (await Promise.all([clusterWire.close(), cloudWire.close()])));
  cloud.origin = cloudWire.origin;
  for (const namespace of ['team-a', 'team-b']) {
    for (const secret of sampleSecrets(cloud.cloudsYaml(), namespace)) cluster.create(secret);
    cluster.create(sampleMachine(`of-${namespace}`, {}, namespace));
  }
  const config = kubeconfigOf(clusterWire.origin);
  const servers = () => cloud.history().map(({ name }) => name);
  const booted = (...names: string[]) => expect.poll(() => servers().sort()).toEqual(names);
  return { cluster, clusterWire, cloudWire, config, kubeconfig: fileOf(config), servers, booted };
}

function logOf(stdout: string) {
  return stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

async function expectRefusal(args: string[], code: number, words: string) {
  const ended = await machineq(['run', ...args]).ended;
  expect(ended).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^machineq: .+\n$/) });
  expect(ended.stderr).toContain(words);
  expect(ended.stderr).not.toContain(TOKEN);
}

test('--help lists the flags', async () => {
  const { code, stdout } = await machineq(['run', '--help']).ended;
  expect(code).toBe(0);
  for (const flag of ['--kubeconfig', '--namespace', '-A', '--state-dir']) expect(stdout).toContain(flag);
});

describe('what stops the start is told in one line', () => {
  test('a kubeconfig that is not there', async () => {
    const path = join(scratch(), 'absent');
    await expectRefusal(['--kubeconfig', path], 2, `${path} does not exist`);
  });

  test('no kubeconfig anywhere', () => expectRefusal([], 2, 'Pass --kubeconfig FILE'));

  test('a malformed kubeconfig, whose token stays secret', async () => {
    const path = fileOf(`users:\n- user: {token: ${TOKEN}\n  name: [`);
    await expectRefusal(['--kubeconfig', path], 2, `Cannot read the kubeconfig ${path}`);
  });

  test('a kubeconfig without a current context', async () => {
    const { config } = await simulate();
    await expectRefusal(['--kubeconfig', fileOf({ ...config, 'current-context': undefined })], 2, 'no current context');
  });

  test('a cluster that is down', async () => {
    const { kubeconfig, clusterWire } = await simulate();
    clusterWire.inject({ when: () => true, fault: { kind: 'refuse' } });
    await expectRefusal(['--kubeconfig', kubeconfig], 3, `Cannot reach the cluster at ${clusterWire.origin}`);
  });

  test('a cluster without the Machine CRD', async () => {
    const { kubeconfig, cluster } = await simulate();
    cluster.uninstall('machines');
    await expectRefusal(['--kubeconfig', kubeconfig], 3, 'Is its CRD installed?');
  });
});

test.each([
  [['--stuck-after', '8'], 'with its unit'],
  [['--concurrency', '0'], 'from 1 to 256'],
  [['--max-cloud-calls', '0'], 'from 1 to 256'],
  [['--history-days', '1.5'], 'from 0 to 3650'],
  [['--history-table', 'machineq'], 'needs --queue-url'],
  [['--namespace', 'Team_A'], 'lower-case letters'],
  [['-A', '-n', 'team-a'], 'cannot be used with'],
])('%j is refused by name', async (args, words) => {
  const { code, stdout, stderr } = await machineq(['run', ...args]).ended;
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(/^error: .+\n\(add --help for usage\)\n$/);
  expect(stderr).toContain(args[0]);
  expect(stderr).toContain(words);
});

test("KUBECONFIG's files are merged, the first wins, and the context gives the namespace", async () => {
  const { config, booted, servers } = await simulate();
  const files = [join(scratch(), 'absent'), fileOf({ 'current-context': 'team-b' }), fileOf(config)];
  const child = machineq(['run'], { KUBECONFIG: files.join(delimiter) });
  await booted('of-team-b');

  const { stdout } = await child.stop('SIGINT');
  const started = logOf(stdout).find(({ msg }) => msg === 'started');
  expect(started.namespace).toBe('team-b');
  expect(started.stateDir).toContain(join('.local', 'state', 'machineq'));
  expect(servers()).toEqual(['of-team-b']);
});

test('-A serves every namespace, and every line of the log is JSON without secrets', async () => {
  const { kubeconfig, booted } = await simulate();
  const stateDir = join(scratch(), 'state');
  const child = machineq(['run', '--kubeconfig', kubeconfig, '-A', '--state-dir', stateDir, '--log-level', 'debug']);
  await booted('of-team-a', 'of-team-b');

  const { stdout, stderr } = await child.stop('SIGTERM');
  const log = logOf(stdout);
  for (const line of log) {
    expect(line).toMatchObject({
      level: expect.any(String),
      time: expect.stringMatching(/Z$/),
      msg: expect.any(String),
    });
  }
  expect(log).toContainEqual(expect.objectContaining({ machine: 'team-b/of-team-b' }));
  expect(stdout).not.toMatch(new RegExp(`${TOKEN}|sample-bootstrap-token`));
  expect(stderr).toBe('');
  expect(existsSync(stateDir)).toBe(true);
});

test('a command reads the history that run kept, a dry run adds nothing, and --history-days 0 removes it', async () => {
  const { kubeconfig, booted } = await simulate();
  const stateDir = scratch();
  const child = machineq(['run', '--kubeconfig', kubeconfig, '--state-dir', stateDir]);
  await booted('of-team-a');
  await child.stop('SIGTERM');
  const open = async (flags = {}, how = { createQueue: false, onlyReads: true }) => {
    const opened = await openRuntime({ kubeconfig, stateDir, ...flags }, silentLog, how);
    onTestFinished(() => opened.close());
    await opened.openQueues();
    return opened.runtime.history!;
  };
  const reader = await open();
  await reader.add([entry('dry', { kind: 'action' })]);
  const found = await reader.find({ limit: 10 });
  expect(found.at(-1)).toMatchObject({ code: 'Provisioning', machine: { name: 'of-team-a' } });
  expect(found.map(({ id }) => id)).not.toContain('dry');

  expect(await open({ historyDays: 0 }, { createQueue: true, onlyReads: false })).toBeUndefined();
  const writer = await open({}, { createQueue: false, onlyReads: false });
  await writer.add([entry('unkept')]);
  await expect(writer.find({ limit: 10 })).rejects.toThrow('No history is kept');
  expect(existsSync(join(stateDir, 'history.db'))).toBe(false);
});

test('a history that cannot be opened is a warning, and Machines are served', async () => {
  const { kubeconfig, booted } = await simulate();
  const stateDir = scratch();
  mkdirSync(join(stateDir, 'history.db'));
  const child = machineq(['run', '--kubeconfig', kubeconfig, '--state-dir', stateDir]);
  await booted('of-team-a');
  expect(await child.stop('SIGTERM')).toMatchObject({ code: 0, stdout: expect.stringContaining('HistoryUnavailable') });
});

test('SIGTERM lets a boot that is under way finish and be recorded', async () => {
  const { kubeconfig, cluster, cloudWire, servers } = await simulate();
  const child = machineq(['run', '--kubeconfig', kubeconfig, '-n', 'team-b']);
  await new Promise<void>((booting) =>
    cloudWire.inject({
      when: ({ method, url }) => method === 'POST' && url.endsWith('/servers') && (booting(), true),
      fault: { kind: 'delay', ms: 500 },
    }),
  );

  const { code, stdout } = await child.stop('SIGTERM');
  expect(code).toBe(0);
  expect(logOf(stdout).at(-1).msg).toBe('stopped');
  expect(servers()).toEqual(['of-team-b']);
  const record = cluster.get('machines', 'team-b', 'of-team-b')!.metadata.annotations!['machineq.io/record']!;
  expect(JSON.parse(record).attempt.stage).toBe('booted');
});
