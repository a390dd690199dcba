import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import type { Meter } from '../platform/meter.ts';
import { SharedLookups } from '../platform/shared-lookups.ts';
import { type Depth, QUEUE_NAMES, type QueueName, type Queues, withSend } from '../queue/queues.ts';

const CALL_BUCKETS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const AGE_BUCKETS = [1, 5, 10, 20, 30, 60, 120, 180, 300, 480, 600, 1200, 3600];
/** A healthy watch is renewed every 45 s. */
const SILENT_AFTER_MS = 2 * MINUTE;
/** SQS charges for each look, whoever scrapes and however often. */
const KEEP_DEPTH_MS = 10 * SECOND;
/** Prometheus gives a scrape 10 s, and a queue that hangs must not take the other metrics with it. */
const DEPTH_WAIT_MS = 3 * SECOND;

/** The measurements of one process, for Prometheus, and whether that process is doing its job. */
export class Metrics implements Meter {
  private readonly registry = new Registry();
  private readonly steps = this.histogram(
    'machineq_step_duration_seconds',
    'Deliveries and cloud scans, by how they ended.',
    ['step', 'outcome'],
    CALL_BUCKETS,
  );
  private readonly cloudCalls = this.histogram(
    'machineq_cloud_call_duration_seconds',
    'Calls to OpenStack. The status is "none" when no answer came.',
    ['service', 'method', 'status'],
    CALL_BUCKETS,
  );
  private readonly phases = this.histogram(
    'machineq_time_to_phase_seconds',
    "A Machine's age when it reached a phase.",
    ['phase'],
    AGE_BUCKETS,
  );
  private readonly letters = this.counter('machineq_letters_total', 'Dead letters sent.', ['kind', 'code']);
  private readonly sendFailures = this.counter('machineq_queue_send_failures_total', 'Sends that failed.', []);
  private readonly messages = this.gauge('machineq_queue_messages', 'Messages on a queue.', ['queue', 'state']);
  private readonly queueUp = this.gauge('machineq_queue_up', "1 if the queue's depth could be read.", ['queue']);
  private readonly heartbeats = this.gauge(
    'machineq_forwarder_heartbeat_timestamp_seconds',
    'When the forwarder last heard from the cluster, or 0.',
    [],
  );

  private readonly clock: Clock;
  private readonly lookups: SharedLookups;
  private measured: Queues | undefined;
  private heardAt: number | undefined;
  private lastSendFailed = false;

  constructor(clock: Clock) {
    this.clock = clock;
    this.lookups = new SharedLookups(clock);
    collectDefaultMetrics({ register: this.registry });
  }

  step(step: string, outcome: string, ms: number): void {
    this.steps.observe({ step, outcome }, seconds(ms));
  }

  cloudCall(service: string, method: string, status: string, ms: number): void {
    this.cloudCalls.observe({ service, method, status }, seconds(ms));
  }

  phaseReached(phase: string, ms: number): void {
    this.phases.observe({ phase }, seconds(ms));
  }

  letterSent(kind: string, code: string): void {
    this.letters.inc({ kind, code });
  }

  heartbeat(): void {
    this.heardAt = steady(this.clock).now();
    this.heartbeats.set(seconds(this.clock.now()));
  }

  /** The same queues, with their failed sends counted. With `depths`, each scrape also reads how full they are. */
  watch(queues: Queues, { depths }: { depths: boolean }): Queues {
    if (depths) this.measured = queues;
    return withSend(queues, async (messages, signal) => {
      try {
        await queues.send(messages, signal);
        if (messages.length > 0) this.lastSendFailed = false;
      } catch (error) {
        this.lastSendFailed = true;
        this.sendFailures.inc();
        throw error;
      }
    });
  }

  /** Why a new Machine would go unnoticed now. A cloud's outage is no reason: it is one of perhaps many clouds. */
  whyNotReady(): string | undefined {
    if (this.heardAt === undefined) return 'the Machines have not been listed yet';
    if (steady(this.clock).now() - this.heardAt > SILENT_AFTER_MS)
      return 'the cluster has not answered for over 2 minutes';
    return this.lastSendFailed ? 'the last send to the queues failed' : undefined;
  }

  async scrape(): Promise<{ contentType: string; body: string }> {
    const { measured, registry } = this;
    if (measured) await Promise.all(QUEUE_NAMES.map((queue) => this.measure(measured, queue)));
    return { contentType: registry.contentType, body: await registry.metrics() };
  }

  private async measure(queues: Queues, queue: QueueName): Promise<void> {
    const answered = new AbortController();
    const depth = await Promise.race([
      this.lookups.share(queue, () => queues.depth(queue), KEEP_DEPTH_MS).catch(() => undefined),
      this.clock.sleep(DEPTH_WAIT_MS, answered.signal).then(() => undefined),
    ]);
    answered.abort();
    this.queueUp.set({ queue }, depth ? 1 : 0);
    const states: Record<string, keyof Depth> = { ready: 'ready', delayed: 'delayed', in_flight: 'inFlight' };
    for (const [state, field] of Object.entries(states)) {
      // A depth that is unknown must not read as empty, or as what it last was.
      if (depth) this.messages.set({ queue, state }, depth[field]);
      else this.messages.remove({ queue, state });
    }
  }

  private histogram<L extends string>(name: string, help: string, labelNames: L[], buckets: number[]): Histogram<L> {
    return new Histogram({ name, help, labelNames, buckets, registers: [this.registry] });
  }

  private counter<L extends string>(name: string, help: string, labelNames: L[]): Counter<L> {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  private gauge<L extends string>(name: string, help: string, labelNames: L[]): Gauge<L> {
    return new Gauge({ name, help, labelNames, registers: [this.registry] });
  }
}

/** A Machine's age spans two clocks, so it can come out below zero. */
function seconds(ms: number): number {
  return ms > 0 ? ms / SECOND : 0;
}
