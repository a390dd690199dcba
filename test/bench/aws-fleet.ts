import { runAll } from '../../functions/all.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { createRuntime, type RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { SAMPLE_NAMESPACE, sampleMachine, sampleNode, sampleSecrets } from '../../shared/simulator/samples.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { MemoryQueues } from '../support/memory-queues.ts';
import { seededRandom } from '../support/seeded-random.ts';
import { SimulatedNetwork } from '../support/simulated-network.ts';
import { VirtualClock } from '../support/virtual-clock.ts';

const CLUSTER = 'https://cluster.test';
const CLOUD = 'https://cloud.test';
export const SPEC = { networks: [{ subnets: [{ filter: { name: 'fleet-subnet' } }] }] };

/** A simulated cluster and cloud with room for thousands of Machines. */
export class Fleet {
  readonly clock = new VirtualClock();
  readonly random = seededRandom(1);
  readonly cloud = new SimulatedCloud({ clock: this.clock, random: this.random, origin: CLOUD });
  readonly cluster = new SimulatedCluster({ clock: this.clock, random: this.random });
  readonly queues = new MemoryQueues({ clock: this.clock, random: this.random });
  readonly network = new SimulatedNetwork({ clock: this.clock });

  constructor() {
    this.network.logging = false;
    this.network.attach(CLUSTER, this.cluster);
    this.network.attach(CLOUD, this.cloud);
    this.cloud.setup.setQuotas({ instances: -1, cores: -1, ram: -1, port: -1 });
    this.cloud.setup.addNetwork('fleet');
    this.cloud.setup.addSubnet('fleet', '10.64.0.0/16', { name: 'fleet-subnet' });
    for (const secret of sampleSecrets(this.cloud.cloudsYaml())) this.cluster.create(secret);
  }

  runtime(options: Partial<RuntimeOptions> = {}) {
    const { clock, random, queues, network: transport } = this;
    const cluster = async () => ({ server: CLUSTER, headers: {} });
    return createRuntime({ clock, random, queues, transport, cluster, log: silentLog, ...options });
  }

  /** Brings so many Machines to Running, with a controller that is gone afterwards. */
  async grow(count: number) {
    const stop = new AbortController();
    void runAll(this.runtime(), stop.signal);
    const names = Array.from({ length: count }, (_, index) => `worker-${index}`);
    for (const name of names) this.cluster.create(sampleMachine(name, SPEC));
    await this.clock.advance(3 * MINUTE);
    for (const name of names) this.join(name);
    await this.clock.advance(10 * MINUTE);
    stop.abort();
    await this.clock.advance(MINUTE);
    const running = names.filter((name) => this.machine(name).status.phase === 'Running').length;
    if (running !== count) throw new Error(`only ${running} of ${count} Machines are Running`);
  }

  machine(name: string): Json {
    return this.cluster.get('machines', SAMPLE_NAMESPACE, name);
  }

  join(name: string) {
    this.cluster.create(sampleNode(name, this.machine(name).spec.providerID));
    this.cluster.patch('machines', SAMPLE_NAMESPACE, name, { status: { nodeRef: { kind: 'Node', name } } }, 'status');
  }
}
