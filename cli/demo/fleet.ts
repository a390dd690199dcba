import type { Condition } from '../../shared/lifecycle/conditions.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import type { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { SAMPLE_NAMESPACE, sampleMachine, sampleNode } from '../../shared/simulator/samples.ts';
import type { Json } from '../../shared/text/json.ts';

const JOIN_INTERVAL_MS = 400;

/** The fields of a Machine that the demo looks at. */
export interface ShownMachine {
  metadata: { name: string; namespace: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  spec?: { providerID?: string };
  status?: { phase?: string; conditions?: Condition[] };
}

/** The Machines of the simulated cluster, as an operator sees and changes them. */
export class Fleet {
  private readonly cluster: SimulatedCluster;

  constructor(cluster: SimulatedCluster) {
    this.cluster = cluster;
  }

  all(): ShownMachine[] {
    return this.cluster.list<ShownMachine>('machines');
  }

  get(name: string): ShownMachine | undefined {
    return this.cluster.get<ShownMachine>('machines', SAMPLE_NAMESPACE, name);
  }

  phase(name: string): string | undefined {
    return this.get(name)?.status?.phase;
  }

  /** The condition of that type, if it is False. */
  complaint(name: string, type: string): Condition | undefined {
    return this.get(name)?.status?.conditions?.find((found) => found.type === type && found.status === 'False');
  }

  nodeCount(): number {
    return this.cluster.list('nodes').length;
  }

  add(name: string, spec: Json = {}, annotations?: Record<string, string>): void {
    const machine = sampleMachine(name, spec);
    this.cluster.create({ ...machine, metadata: { ...(machine.metadata as Json), annotations } });
  }

  addToSet(set: string, name: string, spec: Json = {}): void {
    const machine = sampleMachine(name, spec);
    const owner = { apiVersion: machine.apiVersion, kind: 'MachineSet', name: set, uid: set, controller: true };
    this.cluster.create({ ...machine, metadata: { ...(machine.metadata as Json), ownerReferences: [owner] } });
  }

  patch(name: string, patch: Json): void {
    this.cluster.patch('machines', SAMPLE_NAMESPACE, name, patch);
  }

  edit(name: string, value: Json): void {
    this.patch(name, { spec: { providerSpec: { value } } });
  }

  delete(name: string): void {
    this.cluster.delete('machines', SAMPLE_NAMESPACE, name);
  }

  silenceNode(name: string): void {
    const conditions = [{ type: 'Ready', status: 'Unknown' }];
    this.cluster.patch('nodes', undefined, name, { status: { conditions } }, 'status');
  }

  /** Stands in for the kubelets and OpenShift's link controller: every provisioned Machine gets its Node. */
  async playKubelets(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      for (const { metadata, spec, status } of this.all()) {
        const { name, namespace } = metadata;
        if (status?.phase !== 'Provisioned' || !spec?.providerID || this.cluster.get('nodes', undefined, name))
          continue;
        this.cluster.create(sampleNode(name, spec.providerID));
        this.cluster.patch('machines', namespace, name, { status: { nodeRef: { kind: 'Node', name } } }, 'status');
      }
      await systemClock.sleep(JOIN_INTERVAL_MS, signal);
    }
  }
}
