import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { sampleSecret } from '../../shared/simulator/samples.ts';
import { CLOUD, type Loose, World } from '../support/world.ts';

const OTHER_CLOUD = 'https://other.test';
const FLEET = { networks: [{ subnets: [{ filter: { name: 'fleet-subnet' } }] }] };

export const toCloud = ({ url }: HttpRequest) => url.startsWith(CLOUD);

/** A world with room for hundreds of Machines, which can be asked about all of them cheaply. */
export class FleetWorld extends World {
  /** The most calls that were ever in flight to the first cloud. */
  peakInFlight = 0;
  private readonly latest = new Map<string, Loose>();

  constructor(options?: ConstructorParameters<typeof World>[0]) {
    super(options);
    const { setup } = this.cloud;
    setup.setQuotas({ instances: -1, cores: -1, ram: -1, port: -1 });
    setup.addNetwork('fleet');
    setup.addSubnet('fleet', '10.64.0.0/16', { name: 'fleet-subnet' });
    this.cluster.onChange(({ type, object }: Loose) => {
      if (object.kind !== 'Machine') return;
      if (type === 'DELETED') this.latest.delete(object.metadata.name);
      else this.latest.set(object.metadata.name, object);
    });

    const send = this.network.send.bind(this.network);
    let inFlight = 0;
    this.network.send = (request) => {
      if (!toCloud(request)) return send(request);
      this.peakInFlight = Math.max(this.peakInFlight, ++inFlight);
      return send(request).finally(() => inFlight--);
    };
  }

  /** Returns the spec of a Machine on it. */
  addOtherCloud() {
    const cloud = new SimulatedCloud({ clock: this.clock, random: this.random, origin: OTHER_CLOUD });
    cloud.setup.setQuotas({ instances: -1, cores: -1, ram: -1, port: -1 });
    this.network.attach(OTHER_CLOUD, cloud);
    this.cluster.create(sampleSecret('other-cloud', { 'clouds.yaml': cloud.cloudsYaml() }));
    return { cloudsSecret: { name: 'other-cloud' } };
  }

  applyAll(names: string[], spec: object = FLEET) {
    for (const name of names) this.apply(name, spec);
  }

  /** These three answer with the simulated time that they took. */
  up(names: string[], spec?: object) {
    this.applyAll(names, spec);
    return this.allReach(names, 'Provisioned');
  }

  down(names: string[]) {
    for (const name of names) this.delete(name);
    return this.allReach(names, undefined);
  }

  allReach(names: string[], phase: string | undefined) {
    return this.all(names, `are ${phase ?? 'gone'}`, (machine) =>
      phase ? machine?.status?.phase === phase : !machine,
    );
  }

  /** No trouble is left on record. */
  allSettle(names: string[]) {
    const settled = ({ metadata }: Loose) => !JSON.parse(metadata.annotations[RECORD_ANNOTATION]).hold?.tries;
    return this.all(names, 'have settled', settled);
  }

  async joinAll(names: string[]) {
    for (const name of names) this.join(name);
    await this.allReach(names, 'Running');
  }

  /** Calls that the first cloud received meanwhile. */
  async callsDuring(work: () => Promise<unknown>) {
    const before = this.cloud.calls.total;
    await work();
    return this.cloud.calls.total - before;
  }

  private async all(names: string[], what: string, holds: (machine: Loose) => boolean) {
    const began = this.clock.now();
    const left = [...names];
    const done = () => {
      while (left.length > 0 && holds(this.latest.get(left.at(-1)!))) left.pop();
      return left.length === 0;
    };
    if (!(await this.clock.runUntil(done, 20 * MINUTE))) await this.until(`${left.at(-1)} and others ${what}`, done, 0);
    return this.clock.now() - began;
  }
}
