import { Metrics } from '@aws-lambda-powertools/metrics';
import { SECOND } from '../../shared/platform/clock.ts';
import type { Meter } from '../../shared/platform/meter.ts';
import { METRIC_NAMESPACE, METRIC_UNITS, type MetricName } from './metric-names.ts';

/** No answer, or one that blames the cloud or our login. A 404 or 409 is an ordinary answer to a look-up. */
const CLOUD_ERROR = /^(none|401|403|429|5\d\d)$/;

/** Writes CloudWatch's embedded metric format to the log, which takes no call and no permission. */
export class CloudWatchMeter implements Meter {
  private readonly metrics: Metrics;

  constructor(service: string) {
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

  letterSent(): void {
    this.add('LettersSent', 1);
  }

  heartbeat(): void {
    this.add('Heartbeats', 1);
    // The forwarder's invocation lasts minutes, and an alarm is waiting for this.
    this.flush();
  }

  flush(): void {
    if (this.metrics.hasStoredMetrics()) this.metrics.publishStoredMetrics();
  }

  private add(name: MetricName, value: number): void {
    this.metrics.addMetric(name, METRIC_UNITS[name], value);
  }
}
