import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { systemClock } from '../../shared/platform/clock.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { SAMPLE_NAMESPACE, sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { stockLease } from '../support/stock-controller.ts';
import { machineq, scratch } from './child.ts';

test('run --observe says what it would do beside the stock controller, and leaves no trace', async () => {
  const platform = { clock: systemClock, random: systemRandom };
  const [cluster, cloud] = [new SimulatedCluster(platform), new SimulatedCloud({ ...platform, origin: '' })];
  const [clusterWire, cloudWire] = [await serveOnLoopback(cluster), await serveOnLoopback(cloud)];
  onTestFinished(async () => void (await Promise.all([clusterWire.close(), cloudWire.close()])));
  cloud.origin = cloudWire.origin;
  const machines = [sampleMachine('good'), sampleMachine('bad', { flavor: 'nope' })];
  for (const object of [...sampleSecrets(cloud.cloudsYaml()), stockLease(systemClock.now()), ...machines])
    cluster.create(object);
  const before = cloud.inventory();

  const [kubeconfig, home] = [join(scratch(), 'kubeconfig'), scratch()];
  const config = {
    clusters: [{ name: 'c', cluster: { server: clusterWire.origin } }],
    users: [{ name: 'u', user: { token: 'any' } }],
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u', namespace: SAMPLE_NAMESPACE } }],
    'current-context': 'c',
  };
  writeFileSync(kubeconfig, stringify(config));
  const child = machineq(['run', '--observe', '--kubeconfig', kubeconfig], { HOME: home });
  await child.printed('"would":"prepare"');
  await child.printed('Would do: Fail the Machine: flavor');

  expect(await child.stop('SIGTERM')).toMatchObject({ code: 0, stderr: '' });
  expect([cluster.writes, cloud.inventory(), readdirSync(home)]).toEqual([0, before, []]);
});

test('run --observe refuses --take-over', async () => {
  const { code, stderr } = await machineq(['run', '--observe', '--take-over']).ended;
  expect(code).toBe(2);
  expect(stderr).toMatch(/--observe.*cannot be used with.*--take-over/);
});
