import { SECOND } from '../../../shared/platform/clock.ts';
import { SAMPLE_NAMESPACE as NS } from '../../../shared/simulator/samples.ts';
import type { Life } from '../checker.ts';
import { CONTROL_PLANE, MUST_LEAVE } from '../checks/drains.ts';
import type { Loose } from '../dialects.ts';
import type { People } from '../people.ts';
import { settle } from '../settle.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

const SHOP = 'shop';
const CLOSING = 'closing';

/** Machines whose Nodes run pods are deleted during the storm. */
export function drains(stage: Stage, people: People): Theme {
  const workloads = new Workloads(stage);
  const controlPlane = stage.chance(0.4);
  people.afterJoin = (life) => workloads.schedule(life, controlPlane);
  // The link controller gives a restored Machine its `nodeRef` back.
  stage.cluster.onChange(
    ({
      type,
      plural,
      object: {
        metadata: { name },
      },
    }: Loose) => {
      if (type === 'ADDED' && plural === 'machines' && stage.cluster.get('nodes', undefined, name))
        stage.cluster.patch('machines', NS, name, { status: { nodeRef: { name } } }, 'status');
    },
  );
  return {
    populate: () => {
      for (let index = controlPlane ? stage.between(1, 2) : 0; index >= 0; index--) people.create(`m${index}`, 'plain');
    },
    lead: (start) => (start(), settle(stage)),
    storm: (stormMs) => {
      for (const life of stage.checker.lives.values()) {
        const at = stage.between(0, stage.pick([100, stormMs / 2]));
        stage.later(at, () => stage.checker.lives.get(life.name) === life && people.delete(life));
        if (stage.chance(0.25)) stage.later(at + stage.between(0, 5 * SECOND), () => workloads.deleteNode(life));
      }
    },
  };
}

/** Plays the scheduler, the kubelets, and the controllers of ReplicaSets, budgets and namespaces. */
class Workloads {
  private readonly stage: Stage;
  private made = 0;

  constructor(stage: Stage) {
    this.stage = stage;
    const { cluster } = stage;
    cluster.create({ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'agent', namespace: SHOP } });
    cluster.onChange(({ type, plural, object, previous }: Loose) => {
      if (plural === 'nodes' && type === 'DELETED')
        for (const pod of this.podsOn(object.metadata.name)) this.remove(pod);
      else if (plural === 'nodes' && object.spec.unschedulable && !previous.spec.unschedulable)
        this.onCordon(object.metadata.name);
      else if (plural === 'pods' && object.metadata.deletionTimestamp && !previous.metadata.deletionTimestamp)
        this.onEvicted(object);
    });
  }

  schedule({ name: node }: Life, controlPlane: boolean) {
    const { stage } = this;
    const { cluster } = stage;
    if (controlPlane) cluster.patch('nodes', undefined, node, { metadata: { labels: { [CONTROL_PLANE]: '' } } });
    const labels = { [MUST_LEAVE]: 'yes' };
    const agent = { apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'agent', uid: 'agent', controller: true };
    if (stage.chance(0.3)) this.addPod(node, 'agent', { ownerReferences: [agent] });
    if (stage.chance(0.7)) this.addPod(node, 'web', { labels });
    if (stage.chance(0.3)) this.addPod(node, 'tolerant', { labels });
    if (stage.chance(0.3)) {
      const budget = this.addPod(node, 'db', { labels: { ...labels, budget: `db-${this.made + 1}` } });
      cluster.create({
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name: budget, namespace: SHOP },
        spec: { selector: { matchLabels: { budget } } },
        status: { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1 },
      });
    }
    if (stage.chance(0.2)) {
      const namespace = `${CLOSING}-${this.made}`;
      this.addPod(node, CLOSING, { labels, namespace });
      cluster.delete('namespaces', undefined, namespace);
    }
  }

  deleteNode(life: Life) {
    const { cluster, checker } = this.stage;
    if (checker.lives.get(life.name) !== life || !cluster.get('nodes', undefined, life.name)) return;
    this.stage.note(() => `Node ${life.name} is deleted by hand`);
    life.nodeStopped = true;
    cluster.delete('nodes', undefined, life.name);
  }

  /** What holds a drain up gives way in the end. */
  private onCordon(node: string) {
    const { stage } = this;
    for (const pod of this.podsOn(node)) {
      const { name, labels } = pod.metadata;
      const allow = () =>
        stage.cluster.patch('poddisruptionbudgets', SHOP, name, { status: { disruptionsAllowed: 1 } }, 'status');
      if (labels?.budget) stage.later(stage.between(0, 40 * SECOND), allow);
      if (name.startsWith(CLOSING)) stage.later(stage.between(0, 40 * SECOND), () => this.remove(pod));
    }
  }

  private onEvicted(pod: Loose) {
    const { stage } = this;
    const { nodeName } = pod.spec;
    if (pod.metadata.name.startsWith('tolerant')) this.addPod(nodeName, 'tolerant', {});
    // Only a kubelet that still runs can say that a pod has stopped.
    const stop = () => stage.cloud.server(stage.checker.lives.get(nodeName)?.serverId ?? '') && this.remove(pod);
    stage.later(stage.between(100, 5 * SECOND), stop);
  }

  private addPod(nodeName: string, app: string, metadata: object) {
    const name = `${app}-${++this.made}`;
    this.stage.cluster.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace: SHOP, ...metadata },
      spec: { nodeName },
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    });
    return name;
  }

  private podsOn(node: string) {
    return this.stage.cluster.list<Loose>('pods').filter(({ spec }) => spec.nodeName === node);
  }

  private remove({ metadata: { namespace, name } }: Loose) {
    if (this.stage.cluster.get('pods', namespace, name)) this.stage.cluster.delete('pods', namespace, name);
  }
}
