import { Metrics } from '@aws-lambda-powertools/metrics';
import { type Clock, MINUTE, SECOND, steady, systemClock } from '../../shared/platform/clock.ts';
import type { FleetCounts, Meter } from '../../shared/platform/meter.ts';
import { COUNTED_PHASES, METRIC_NAMESPACE, METRIC_UNITS, type MetricName, REASON_DIMENSION } from './metric-names.ts';

/** No answer, or one that blames the cloud or our login. A 404 or 409 is an ordinary answer to a look-up. */
const CLOUD_ERROR = /^(none|401|403|429|5\d\d)$/;
/** CloudWatch keeps one point a minute, and the log is paid for by the byte. */
const REPEAT_COUNTS_MS = MINUTE;

/** Writes CloudWatch's embedded metric format to the log, which takes no call and no permission. */
export class CloudWatchMeter implements Meter {
  private readonly metrics: Metrics;
  private readonly clock: Clock;
  private written = { counts: '', at: 0 };

  constructor(service: string, clock: Clock = systemClock) {
    this.clock = steady(clock);
    this.metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: service });
  }

  step(_step: string, outcome: string): void {
    this.add('Steps', 1);
    if (outcome === 'retry') this.add('StepRetries', 1);
  }

  cloudCall(_service: string, _method: string, status: string, ms: number): void {
    this.add('CloudLatency', ms);
    if (CLOUD_ERROR.test(status)) this.add('CloudErrors', 1);
  }

  phaseReached(phase: string, ms: number): void {
    if (phase === 'Provisioned' || phase === 'Running') this.add(`TimeTo${phase}`, ms / SECOND);
  }

  letterSent(kind: string): void {
    this.add('LettersSent', 1);
    if (kind === 'poison') this.add('PoisonLetters', 1);
  }

  heartbeat(): void {
    this.add('Heartbeats', 1);
    // The invocation may last minutes, and an alarm is waiting for this.
    this.flush();
  }

  fleet({ phases, problems }: FleetCounts): void {
    const [counts, at] = [JSON.stringify([phases, problems]), this.clock.now()];
    if (counts === this.written.counts && at - this.written.at < REPEAT_COUNTS_MS) return;
    this.written = { counts, at };
    for (const phase of COUNTED_PHASES) this.add(`Machines${phase}`, phases[phase] ?? 0);
    this.add(
      'OpenProblems',
      Object.values(problems).reduce((sum, count) => sum + count, 0),
    );
    this.flush();
    for (const [reason, count] of Object.entries(problems)) {
      const single = this.metrics.singleMetric();
      single.addDimension(REASON_DIMENSION, reason);
      single.addMetric('OpenProblems', METRIC_UNITS.OpenProblems, count);
    }
  }

  cloudScanned(_cloud: string, ageMs: number): void {
    this.add('ScanAge', Math.max(0, ageMs) / SECOND);
  }

  deliveryFailed(): void {
    this.add('DeliveriesFailed', 1);
  }

  notificationFailed(): void {
    this.add('NotificationsFailed', 1);
  }

  historyLost(entries: number): void {
    this.add('HistoryLost', entries);
  }

  flush(): void {
    if (this.metrics.hasStoredMetrics()) this.metrics.publishStoredMetrics();
  }

  private add(name: MetricName, value: number): void {
    this.metrics.addMetric(name, METRIC_UNITS[name], value);
  }
}
