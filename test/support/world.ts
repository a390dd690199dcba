import { inject, onTestFinished } from 'vitest';
import { runAll } from '../../functions/all.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import { createRuntime, type RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { SAMPLE_NAMESPACE, sampleMachine, sampleNode, sampleSecrets } from '../../shared/simulator/samples.ts';
import { runAsLambda } from './lambda-shape.ts';
import { MemoryHistory } from './memory-history.ts';
import { MemoryQueues } from './memory-queues.ts';
import { seededRandom } from './seeded-random.ts';
import { SimulatedNetwork } from './simulated-network.ts';
import { VirtualClock } from './virtual-clock.ts';

declare module 'vitest' {
  interface ProvidedContext {
    shape?: 'lambda';
  }
}

/** The project `lambda` runs scenarios again, with five functions that share no memory in place of each process. */
export const ON_LAMBDA = inject('shape') === 'lambda';

export const NS = SAMPLE_NAMESPACE;
export const CLUSTER = 'https://cluster.test';
export const CLOUD = 'https://cloud.test';
export const NOTHING = { servers: 0, ports: 0, trunks: 0, floatingIps: 0, volumes: 0 };

// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Loose = any;

/** Matches requests by method and URL, for `network.inject`. */
export const calls = (method: string, url: RegExp) => (request: HttpRequest) =>
  request.method === method && url.test(request.url);
export const boots = calls('POST', /\/servers$/);

/** The real functions on a simulated clock, queue, cluster and cloud. */
export class World {
  readonly clock = new VirtualClock();
  readonly random = seededRandom(1);
  readonly cloud = new SimulatedCloud({ clock: this.clock, random: this.random, origin: CLOUD });
  readonly cluster = new SimulatedCluster({ clock: this.clock, random: this.random });
  readonly queues = new MemoryQueues({ clock: this.clock, random: this.random });
  readonly history = new MemoryHistory(this.clock);
  readonly network = new SimulatedNetwork({ clock: this.clock });
  readonly logs: Loose[] = [];
  private readonly options: Partial<RuntimeOptions>;
  private readonly processes = new Set<{ stop: AbortController; dead: boolean }>();

  constructor({ start = true, ...options }: Partial<RuntimeOptions> & { start?: boolean } = {}) {
    this.options = options;
    this.network.latencyMs = 10;
    this.network.attach(CLUSTER, this.cluster);
    this.network.attach(CLOUD, this.cloud);
    for (const secret of sampleSecrets(this.cloud.cloudsYaml())) this.cluster.create(secret);
    if (start) this.start();
    onTestFinished(() => {
      this.kill();
      const crash = this.logs.find((line) => line.frames);
      if (crash && !this.expectsCrashes) throw new Error(`the controller crashed: ${JSON.stringify(crash, null, 2)}`);
    });
  }

  expectsCrashes = false;

  /** A world whose Machines have all joined. */
  static async running(names = ['worker-1'], spec = {}, options: Partial<RuntimeOptions> = {}) {
    const world = new World(options);
    for (const name of names) world.apply(name, spec);
    for (const name of names) await world.reach(name, 'Provisioned');
    for (const name of names) world.join(name);
    for (const name of names) await world.reach(name, 'Running');
    return world;
  }

  /** What one process would have. Once `life.dead`, none of its calls leaves or returns. */
  runtime(options: Partial<RuntimeOptions> = {}, life = { dead: false }) {
    const never = new Promise<never>(() => {});
    const mortal = <T extends object>(target: T) =>
      new Proxy(target, {
        get:
          (object: Loose, key) =>
          async (...args: unknown[]) => {
            if (life.dead) return never;
            const result = object[key](...args);
            await Promise.allSettled([result]);
            return life.dead ? never : result;
          },
      }) as T;
    const write = (level: string) => (fields: object, message: string) =>
      void this.logs.push({ level, message, ...fields });
    return createRuntime({
      clock: this.clock,
      random: this.random,
      transport: mortal(this.network),
      queues: mortal(this.queues),
      history: mortal(this.history),
      cluster: async () => ({ server: CLUSTER, headers: {} }),
      log: { debug: write('debug'), info: write('info'), warn: write('warn'), error: write('error') },
      ...this.options,
      ...options,
    });
  }

