// Gives one controller many namespaces, on a simulated cloud and a kube-apiserver of its own.
// Usage: tenants.ts [--api openshift|cluster-api] [--own-projects] [--each MACHINES] [--rest MINUTES] [NAMESPACES]
import { labDir } from './own-lab.ts';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { DEFAULT_MEMORY_MB } from '../../infra/functions.ts';
import { FORWARD_FOR_SECONDS, STEP_TIMEOUT_SECONDS } from '../../infra/timing.ts';
import { SECOND, systemClock } from '../../shared/platform/clock.ts';
import { rawApi } from '../contract/kubernetes-api.ts';
import { labApiServer } from '../lab/crds.ts';
import { writeControllerKubeconfig } from '../lab/support/controller-kubeconfig.ts';
import { COMMAND } from '../lab/support/controller.ts';
import { kubeconfigPath, lab } from '../lab/support/lab.ts';
import { named } from '../support/named.ts';
import { eachAtOnce } from './bare-calls.ts';
import { startCloud } from './cloud-process.ts';
import { measureStack } from './lambda-fit.ts';
import { MeasuredRun } from './measured-run.ts';
import { PhaseTimes } from './phase-times.ts';
import { countOf, type Figure, hardware, load, printFigures, progress, rounded, secondsSince } from './report.ts';
import { TENANT_APIS } from './tenant-apis.ts';
import { atRest, delayInHang, deleteUnjoined, type TenantRig, VISITOR } from './tenant-rig.ts';

const UNJOINED = 40;
/** Longer than the pause between scans, so that those of the scale-up are over. */
const SETTLE_MS = 35 * SECOND;

const { values: options, positionals } = parseArgs({
  options: {
    api: { type: 'string', default: 'openshift' },
    'own-projects': { type: 'boolean', default: false },
    each: { type: 'string', default: '5' },
    rest: { type: 'string', default: '11' },
  },
  allowPositionals: true,
});
const kind = TENANT_APIS[options.api];
if (!kind) throw new Error(`--api is one of ${Object.keys(TENANT_APIS).join(', ')}, not "${options.api}".`);
const [restMinutes, ownProjects] = [countOf(options.rest, 1), options['own-projects']];
const machinesEach = countOf(options.each, 1);
const namespaces = named('tenant', countOf(positionals[0] ?? '1000', 1));
const machinesOf = (namespace: string) => named(`${namespace}-worker`, machinesEach);

const figures: Figure[] = [];
function note(name: string, value: number, atMost?: number) {
  figures.push({ name, values: [value], atMost });
  progress(`${name}: ${rounded(value, 2)} (load average ${load()})`);
}

async function openTenants({ api, kind, cloud, otherCloud }: TenantRig) {
  const projects = new Map([[VISITOR, await otherCloud.ask('project')]]);
  for (const name of namespaces)
    projects.set(name, await (ownProjects ? cloud.ask('project', name) : cloud.ask('project')));
  await eachAtOnce([...projects], async ([name, project]) => {
    await api.ok('POST', '/api/v1/namespaces', { metadata: { name } });
    await kind.open(api, name, project);
  });
}

async function grow({ api, kind, cloud, phases }: TenantRig) {
  const began = Date.now();
  const applying = eachAtOnce(namespaces, async (namespace) => {
    for (const name of machinesOf(namespace)) await kind.apply(api, namespace, name);
  });
  const joining = eachAtOnce(namespaces, async (namespace) => {
    await phases.reached('Provisioned', machinesOf(namespace));
    for (const name of machinesOf(namespace)) await kind.join(api, namespace, name, phases.providerIds.get(name)!);
    if (namespace.endsWith('00')) progress(`${namespace} has joined (load average ${load()})`);
  });
  await Promise.all([applying, joining]);
  const all = namespaces.flatMap(machinesOf);
  await phases.reached('Running', all);
  const { boots } = await cloud.ask('holdings');
  if (boots !== all.length) throw new Error(`${boots} servers were booted for ${all.length} Machines`);
  return secondsSince(began);
}

async function timeStatus(stateDir: string) {
  const began = Date.now();
  const scope = ['--api', options.api, '-A', '--kubeconfig', kubeconfigPath, '--state-dir', stateDir];
  const command = [COMMAND, 'status', '--json', ...scope];
  const { stdout } = await promisify(execFile)(process.execPath, command, { env: {}, maxBuffer: 2 ** 28 });
  const { Running } = JSON.parse(stdout).phases;
  if (Running !== namespaces.length * machinesEach) throw new Error(`status shows ${Running} Running Machines`);
  return secondsSince(began);
}

