import type { HttpRequest } from '../../../shared/platform/transport.ts';
import { SAMPLE_NAMESPACE as NS } from '../../../shared/simulator/samples.ts';
import type { Life } from '../checker.ts';
import type { Loose } from '../dialects.ts';
import type { Stage } from '../stage.ts';

export const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';
/** On the pods that a drain has to see off: neither a DaemonSet's, nor one that came after the cordon. */
export const MUST_LEAVE = 'must-leave';
const TURN_LEASE = 'machineq-control-plane-drain';

/** Pods leave by eviction and before their server does, and control-plane Nodes go one at a time. */
export class DrainChecks {
  private readonly stage: Stage;

  constructor(stage: Stage) {
    this.stage = stage;
    stage.cluster.onChange(({ plural, object }: Loose) => {
      if (plural !== 'nodes' || !object.spec.unschedulable) return;
      const cordoned = stage.cluster
        .list<Loose>('nodes')
        .filter(({ metadata, spec }) => spec.unschedulable && CONTROL_PLANE in (metadata.labels ?? {}));
      if (cordoned.length > 1)
        stage.checker.violate('one at a time', `${cordoned.length} control-plane Nodes are cordoned`);
    });
  }

  onClusterWrite({ method, url }: HttpRequest) {
    if (/\/(pods|poddisruptionbudgets)\//.test(url) && !url.includes('/eviction'))
      this.stage.checker.violate('budgets hold', `${method} ${url} goes round the Eviction API`);
  }

  onDestroyed(url: string) {
    const { checker, cluster } = this.stage;
    const life = [...checker.lives.values()].find(({ serverId, copy }) => !copy && serverId && url.includes(serverId));
    const pod =
      life &&
      cluster
        .list<Loose>('pods')
        .find(({ metadata, spec }) => spec.nodeName === life.name && metadata.labels?.[MUST_LEAVE]);
    if (pod) checker.violate('drained first', `${life.name}'s server is deleted under pod ${pod.metadata.name}`);
  }

  onGone({ name }: Life) {
    if (this.turnHolder() === name)
      this.stage.checker.violate('no Lease is left', `${name} is gone, and holds the turn`);
  }

  atTheEnd() {
    const holder = this.turnHolder();
    if (holder) this.stage.checker.violate('no Lease is left', `${holder} still holds the turn`);
  }

  private turnHolder(): string | undefined {
    return this.stage.cluster.get<Loose>('leases', NS, TURN_LEASE)?.spec.holderIdentity;
  }
}
