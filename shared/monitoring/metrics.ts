import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import type { FleetCounts, Meter } from '../platform/meter.ts';
import { SharedLookups } from '../platform/shared-lookups.ts';
import { type Depth, QUEUE_NAMES, type QueueName, type Queues, withSend, WORK_QUEUES } from '../queue/queues.ts';

const CALL_BUCKETS = [0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const AGE_BUCKETS = [1, 5, 10, 20, 30, 60, 120, 180, 300, 480, 600, 1200, 3600];
/** A healthy watch is renewed every 45 s. */
const SILENT_AFTER_MS = 2 * MINUTE;
/** SQS charges for each look, whoever scrapes and however often. */
const KEEP_DEPTH_MS = 10 * SECOND;
/** Prometheus gives a scrape 10 s, and a queue that hangs must not take the other metrics with it. */
const DEPTH_WAIT_MS = 3 * SECOND;
/** A forwarder that is up to date counts every 10 s. */
const KEEP_COUNTS_MS = 3 * MINUTE;
/** A cloud is scanned every 30 s, but one that fails may ask for a pause of 10 minutes. */
const KEEP_GOOD_SCAN_MS = 5 * MINUTE;
const KEEP_FAILED_SCAN_MS = 15 * MINUTE;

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
  private readonly machines = this.gauge('machineq_machines', 'Machines, by phase.', ['phase']);
  private readonly problems = this.gauge('machineq_open_problems', 'Open problems, by reason.', ['reason']);
  private readonly freezes = this.gauge('machineq_freezes', 'Freezes that hold.', []);
  private readonly freezeEnd = this.gauge(
    'machineq_freeze_end_timestamp_seconds',
    'When the next freeze ends by itself.',
    [],
  );
  private readonly scanAge = this.gauge(
    'machineq_cloud_scan_age_seconds',
    'Time since the last good scan, of the cloud that has gone longest without one.',
    [],
  );
  private readonly deliveryFailures = this.counter(
    'machineq_delivery_failures_total',
    'Messages that were not handled, and will be delivered again.',
    ['queue'],
  );
  private readonly notificationFailures = this.counter(
    'machineq_notification_failures_total',
    'Notices that a receiver did not take.',
    ['receiver'],
  );
  private readonly historyLosses = this.counter(
    'machineq_history_lost_total',
    'Entries that the history never got.',
    [],
  );

  private readonly clock: Clock;
  private readonly lookups: SharedLookups;
  private measured: Queues | undefined;
  private heardAt: number | undefined;
  private lastSendFailed = false;
  private counts: (FleetCounts & { until: number }) | undefined;
  /** The keys name Secrets, so they are no labels. */
  private readonly scans = new Map<string, { goodAt: number; until: number }>();

  constructor(clock: Clock) {
    this.clock = clock;
    this.lookups = new SharedLookups(clock);
    collectDefaultMetrics({ register: this.registry });
    // A series that starts at 1 shows no increase.
    for (const queue of WORK_QUEUES) this.deliveryFailures.inc({ queue }, 0);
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

  fleet(counts: FleetCounts): void {
    const now = steady(this.clock).now();
    const { at = 0, until = 0 } = this.counts ?? {};
    // Those that a heartbeat brings may have stood in the queue.
    if (now >= until || (counts.at ?? at) >= at) this.counts = { ...counts, until: now + KEEP_COUNTS_MS };
  }

  cloudScanned(cloud: string, ageMs: number): void {
    const now = steady(this.clock).now();
    this.scans.set(cloud, { goodAt: now - ageMs, until: now + (ageMs > 0 ? KEEP_FAILED_SCAN_MS : KEEP_GOOD_SCAN_MS) });
  }

  deliveryFailed(queue: string): void {
    this.deliveryFailures.inc({ queue });
  }

  notificationFailed(receiver: string): void {
    this.notificationFailures.inc({ receiver });
  }

  historyLost(entries: number): void {
    this.historyLosses.inc(entries);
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
    this.showFleet();
    return { contentType: registry.contentType, body: await registry.metrics() };
  }

  /** What is outdated is left out, so that it reads neither as zero nor as what it last was. */
  private showFleet(): void {
    const now = steady(this.clock).now();
    const counts = this.counts && now < this.counts.until ? this.counts : undefined;
    const { phases = {}, problems = {}, frozen } = counts ?? {};
    this.machines.reset();
    this.problems.reset();
    for (const [phase, count] of Object.entries<number>(phases)) this.machines.set({ phase }, count);
    for (const [reason, count] of Object.entries<number>(problems)) this.problems.set({ reason }, count);
    show(this.freezes, counts && (frozen?.count ?? 0));
    show(this.freezeEnd, frozen?.nextEnd && seconds(frozen.nextEnd));

    for (const [cloud, { until }] of this.scans) if (now >= until) this.scans.delete(cloud);
    const ages = [...this.scans.values()].map(({ goodAt }) => now - goodAt);
    show(this.scanAge, ages.length > 0 ? seconds(Math.max(...ages)) : undefined);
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

function show(gauge: Gauge<never>, value: number | undefined): void {
  if (value === undefined) gauge.remove();
  else gauge.set(value);
}

/** A Machine's age spans two clocks, so it can come out below zero. */
function seconds(ms: number): number {
  return ms > 0 ? ms / SECOND : 0;
}