  /** Starts a controller process, beside any others. */
  start(options: Partial<RuntimeOptions> = {}) {
    const process = { stop: new AbortController(), dead: false };
    this.processes.add(process);
    if (!ON_LAMBDA) return void runAll(this.runtime(options, process), process.stop.signal);
    const { policy } = { ...this.options, ...options };
    runAsLambda(
      (defaults) => this.runtime({ ...options, policy: { ...defaults, ...policy } }, process),
      process.stop.signal,
    );
  }

  /** kill -9 for every process. */
  kill() {
    for (const process of this.processes) {
      process.dead = true;
      process.stop.abort();
    }
    this.processes.clear();
  }

  restart() {
    this.kill();
    this.start();
  }

  runFor({ minutes = 0, seconds = 0 }) {
    return this.clock.advance(minutes * MINUTE + seconds * SECOND);
  }

  async until(what: string, holds: () => unknown, minutes = 10) {
    if (await this.clock.runUntil(() => Boolean(holds()), minutes * MINUTE)) return;
    const log = this.logs.slice(-15).map((line) => `${line.machine ?? ''} ${line.message}`);
    throw new Error(`not within ${minutes} minutes: ${what}\n${log.join('\n')}`);
  }

  reach(name: string, phase: string, minutes = 10) {
    return this.until(`${name} is ${phase}`, () => this.machine(name)?.status?.phase === phase, minutes);
  }

  /** Waits until the Machine says that it is held up by this cause. */
  async heldBy(name: string, reason: string, minutes = 10) {
    await this.until(`${name} reports ${reason}`, () => this.condition(name, 'Reconciled')?.reason === reason, minutes);
    return this.condition(name, 'Reconciled');
  }

  gone(name: string, minutes = 10) {
    return this.until(`${name} is gone`, () => !this.machine(name), minutes);
  }

  apply(name: string, spec = {}) {
    return this.cluster.create<Loose>(sampleMachine(name, spec));
  }

  edit(name: string, value: object) {
    this.patch(name, { spec: { providerSpec: { value } } });
  }

  patch(name: string, patch: object, subresource?: 'status') {
    this.cluster.patch('machines', NS, name, patch, subresource);
  }

  delete(name: string) {
    this.cluster.delete('machines', NS, name);
  }

  /** Plays the kubelet, and OpenShift's link controller. */
  join(name: string) {
    this.cluster.create(sampleNode(name, this.machine(name).spec.providerID));
    this.patch(name, { status: { nodeRef: { kind: 'Node', name } } }, 'status');
  }

  setNodeReady(name: string, status: string) {
    this.cluster.patch('nodes', undefined, name, { status: { conditions: [{ type: 'Ready', status }] } }, 'status');
  }

  machine(name: string): Loose {
    return this.cluster.get('machines', NS, name);
  }

  node(name: string): Loose {
    return this.cluster.get('nodes', undefined, name);
  }

  record(name: string): Loose {
    return JSON.parse(this.machine(name).metadata.annotations[RECORD_ANNOTATION]);
  }

  condition(name: string, type: string): Loose {
    return this.machine(name)?.status?.conditions?.find((condition: Loose) => condition.type === type);
  }

  events(name: string): Loose[] {
    return this.cluster.list<Loose>('events').filter((event) => event.involvedObject.name === name);
  }

  letters(): Loose[] {
    return this.queues.peek('dead-letter').map(({ body }) => JSON.parse(body));
  }

  /** The one live server of that name. */
  server(name: string) {
    const named = this.cloud.inventory().servers.filter((server) => server.name === name);
    if (named.length !== 1) throw new Error(`${named.length} servers are named ${name}`);
    return named[0]!;
  }

  /** Counted from the cloud. */
  counts() {
    const inventory: Loose = this.cloud.inventory();
    return Object.fromEntries(Object.keys(NOTHING).map((kind) => [kind, inventory[kind].length]));
  }
}