async function inOneProcess(rig: TenantRig, kubeconfig: string) {
  const stateDir = join(labDir, 'state');
  const run = await MeasuredRun.start(['--kubeconfig', kubeconfig, '-A', '--state-dir', stateDir, ...rig.kind.flags]);
  try {
    note('Up and joined, s', await grow(rig));
    note('Memory by then, MB', run.usage().peakMb);
    await systemClock.sleep(SETTLE_MS);
    const { cpuSeconds } = run.usage();
    const rest = await atRest(rig, restMinutes * 60);
    if (ownProjects) {
      note('At rest, cloud calls a minute for each project', rest.cloudCalls / namespaces.length, 2.5);
      note('At rest, the busiest 5 s against the mean', rest.unevenness, 1.5);
    } else note('At rest, cloud calls a minute', rest.cloudCalls, 5);
    note('At rest, logins', rest.logins, 0);
    note('At rest, API server calls a minute', rest.clusterCalls, 60);
    note('At rest, % of a core', (100 * (run.usage().cpuSeconds - cpuSeconds)) / (restMinutes * 60));
    note('status -A, s', await timeStatus(stateDir));
    const unjoined = await deleteUnjoined(rig, 'unjoined', UNJOINED);
    note(`${UNJOINED} Machines that never joined are deleted, s`, unjoined.seconds);
    note('Nodes read for that, MB as sent', unjoined.nodeMb);
    run.expected = /Cannot reach|"code":"CloudUnavailable"/;
    note('Delay on another cloud while this one hangs, s', await delayInHang(rig, 'visitor'), 2);
    note('Peak memory, MB', run.usage().peakMb, 400);
  } finally {
    await run.stop();
  }
}

async function onLambda(rig: TenantRig, kubeconfig: string) {
  const { of, failures } = await measureStack(kubeconfig, { allNamespaces: 'true', ...rig.kind.settings }, async () => {
    await deleteUnjoined(rig, 'lambda-unjoined', 2);
    await systemClock.sleep(SETTLE_MS);
    note('Lambda: delay on another cloud while this one hangs, s', await delayInHang(rig, 'lambda-visitor'), 10);
  });
  for (const failure of failures.slice(0, 3)) progress(failure.slice(0, 500));
  note('Lambda: failed invocations', failures.length, 0);
  for (const name of ['forward', 'create', 'poll', 'delete']) {
    const limit = name === 'forward' ? FORWARD_FOR_SECONDS : STEP_TIMEOUT_SECONDS;
    note(`Lambda ${name}, peak MB`, of(name)?.peakMb ?? NaN, DEFAULT_MEMORY_MB);
    note(`Lambda ${name}, s of computing`, of(name)?.secondsOnLambda ?? NaN, limit);
  }
}

await lab('kubernetes', 'up');
// Nothing here needs its garbage collector, whose calls would count as machineq's.
process.kill(Number(readFileSync(join(labDir, 'kubernetes/controller-manager.pid'), 'utf8')));
// Calls are capped by host name.
const [server, cloud, otherCloud] = [labApiServer(), await startCloud(), await startCloud('localhost')];
let phases: PhaseTimes | undefined;
try {
  await kind.install();
  const api = rawApi(server);
  await api.ok('POST', '/api/v1/namespaces', { metadata: { name: 'machineq' } });
  const { path } = await writeControllerKubeconfig(labDir, server, 'default', undefined, ['-A', ...kind.flags]);
  phases = await PhaseTimes.watch(server, kind.pathOf(), kind.phaseOf);
  const rig = { api, kind, cloud, otherCloud, phases };
  progress(`opening ${namespaces.length} namespaces (load average ${load()})`);
  await openTenants(rig);
  progress('growing');
  await inOneProcess(rig, path);
  await onLambda(rig, path);
} finally {
  console.log(
    `${hardware()}; ${ownProjects ? 'a project each' : 'the same credentials'}; at rest for ${restMinutes} min`,
  );
  printFigures([`${options.api}, ${namespaces.length} namespaces of ${machinesEach}`], figures);
  phases?.close();
  await Promise.all([cloud.stop(), otherCloud.stop(), server.transport.close(), lab('kubernetes', 'down')]);
}
