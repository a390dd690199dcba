import { runAll } from '../../functions/all.ts';
import type { Notice } from '../../shared/lifecycle/notice.ts';
import type { Clock } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { type HttpRequest, type HttpResponse, NoAnswer, type Transport } from '../../shared/platform/transport.ts';
import type { Outgoing, Queues } from '../../shared/queue/queues.ts';
import { createRuntime, type Runtime } from '../../shared/reconcile/runtime.ts';
import { SAMPLE_NAMESPACE } from '../../shared/simulator/samples.ts';
import type { Loose } from './dialects.ts';
import { CLUSTER, type Stage } from './stage.ts';

export const FAULTS = ['crash-before', 'crash-after', 'fail', 'lose-answer', 'late'] as const;
export type Fault = (typeof FAULTS)[number];

/** One call to the cluster, the cloud or the queues. */
export interface Call {
  label: string;
  writes: boolean;
}

// A new one each time: a shared one would keep every history that ever waited on it in memory.
const never = () => new Promise<never>(() => {});
const RESTART_MS = 2000;
/** Past every call's deadline, and within the time that the controller gives a create to land. */
const LATE_MS = 55_000;

/** One memory: a copy of the controller, or a Lambda container. Any call across its boundary can go wrong. */
export class Process {
  readonly runtime: Runtime;
  private readonly stage: Stage;
  private readonly stop = new AbortController();
  private readonly skewMs: number;
  private readonly afterCrash: () => void;
  private dead = false;
  private stalledUntil = 0;
  /** What waits for it to be thawed, while it is frozen. */
  private frozen: (() => void)[] | undefined;

  constructor(stage: Stage, skewMs: number, afterCrash: () => void) {
    this.stage = stage;
    this.skewMs = skewMs;
    this.afterCrash = afterCrash;
    const { random, dialect, bug, policy } = stage;
    const complain = (fields: Loose, message: string) => {
      if (fields.frames && fields.error !== 'Injected' && fields.name !== 'Injected')
        stage.checker.violate('no crash', `${message}: ${JSON.stringify(fields)}`);
    };
    const say = (fields: Loose, message: string) =>
      stage.note(() => `  ${fields.machine?.split('/')[1] ?? 'controller'}: ${message}`);
    const options = {
      clock: this.clock(),
      random,
      transport: this.transport(),
      queues: this.queues(),
      history: stage.history,
      cluster: () => Promise.resolve({ server: CLUSTER, headers: {} }),
      log: { ...silentLog, info: say, warn: say, error: complain },
      namespace: SAMPLE_NAMESPACE,
      apis: dialect.apis,
      policy,
      notifiers: [{ name: 'pager', send: (notice: Notice) => this.notify(notice) }],
    };
    this.runtime = createRuntime({ ...options, ...bug?.(options) });
    stage.processes.add(this);
  }

  /** All five functions in one process, which is started again whenever it crashes. */
  static runAll(stage: Stage, skewMs: number) {
    const restart = () => void stage.clock.sleep(RESTART_MS).then(() => Process.runAll(stage, skewMs));
    const { runtime, stop } = new Process(stage, skewMs, restart);
    runAll(runtime, stop.signal).catch((error) => stage.checker.violate('no crash', String(error?.stack)));
  }

  /** kill -9: nothing more leaves it, and nothing more reaches it. */
  crash() {
    if (this.dead) return;
    this.dead = true;
    this.stop.abort();
    this.stage.processes.delete(this);
    this.afterCrash();
  }

  /** It stands still between two calls, as a paused VM does, and then carries on. */
  stall(ms: number) {
    this.stalledUntil = this.stage.clock.now() + ms;
    this.stage.checker.onDelay(ms);
  }

  /** No timer fires in it, and no answer reaches it, until it is thawed. */
  freeze() {
    this.frozen ??= [];
  }

  thaw() {
    for (const wake of this.frozen ?? []) wake();
    this.frozen = undefined;
  }

  private async resume() {
    const { clock } = this.stage;
    while (this.frozen || clock.now() < this.stalledUntil) {
      if (this.frozen) await new Promise<void>((wake) => this.frozen!.push(wake));
      else await clock.sleep(this.stalledUntil - clock.now());
    }
    if (this.dead) await never();
  }

