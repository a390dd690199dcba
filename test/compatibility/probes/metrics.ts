import { vi } from 'vitest';
import { CloudWatchMeter } from '../../../functions/lambda/cloudwatch-meter.ts';
import { Metrics } from '../../../shared/monitoring/metrics.ts';
import { answer } from '../../support/requests.ts';
import { boots, calls, type Loose, World } from '../../support/world.ts';

const ENUMERATED = ['step', 'outcome', 'phase', 'kind', 'queue', 'state', 'service'];

/** Meets every outcome of a step. */
async function eventfulLife(world: World) {
  world.network.inject({ when: calls('PATCH', /\/machines\//), times: 1, fault: answer(409, { reason: 'Conflict' }) });
  world.apply('worker-1');
  world.apply('hopeless', { flavor: 'absent' });
  await world.reach('worker-1', 'Provisioned');
  world.join('worker-1');
  await world.reach('worker-1', 'Running');
  await world.runFor({ minutes: 1 });

  world.network.inject({ when: boots, times: 1, fault: { kind: 'delay', ms: 5000 } });
  world.apply('overtaken');
  await world.until('its boot is under way', () => world.network.calls.filter((one) => boots(one.request))[1]);
  const record = JSON.stringify({ ...world.record('overtaken'), claim: 'another' });
  world.patch('overtaken', { metadata: { annotations: { 'machineq.io/record': record } } });
  await world.reach('overtaken', 'Provisioned');

  world.cloud.faults.serviceDown('nova');
  world.delete('worker-1');
  const machine = { api: 'another', namespace: 'another', name: 'another' };
  await world.queues.send([
    { queue: 'poll', body: JSON.stringify({ v: 1, kind: 'wake', machine, why: 'change', try: 0 }) },
  ]);
  await world.runFor({ minutes: 1 });
  world.cloud.faults.clear();
  await world.gone('worker-1');
  await world.runFor({ seconds: 1 });
}

function prometheusSeries(scrape: string) {
  const types = [...scrape.matchAll(/^# TYPE (machineq_\w+) (\w+)/gm)].map(([, name, type]) => `${name} is a ${type}`);
  const series = [...scrape.matchAll(/^(machineq_\w+?)(?:_bucket|_sum|_count)?\{(.*)\}/gm)].flatMap(
    ([, name, labels]) =>
      [...labels!.matchAll(/(\w+)="(.*?)"/g)].map(
        ([pair, label]) => `${name}{${ENUMERATED.includes(label!) ? pair : label}}`,
      ),
  );
  return [...types, ...series];
}

function cloudWatchSeries(line: string): string[] {
  return JSON.parse(line)._aws.CloudWatchMetrics.flatMap(({ Namespace, Dimensions, Metrics }: Loose) =>
    Metrics.map(({ Name, Unit }: Loose) => `${Namespace}/${Name} in ${Unit} by ${Dimensions}`),
  );
}

/** What both meters publish about the same run. */
export async function metrics() {
  const written = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const world = new World({ start: false });
  const [prometheus, cloudWatch] = [new Metrics(world.clock), new CloudWatchMeter('sample')];
  const both =
    (_: object, method: string) =>
    (...args: unknown[]) =>
      [prometheus, cloudWatch].forEach((meter: Loose) => meter[method](...args));
  world.start({
    meter: new Proxy({}, { get: both }) as Loose,
    queues: prometheus.watch(world.queues, { depths: true }),
  });
  await eventfulLife(world);
  cloudWatch.flush();
  const lines = written.mock.calls.map(([line]) => String(line));
  written.mockRestore();
  return {
    prometheus: prometheusSeries((await prometheus.scrape()).body),
    cloudwatch: lines.flatMap(cloudWatchSeries),
  };
}
