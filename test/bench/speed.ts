// Scales up and down on the lab: with bare API calls, then with machineq on each kind of queue.
// Usage: speed.ts [--machines 30] [--rounds 3] [--no-sqs] [--chart FILE]
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { installCrds } from '../lab/crds.ts';
import setUpLab from '../lab/support/global-setup.ts';
import { LabCloud } from '../lab/support/lab-cloud.ts';
import { cloudsYaml } from '../lab/support/lab.ts';
import { startMoto } from '../lab/support/moto.ts';
import { Site } from '../lab/support/site.ts';
import { named } from '../support/named.ts';
import { bareRoundTrip, eachAtOnce, type Leg, type RoundTrip } from './bare-calls.ts';
import { readyChart } from './chart.ts';
import { MeasuredRun } from './measured-run.ts';
import { PhaseTimes } from './phase-times.ts';
import { countOf, hardware, load, printFigures, progress, secondsSince } from './report.ts';

const PROJECT = 'bench';
const WARM_UP_SERVERS = 8;

type Way = 'up' | 'down';

const { values: options } = parseArgs({
  allowNegative: true,
  options: {
    sqs: { type: 'boolean', default: true },
    machines: { type: 'string', default: '30' },
    rounds: { type: 'string', default: '3' },
    chart: { type: 'string', default: join(import.meta.dirname, '../../docs/ready-over-time.svg') },
  },
});
const size = countOf(options.machines, 1);
const rounds = countOf(options.rounds, 1);

/** A fresh process, so its login and look-ups are timed and counted. */
async function machineqRoundTrip(cloud: LabCloud, queue: 'embedded' | 'sqs'): Promise<RoundTrip> {
  const site = await Site.open(cloud, { direct: true });
  const { api, machinesPath, namespace } = site;
  const moto = queue === 'sqs' ? await startMoto() : undefined;
  const queueFlags = moto
    ? Object.entries(await moto.createQueues(namespace)).map(([name, url]) => `--queue-url=${name}=${url}`)
    : ['--state-dir', join(site.dir, 'state')];
  const phases = await PhaseTimes.watch(site.apiServer, machinesPath);
  const run = await MeasuredRun.start(['--kubeconfig', site.kubeconfig, '-n', namespace, ...queueFlags], moto?.env);
  const names = named(namespace, size);

  const leg = async (act: (name: string) => Promise<unknown>, phase: string): Promise<Leg> => {
    const before = await run.cloudCalls();
    const began = Date.now();
    await eachAtOnce(names, act);
    const seconds = (await phases.reached(phase, names)).map((at) => secondsSince(began, at));
    return { seconds, calls: (await run.cloudCalls()).calls - before.calls };
  };
  try {
    const up = await leg((name) => api.ok('POST', machinesPath, sampleMachine(name, {}, namespace)), 'Provisioned');
    const down = await leg((name) => api.ok('DELETE', `${machinesPath}/${name}`), 'Gone');
    return { up, down, logins: (await run.cloudCalls()).logins };
  } finally {
    phases.close();
    await run.stop();
    await Promise.all([site.close(), moto?.stop()]);
  }
}

async function measure(cloud: LabCloud) {
  const sides = {
    'Bare calls': () => bareRoundTrip(cloudsYaml(PROJECT), named('bare', size)),
    'Embedded queue': () => machineqRoundTrip(cloud, 'embedded'),
    ...(options.sqs && { 'SQS (moto)': () => machineqRoundTrip(cloud, 'sqs') }),
  };
  await Promise.all([installCrds(), cloud.reset()]);
  progress('Warming up');
  await bareRoundTrip(cloudsYaml(PROJECT), named('warm', WARM_UP_SERVERS));
  const trips: Record<string, RoundTrip[]> = {};
  // The sides take turns, so that a slow spell of the lab falls on them all.
  for (let round = 1; round <= rounds; round++) {
    for (const [name, roundTrip] of Object.entries(sides)) {
      progress(`Round ${round}: ${name} (load average ${load()})`);
      (trips[name] ??= []).push(await roundTrip());
      // A busy Nova goes on listing a server for some seconds after it shows it as DELETED.
      const resources = await cloud.resources();
      resources.servers = resources.servers.filter(({ status }: { status: string }) => status !== 'DELETED');
      const left = Object.keys(resources).filter((kind) => resources[kind as keyof typeof resources].length > 0);
      if (left.length > 0) throw new Error(`${name} left ${left.join(' and ')} in the cloud`);
    }
  }
  return trips;
}

const took = ({ seconds }: Leg) => Math.max(...seconds);

const timeOfShare = ({ seconds }: Leg, share: number) =>
  seconds.toSorted((a, b) => a - b)[Math.max(Math.ceil(share * seconds.length) - 1, 0)]!;

/** The leg of median length. Of an even number, the longer of the two in the middle. */
function middle(trips: RoundTrip[], way: Way) {
  return trips.map((trip) => trip[way]).sort((a, b) => took(a) - took(b))[Math.floor(trips.length / 2)]!;
}

function report(trips: Record<string, RoundTrip[]>) {
  const all = Object.values(trips);
  const times = (way: Way) => all.map((side) => took(middle(side, way)));
  const ratio = (way: Way) => times(way).map((seconds, _, [bare]) => seconds / bare!);
  // The bare calls are not paced, so no target holds for them.
  const readyBy = (share: number) =>
    all.map((side, index) => {
      const times = side.map(({ up }) => timeOfShare(up, share)).sort((a, b) => a - b);
      return index === 0 ? undefined : times[Math.floor(times.length / 2)]! / took(middle(all[0]!, 'up'));
    });
  const most = (count: (trip: RoundTrip) => number) => all.map((side) => Math.max(...side.map(count)));
  console.log(`${size} Machines, ${rounds} rounds; ${hardware()}`);
  for (const [name, side] of Object.entries(trips)) {
    const each = (way: Way) => side.map((trip) => took(trip[way]).toFixed(1)).join(', ');
    const by = (share: number) => side.map(({ up }) => timeOfShare(up, share).toFixed(1)).join(', ');
    console.log(`${name}: first in ${by(0)} s; half in ${by(0.5)} s; up in ${each('up')} s; down in ${each('down')} s`);
  }
  printFigures(Object.keys(trips), [
    { name: 'Up, median s', values: times('up') },
    { name: 'Up, against the bare calls', values: ratio('up'), atMost: 1.1 },
    { name: 'Half up, against all of the bare calls', values: readyBy(0.5), atMost: 0.65 },
    { name: 'First up, against the same', values: readyBy(0), atMost: 0.2 },
    { name: 'Down, median s', values: times('down') },
    { name: 'Down, against the bare calls', values: ratio('down'), atMost: 1.25 },
    { name: 'Most calls per Machine, up', values: most(({ up }) => up.calls / size), atMost: 6 },
    { name: 'Most calls per Machine, down', values: most(({ down }) => down.calls / size), atMost: 5 },
    { name: 'Most logins', values: most(({ logins }) => logins), atMost: 1 },
  ]);
  const series = Object.fromEntries(Object.entries(trips).map(([name, side]) => [name, middle(side, 'up').seconds]));
  writeFileSync(options.chart, readyChart(`Machines ready, of ${size}`, series));
  console.log(`The chart is in ${options.chart}`);
}

const stopLab = setUpLab();
try {
  const cloud = await LabCloud.open(PROJECT);
  report(await measure(cloud).finally(() => cloud.close()));
} finally {
  stopLab();
}
