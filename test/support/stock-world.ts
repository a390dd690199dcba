import { Sessions } from '../../shared/openstack/cloud.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import type { RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { SimulatedNetwork } from './simulated-network.ts';
import {
  STOCK_LEASE,
  StockController,
  stockLease,
  stockMachine,
  type StockOrder,
  type StockStage,
} from './stock-controller.ts';
import { CLOUD, type Loose, NS, World } from './world.ts';

/** A world that the stock controller has run so far. Its calls bypass `network`, which so logs only machineq's. */
export class StockWorld extends World {
  readonly stock: StockController;

  constructor(options: Partial<RuntimeOptions> = {}) {
    super({ ...options, start: false });
    const transport = new SimulatedNetwork({ clock: this.clock });
    transport.attach(CLOUD, this.cloud);
    const sessions = new Sessions({ transport, clock: this.clock, meter: noMeter });
    this.stock = new StockController(
      sessions.for({ cloudsYaml: this.cloud.cloudsYaml(), cloudName: 'openstack' }),
      this.clock,
    );
  }

  /** Runs the clock until the work is over. */
  async finish<T>(work: Promise<T>) {
    let over = false;
    void Promise.allSettled([work]).then(() => (over = true));
    await this.until('the stock controller has finished', () => over);
    return work;
  }

  /** The Machine and its resources, as far as `stage`. Returns the server's id. */
  async stockMakes(order: StockOrder, stage: StockStage = 'active') {
    const id = await this.finish(this.stock.build(order, stage));
    this.cluster.create(stockMachine(order, this.clock.now(), stage === 'active' ? id : undefined));
    return id!;
  }

  async stockRuns(order: StockOrder) {
    const id = await this.stockMakes(order);
    this.join(order.name);
    this.patch(order.name, { status: { phase: 'Running' } }, 'status');
    return id;
  }

  /** Renews the Lease until someone else holds it, or until the returned function is called. */
  stockLeads() {
    const renewal = () => ({ spec: stockLease(this.clock.now()).spec as Loose });
    if (this.lease()) this.cluster.patch('leases', NS, STOCK_LEASE, renewal());
    else this.cluster.create(stockLease(this.clock.now()));
    let stopped = false;
    const renew = async () => {
      while (!stopped && this.lease()?.spec.holderIdentity === renewal().spec.holderIdentity) {
        this.cluster.patch('leases', NS, STOCK_LEASE, renewal());
        await this.clock.sleep(20 * SECOND);
      }
    };
    void renew();
    return () => void (stopped = true);
  }

  lease(): Loose {
    return this.cluster.get('leases', NS, STOCK_LEASE);
  }
}
