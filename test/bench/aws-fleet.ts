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

  /** A namespace with a Secret of its own, and perhaps a project. */
  addTenant(namespace: string, ownProject: boolean) {
    const { cloud, cluster } = this;
    const project = ownProject ? namespace : undefined;
    if (project) {
      cloud.setup.addProject(project);
      cloud.setup.addSubnet(cloud.setup.addNetwork('fleet', { project }), '10.64.0.0/24', {
        name: 'fleet-subnet',
        project,
      });
    }
    for (const secret of sampleSecrets(cloud.cloudsYaml(project), namespace)) cluster.create(secret);
  }

  /** Brings so many Machines to Running, with a controller that is gone afterwards. The namespaces take turns. */
  async grow(count: number, namespaces = [SAMPLE_NAMESPACE]) {
    const stop = new AbortController();
    void runAll(this.runtime(), stop.signal);
    const all = Array.from(
      { length: count },
      (_, at) => [`worker-${at}`, namespaces[at % namespaces.length]!] as const,
    );
    for (const [name, namespace] of all) this.cluster.create(sampleMachine(name, SPEC, namespace));
    const isUp = () => all.every((one) => this.machine(...one).spec.providerID);
    for (let minutes = 0; minutes < 30 && !isUp(); minutes++) await this.clock.advance(MINUTE);
    for (const one of all) this.join(...one);
    await this.clock.advance(2 * MINUTE);
    stop.abort();
    await this.clock.advance(MINUTE);
    const running = all.filter((one) => this.machine(...one).status.phase === 'Running').length;
    if (running !== count) throw new Error(`only ${running} of ${count} Machines are Running`);
  }

  machine(name: string, namespace = SAMPLE_NAMESPACE): Json {
    return this.cluster.get('machines', namespace, name);
  }

  join(name: string, namespace = SAMPLE_NAMESPACE) {
    this.cluster.create(sampleNode(name, this.machine(name, namespace).spec.providerID));
    this.cluster.patch('machines', namespace, name, { status: { nodeRef: { kind: 'Node', name } } }, 'status');
  }
}
