import { onTestFinished } from 'vitest';
import { kubeconfigFor } from '../../../cli/demo/stage.ts';
import { systemClock } from '../../../shared/platform/clock.ts';
import { systemRandom } from '../../../shared/platform/random.ts';
import { SimulatedCloud } from '../../../shared/simulator/cloud/cloud.ts';
import { SimulatedCluster } from '../../../shared/simulator/cluster/cluster.ts';
import { serveOnLoopback } from '../../../shared/simulator/loopback.ts';
import { sampleSecrets } from '../../../shared/simulator/samples.ts';

/** A cluster and a cloud on loopback, until the test ends. */
export async function simulate() {
  const platform = { clock: systemClock, random: systemRandom };
  const [cluster, cloud] = [new SimulatedCluster(platform), new SimulatedCloud({ ...platform, origin: '' })];
  const [clusterWire, cloudWire] = [await serveOnLoopback(cluster), await serveOnLoopback(cloud)];
  onTestFinished(async () => void (await Promise.all([clusterWire.close(), cloudWire.close()])));
  cloud.origin = cloudWire.origin;
  for (const secret of sampleSecrets(cloud.cloudsYaml())) cluster.create(secret);
  return { cluster, cloud, kubeconfig: kubeconfigFor(clusterWire.origin, { token: 'lab' }) };
}
