import { DEFAULT_POLICY, type Policy } from '../../shared/lifecycle/policy.ts';
import { onlyReads } from '../../shared/platform/read-only.ts';
import type { HttpRequest, HttpResponse } from '../../shared/platform/transport.ts';
import type { Outgoing } from '../../shared/queue/queues.ts';
import type { RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { sampleSecrets } from '../../shared/simulator/samples.ts';
import { MemoryHistory } from '../support/memory-history.ts';
import { MemoryQueues } from '../support/memory-queues.ts';
import { seededRandom } from '../support/seeded-random.ts';
import { VirtualClock } from '../support/virtual-clock.ts';
import { Checker } from './checker.ts';
import { type Dialect, type DialectName, DIALECTS } from './dialects.ts';
import { type Call, type Fault, Process } from './process.ts';

export const CLUSTER = 'https://cluster.test';
const CLOUD = 'https://cloud.test';

/** Makes the controller misbehave, by changing what it is given. */
export type Bug = (options: RuntimeOptions) => Partial<RuntimeOptions>;

/** One history's world. Everything that happens in it follows from the seed. */
export class Stage {
  readonly clock = new VirtualClock();
  readonly random;
  readonly cloud;
  readonly cluster;
  readonly queues;
  /** The controller's own store of what happened. */
  readonly history = new MemoryHistory(this.clock);
  readonly dialect: Dialect;
  readonly checker: Checker;
  readonly bug: Bug | undefined;
  readonly processes = new Set<Process>();
  /** Kept only when asked for, since a history can always be replayed. */
  readonly trace: string[] | undefined;

  faultFor: (call: Call) => Fault | undefined = () => undefined;
  lateness = (_call: Call, usualMs: number) => usualMs;
  mangle = (messages: readonly Outgoing[]) => messages;
  policy: Partial<Policy> = {};
  /** Whether calls and messages are meeting faults. */
  stormy = false;
  watchLagMs = 0;
  /** How far the controllers' clocks are apart. */
  maxSkewMs = 0;
  /** Effects and people's deeds that have yet to happen. */
  pending = 0;
  private readonly startedAt = this.clock.now();

  constructor({ seed, dialect, bug, traced }: { seed: number; dialect: DialectName; bug?: Bug; traced?: boolean }) {
    const { clock } = this;
    const random = seededRandom(seed);
    this.random = random;
    this.cloud = new SimulatedCloud({ clock, random, origin: CLOUD });
    this.cluster = new SimulatedCluster({ clock, random });
    this.queues = new MemoryQueues({ clock, random });
    this.dialect = DIALECTS[dialect];
    this.bug = bug;
    this.trace = traced ? [] : undefined;
    for (const secret of sampleSecrets(this.cloud.cloudsYaml())) this.cluster.create(secret);
    this.dialect.setUp(this.cluster, this.cloud);
    this.checker = new Checker(this);
  }

  get buildDeadlineMs() {
    return this.policy.buildDeadlineMs ?? DEFAULT_POLICY.buildDeadlineMs;
  }

  start(skewMs = 0) {
    this.maxSkewMs = Math.max(this.maxSkewMs, Math.abs(skewMs));
    Process.runAll(this, skewMs);
  }

  /** Node keeps a listener, and with it the whole history, for as long as the signal that would remove it has not aborted. */
  end() {
    for (const process of this.processes) process.crash();
  }

  latency() {
    return 1 + Math.floor(this.random.fraction() * 40);
  }

  chance(probability: number) {
    return this.random.fraction() < probability;
  }

  between(least: number, most: number) {
    return least + Math.floor(this.random.fraction() * (most - least + 1));
  }

  pick<T>(items: readonly T[]) {
    return items[this.between(0, items.length - 1)]!;
  }

  later(ms: number, deed: () => unknown) {
    this.pending++;
    void this.clock.sleep(ms).then(() => {
      this.pending--;
      return deed();
    });
  }

  /** A deed that takes time. The history has not settled until it is over. */
  meanwhile(deed: () => Promise<void>) {
    this.pending++;
    void deed().finally(() => this.pending--);
  }

  note(line: () => string) {
    this.trace?.push(`${((this.clock.now() - this.startedAt) / 1000).toFixed(2).padStart(8)}s ${line()}`);
  }

  /** A request leaves the controller. Returns what happens when it arrives. */
  depart(request: HttpRequest): () => HttpResponse {
    if (request.url.startsWith(CLUSTER)) {
      if (request.method === 'GET') return () => this.cluster.handle(request);
      this.checker.onClusterWrite(request);
      return () => {
        const response = this.cluster.handle(request);
        this.note(() => `${request.method} ${request.url.slice('https://'.length)} -> ${response.status}`);
        return response;
      };
    }
    if (onlyReads(request)) return () => this.cloud.handle(request);
    this.checker.onDeparture(request);
    return () => {
      const judge = this.checker.onArrival(request);
      const response = this.cloud.handle(request);
      this.note(() => `cloud: ${request.method} ${request.url.slice(CLOUD.length)} -> ${response.status}`);
      judge(response);
      return response;
    };
  }

  /** Runs until `done`, a violation, or the limit. Answers whether `done` holds. */
  async runUntil(done: () => boolean, limitMs: number) {
    await this.clock.runUntil(() => this.checker.violation !== undefined || done(), limitMs);
    return done();
  }
}
