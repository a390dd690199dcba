import { holderOf } from '../../../shared/kubernetes/lease.ts';
import { Sessions } from '../../../shared/openstack/cloud.ts';
import { proposeRelease, proposeTakeBack } from '../../../shared/operations/release.ts';
import { SECOND } from '../../../shared/platform/clock.ts';
import { noMeter } from '../../../shared/platform/meter.ts';
import type { Transport } from '../../../shared/platform/transport.ts';
import { SAMPLE_NAMESPACE as NS } from '../../../shared/simulator/samples.ts';
import { STOCK_LEASE, StockController, stockLease, stockMachine } from '../../support/stock-controller.ts';
import type { Life } from '../checker.ts';
import type { Loose } from '../dialects.ts';
import { command, insist } from '../operator.ts';
import type { People } from '../people.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

/** How long a displaced leader may go on working. */
const LINGER_MS = 130 * SECOND;

/** machineq takes over from the stock controller at any point of its work, and may hand back and take over again. */
export function takeOver(stage: Stage, people: People): Theme {
  stage.policy = { takeOver: true };
  return {
    maxSkewMs: 20 * SECOND,
    // No lookalikes: the stock controller would take them.
    populate: () => {
      for (let index = stage.between(0, 1); index >= 0; index--) people.create(`m${index}`, 'plain');
    },
    lead: async (start) => {
      void new StockTerm(stage).serve();
      await stage.runUntil(() => false, stage.between(0, stage.pick([500, 5 * SECOND])));
      start();
      await stage.runUntil(() => false, stage.between(140 * SECOND, 155 * SECOND));
    },
    storm: (stormMs) => {
      if (stage.chance(0.5)) stage.later(stage.between(0, stormMs), () => people.create('new', 'plain'));
      if (stage.chance(0.5))
        stage.later(stage.between(0, stormMs + 10 * SECOND), () => stage.meanwhile(() => handBack(stage)));
    },
  };
}

async function handBack(stage: Stage) {
  stage.note(() => 'the namespace is released');
  const report = await command(stage, (runtime) => proposeRelease(runtime, []));
  stage.note(() => `the release ${report ? `ends with ${report.refused.length} refusals` : 'fails'}`);
  // It stands for election whatever the command said.
  if (!holderOf(stage.cluster.get('leases', NS, STOCK_LEASE), stage.clock.now())) void new StockTerm(stage).serve();
  await stage.clock.sleep(stage.between(0, 20 * SECOND));
  stage.note(() => 'the release is undone');
  await insist(stage, (runtime) => proposeTakeBack(runtime, []));
}

/** One spell of the stock controller as leader. It meets the cloud's outages, but no faults of its own. */
class StockTerm {
  private readonly stage: Stage;
  private readonly sessions: Sessions;
  private over = false;

  constructor(stage: Stage) {
    this.stage = stage;
    const { clock, cloud, checker } = stage;
    const send: Transport['send'] = async (request) => {
      await clock.sleep(stage.latency());
      if (this.over) return new Promise(() => {});
      const response = cloud.handle(request);
      if (request.method !== 'GET') stage.note(() => `stock: ${request.method} ${request.url} -> ${response.status}`);
      for (const life of checker.lives.values()) checker.checkOneServer(life);
      return response;
    };
    const transport = { send, stream: () => Promise.reject(new Error('the cloud has no streams')) };
    this.sessions = new Sessions({ transport, clock, meter: noMeter });
  }

  async serve() {
    const { stage } = this;
    const { cluster, clock, checker } = stage;
    const { spec }: Loose = stockLease(clock.now());
    if (cluster.get('leases', NS, STOCK_LEASE)) cluster.patch('leases', NS, STOCK_LEASE, { spec });
    else cluster.create(stockLease(clock.now()));
    stage.note(() => 'the stock controller leads');
    checker.controls.stockAtWork = true;
    void this.work();

    const displaced = new AbortController();
    const unsubscribe = cluster.onChange(({ object }: Loose) => {
      if (object.metadata.name === STOCK_LEASE && object.spec.holderIdentity !== spec.holderIdentity) displaced.abort();
    });
    while (!displaced.signal.aborted) {
      cluster.patch('leases', NS, STOCK_LEASE, { spec: stockLease(clock.now()).spec });
      await clock.sleep(26 * SECOND, displaced.signal);
    }
    unsubscribe();
    await clock.sleep(stage.pick([0, stage.between(0, 3 * SECOND), LINGER_MS]));
    this.over = true;
    checker.controls.stockAtWork = false;
    stage.note(() => 'the stock controller has stopped');
  }

  private async work() {
    const { checker, clock } = this.stage;
    while (!this.over) {
      // The stock controller's own incidents are not on trial, so it leaves alone what would bring them out.
      const sound = ({ shape, copy, harmedAt, portDeleted, failed }: Life) =>
        shape === 'plain' && !copy && harmedAt === undefined && !portDeleted && !failed;
      for (const life of [...checker.lives.values()])
        if (sound(life) && this.serves(life)) await this.reconcile(life).catch(() => undefined);
      await clock.sleep(SECOND);
    }
  }

  private async reconcile(life: Life) {
    const { cloud, clock, cluster, checker } = this.stage;
    const { name } = life;
    const session = this.sessions.for({ cloudsYaml: cloud.cloudsYaml(), cloudName: 'openstack' });
    const stock = new StockController(session, clock);
    const show = (serverId?: string) => {
      const { metadata, spec, status }: Loose = stockMachine({ name }, clock.now(), serverId);
      cluster.patch('machines', NS, name, { metadata, spec: { providerID: spec.providerID } });
      cluster.patch('machines', NS, name, { status }, 'status');
    };
    if (life.deleting && life.serverId) {
      if (cloud.server(life.serverId)) await stock.destroy(life.serverId);
      if (!this.serves(life) || Object.values(checker.holdings(life)).flat().length > 0) return;
      if (cluster.get('nodes', undefined, name)) cluster.delete('nodes', undefined, name);
      cluster.patch('machines', NS, name, { metadata: { finalizers: null } });
    } else if (!life.deleting && !life.serverId) {
      if (!checker.machine(life).status?.phase) show();
      const id = await stock.build({ name }, 'boot');
      if (this.serves(life) && checker.workingServers(life).some((server) => server.id === id)) show(id);
    }
  }

  private serves(life: Life) {
    return !this.over && this.stage.checker.lives.get(life.name) === life;
  }
}
