// Grows a fleet on a simulated cloud and a kube-apiserver of its own, watches it at rest, and takes the cloud away.
// Usage: scale.ts [--rest MINUTES] [--outage MINUTES] [--throttle] [SIZE...]
import { labDir } from './own-lab.ts';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { DEFAULT_MEMORY_MB } from '../../infra/settings.ts';
import { FORWARD_FOR_SECONDS, FORWARD_TIMEOUT_SECONDS, STEP_TIMEOUT_SECONDS } from '../../infra/timing.ts';
import { DEFAULT_POLICY } from '../../shared/lifecycle/policy.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { MAX_BACKOFF_MS } from '../../shared/platform/backoff.ts';
import { MINUTE, SECOND, systemClock } from '../../shared/platform/clock.ts';
import { SAMPLE_NAMESPACE as namespace, sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { rawApi } from '../contract/kubernetes-api.ts';
import { installCrds, labApiServer } from '../lab/crds.ts';
import { writeControllerKubeconfig } from '../lab/support/controller-kubeconfig.ts';
import { lab } from '../lab/support/lab.ts';
import { named } from '../support/named.ts';
import { eachAtOnce } from './bare-calls.ts';
import { SPEC, startCloud } from './cloud-process.ts';
import { measureLambdas } from './lambda-fit.ts';
import { MeasuredRun } from './measured-run.ts';
import { sufferOutage } from './outage.ts';
import { PhaseTimes } from './phase-times.ts';
import { countOf, hardware, load, printFigures, progress, secondsSince, total } from './report.ts';
import { APPLIES, applyToBoot, MACHINES, type Rig } from './rig.ts';

const DELETES = 5;

const { values: options, positionals } = parseArgs({
  options: {
    rest: { type: 'string', default: '11' },
    outage: { type: 'string', default: '30' },
    throttle: { type: 'boolean' },
  },
  allowPositionals: true,
});
const restMinutes = countOf(options.rest, 1);
const outageMinutes = countOf(options.outage, 1);
const trouble = options.throttle ? 'throttles' : 'hangs';
const sizes = positionals.length > 0 ? positionals.map((size) => countOf(size, 3)) : [500, 5000];

/** Writes are the API server's own count, so one that changes nothing counts too. */
async function costsOf({ api, cloud, run }: Rig, work: () => Promise<unknown>) {
  const read = async () => ({
    writes: total(
      await api.ok('GET', '/metrics'),
      'apiserver_request_total',
      /resource="(machines|events)"/,
      /verb="(POST|PUT|PATCH|APPLY|DELETE)"/,
    ),
    calls: (await cloud.ask('counts')).total,
    cpuSeconds: run.usage().cpuSeconds,
  });
  const before = await read();
  const began = Date.now();
  await work();
  const seconds = secondsSince(began);
  const after = await read();
  const spent = (what: keyof typeof before) => after[what] - before[what];
  return { seconds, writes: spent('writes'), calls: spent('calls'), cpuSeconds: spent('cpuSeconds') };
}

/** Resolves once they are asked for. */
function apply({ api }: Rig, names: string[]) {
  return eachAtOnce(names, (name) => api.ok('POST', MACHINES, sampleMachine(name, SPEC)));
}

async function timeToDelete({ api, phases }: Rig, names: string[]) {
  const began = Date.now();
  await eachAtOnce(names, (name) => api.ok('DELETE', `${MACHINES}/${name}`));
  return secondsSince(began, Math.max(...(await phases.reached('Gone', names))));
}

/** A few Machines are deleted before it, and as many again when its backlog is at its longest. */
async function grow(rig: Rig, size: number) {
  const [names, before, during] = [named('worker', size), named('before', DELETES), named('during', DELETES)];
  await apply(rig, [...before, ...during]);
  await rig.phases.reached('Provisioned', [...before, ...during]);
  const deletion = { before: await timeToDelete(rig, before), during: NaN };
  const costs = await costsOf(rig, async () => {
    await apply(rig, names);
    deletion.during = await timeToDelete(rig, during);
    await rig.phases.reached('Provisioned', names);
  });
  return { ...costs, deletion };
}

/** Just after a survey, which is the worst moment. With no Node, either fails the Machine. */
async function timeToShow({ cloud, phases, run }: Rig) {
  const { total: calls } = await cloud.ask('counts');
  while ((await cloud.ask('counts')).total === calls) await systemClock.sleep(100);
  const began = Date.now();
  run.expected = /\/worker-[01]"/;
  await cloud.ask('breakServer', 'worker-0');
  await cloud.ask('deleteServer', 'worker-1');
  const [error, deletion] = await phases.reached('Failed', ['worker-0', 'worker-1'], 900);
  return { error: secondsSince(began, error), deletion: secondsSince(began, deletion) };
}

async function exercise(rig: Rig, size: number) {
  progress(`${size} Machines: growing (load average ${load()})`);
  const up = await grow(rig, size);
  progress(`up in ${up.seconds} s with ${Math.round(rig.run.usage().peakMb)} MB: resting (load average ${load()})`);
  // The last Machine's event follows its phase.
  await systemClock.sleep(5 * SECOND);
  const rest = await costsOf(rig, () => systemClock.sleep(restMinutes * MINUTE));
  progress(`changing servers, and applying Machines (load average ${load()})`);
  const [shown, toBoot] = [await timeToShow(rig), await applyToBoot(rig, 'late')];
  const [{ boots }, { logins }] = [await rig.cloud.ask('holdings'), await rig.cloud.ask('counts')];
  const machines = size + APPLIES + 2 * DELETES;
  if (boots !== machines) throw new Error(`${boots} servers were booted for ${machines} Machines`);
  progress(`the cloud ${trouble} for ${outageMinutes} min (load average ${load()})`);
  const outage = await sufferOutage(rig, size, outageMinutes, trouble);
  return { size, up, rest, shown, toBoot, outage, logins, peakMb: rig.run.usage().peakMb };
}

async function measure(size: number) {
  await installCrds();
  const [server, cloud] = [labApiServer(), await startCloud()];
  const api = rawApi(server);
  try {
    await api.ok('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    for (const secret of sampleSecrets(await cloud.ask('cloudsYaml')))
      await api.ok('POST', `/api/v1/namespaces/${namespace}/secrets`, secret);
    const { path } = await writeControllerKubeconfig(labDir, server, namespace);
    const phases = await PhaseTimes.watch(server, MACHINES);
    const stateDir = join(labDir, `state-${size}`);
    const run = await MeasuredRun.start(['--kubeconfig', path, '-n', namespace, '--state-dir', stateDir]);
    const figures = await exercise({ api, cloud, phases, run }, size).finally(() => (phases.close(), run.stop()));
    progress('invoking the Lambda bundles');
    const { annotations } = (await api.ok('GET', `${MACHINES}/worker-0`)).metadata;
    const { credentials } = JSON.parse(annotations[RECORD_ANNOTATION]).cloud;
    const before = await cloud.ask('counts');
    const lambdas = await measureLambdas(path, namespace, credentials);
    if ((await cloud.ask('counts')).nova === before.nova) throw new Error('the poll function surveyed nothing');
    return { ...figures, ...lambdas };
  } finally {
    await Promise.all([cloud.stop(), server.transport.close()]);
  }
}

const results: Awaited<ReturnType<typeof measure>>[] = [];
for (const size of sizes) {
  try {
    await lab('kubernetes', 'up');
    results.push(await measure(size));
  } finally {
    await lab('kubernetes', 'down');
  }
}

const figure = (name: string, of: (result: (typeof results)[number]) => number, atMost?: number) => ({
  name,
  values: results.map(of),
  atMost,
});
// A trouble is noticed at its next retry, which can be a whole back-off away.
const outageIsReported = outageMinutes * MINUTE > DEFAULT_POLICY.stuckAfterMs + MAX_BACKOFF_MS;
console.log(`${hardware()}; at rest for ${restMinutes} min; the cloud ${trouble} for ${outageMinutes} min`);
printFigures(
  sizes.map((size) => `${size} Machines`),
  [
    figure('Up, s', ({ up }) => up.seconds),
    figure('Up, ms per Machine', ({ up, size }) => (1000 * up.seconds) / size),
    figure("Up, machineq's CPU ms per Machine", ({ up, size }) => (1000 * up.cpuSeconds) / size),
    figure('Up, cloud calls per Machine', ({ up, size }) => up.calls / size, 6),
    figure('Up, cluster writes per Machine', ({ up, size }) => up.writes / size - 1),
    figure(`${DELETES} deletions before it, s`, ({ up }) => up.deletion.before),
    figure(`${DELETES} deletions during it, s`, ({ up }) => up.deletion.during, 30),
    figure('Logins', ({ logins }) => logins, 1),
    figure('Peak memory, MB', ({ peakMb }) => peakMb, 400),
    figure('At rest, cloud calls a minute', ({ rest }) => rest.calls / restMinutes, 5),
    figure('At rest, writes to Machines and events', ({ rest }) => rest.writes, 0),
    figure('At rest, % of a core', ({ rest }) => (100 * rest.cpuSeconds) / rest.seconds),
    figure('ERROR shown after, s', ({ shown }) => shown.error, 45),
    figure('Hand deletion shown after, s', ({ shown }) => shown.deletion, 45),
    figure(`kubectl apply to boot, worst of ${APPLIES}, s`, ({ toBoot }) => toBoot, 1),
    figure('The same on another cloud in the outage, s', ({ outage }) => outage.toBootElsewhere, 1),
    figure('Reads of Machines a minute, in its second half', ({ outage }) => outage.readsAMinute),
    figure('Settled after the outage, s', ({ outage }) => outage.seconds, 360),
    figure('Most calls in flight after it', ({ outage }) => outage.peakInFlight, DEFAULT_POLICY.maxCloudCalls),
    { ...figure('"stuck" letters', ({ outage }) => outage.letters, 1), atLeast: Number(outageIsReported) },
    figure('Lambda forward, peak MB', ({ forward }) => forward.peakMb, DEFAULT_MEMORY_MB),
    figure(
      'Lambda forward, s for a list',
      ({ forward }) => forward.secondsOnLambda,
      FORWARD_TIMEOUT_SECONDS - FORWARD_FOR_SECONDS,
    ),
    figure('Lambda poll, peak MB', ({ poll }) => poll.peakMb, DEFAULT_MEMORY_MB),
    figure('Lambda poll, s for a full survey', ({ poll }) => poll.secondsOnLambda, STEP_TIMEOUT_SECONDS),
  ],
);
