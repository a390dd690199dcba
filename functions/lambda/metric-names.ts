export const METRIC_NAMESPACE = 'machineq';
/** The only dimension: CloudWatch charges for every combination of a name and its dimensions. */
export const METRIC_DIMENSION = 'service';

export const METRIC_UNITS = {
  Steps: 'Count',
  StepRetries: 'Count',
  CloudLatency: 'Milliseconds',
  CloudErrors: 'Count',
  TimeToProvisioned: 'Seconds',
  TimeToRunning: 'Seconds',
  LettersSent: 'Count',
  Heartbeats: 'Count',
} as const;
export type MetricName = keyof typeof METRIC_UNITS;