  private clock(): Clock {
    const { clock } = this.stage;
    return {
      now: () => clock.now() + this.skewMs,
      sleep: (ms, signal) => clock.sleep(ms, signal).then(() => this.resume()),
    };
  }

  /** Every call takes some time on its way out, so that deliveries interleave at each one. */
  private async cross<T>(
    call: Call,
    effect: () => T | Promise<T>,
    refuse: (timedOut: boolean) => T,
    { timeoutMs, signal }: Pick<HttpRequest, 'timeoutMs' | 'signal'>,
  ): Promise<T> {
    const { stage } = this;
    if (this.dead) return never();
    if (signal?.aborted) return refuse(true);
    const fault = stage.faultFor(call);
    if (fault) stage.note(() => `FAULT ${fault}: ${call.label}`);
    if (fault === 'crash-before') return (this.crash(), never());
    if (fault === 'late') {
      stage.later(stage.lateness(call, LATE_MS), effect);
      stage.checker.onDelay(timeoutMs);
      await stage.clock.sleep(timeoutMs, signal);
    } else await stage.clock.sleep(stage.latency());

    const answer = fault === 'fail' || fault === 'late' ? undefined : await effect();
    if (fault === 'crash-after') this.crash();
    await this.resume();
    // An abort does not call back a request that has left.
    if (signal?.aborted) return refuse(true);
    return fault ? refuse(fault !== 'fail') : (answer as T);
  }

  private notify(notice: Notice) {
    const refuse = () => {
      throw new Error('the receiver does not answer');
    };
    const hear = () => this.stage.checker.notices.hear(notice);
    return this.cross({ label: 'notify', writes: true }, hear, refuse, { timeoutMs: 5000 });
  }

  private transport(): Transport {
    const { stage } = this;
    const refuse = (timedOut: boolean): HttpResponse => {
      if (timedOut) throw new NoAnswer('no answer', true);
      return { status: 503, headers: {}, body: '<html>Service Unavailable</html>' };
    };
    return {
      send: (request) => {
        const writes = request.method !== 'GET' && !request.url.endsWith('/auth/tokens');
        const call = { label: `${request.method} ${request.url.slice(8)}`, writes };
        if (this.dead) return never();
        return this.cross(call, request.signal?.aborted ? never : stage.depart(request), refuse, request);
      },
      stream: (request) => (this.dead ? never() : Promise.resolve(this.watch(request))),
    };
  }

  private watch(request: HttpRequest) {
    const { stage } = this;
    const { status, lines } = stage.cluster.watch(request);
    const resume = () => this.resume();
    const { signal } = request;
    const hangUp = () => void lines[Symbol.asyncIterator]().return?.();
    async function* lagging() {
      if (signal?.aborted) hangUp();
      signal?.addEventListener('abort', hangUp);
      try {
        for await (const line of lines) {
          if (stage.watchLagMs > 0) await stage.clock.sleep(stage.watchLagMs);
          await resume();
          yield line;
        }
      } finally {
        signal?.removeEventListener('abort', hangUp);
      }
      if (signal?.aborted) throw new NoAnswer('aborted', true);
    }
    return { status, lines: lagging() };
  }

  private queues(): Queues {
    const { queues } = this.stage;
    const refuse = () => {
      throw Object.assign(new Error('the queue failed'), { name: 'Injected' });
    };
    const write = (label: string, effect: () => Promise<void>, signal?: AbortSignal) =>
      this.cross({ label, writes: true }, effect, refuse, { timeoutMs: 10_000, signal });
    return {
      send: async (messages: readonly Outgoing[], signal) => {
        if (messages.length > 0)
          await write(`send to ${messages[0]!.queue}`, () => queues.send(this.stage.mangle(messages)), signal);
      },
      remove: (queue, receipt) => write(`remove from ${queue}`, () => queues.remove(queue, receipt)),
      putBack: (queue, receipt, delay) => write(`put back on ${queue}`, () => queues.putBack(queue, receipt, delay)),
      receive: async (queue, options) => {
        const deliveries = await queues.receive(queue, options);
        await this.resume();
        return deliveries;
      },
      depth: (queue) => queues.depth(queue),
      close: () => undefined,
    };
  }
}
