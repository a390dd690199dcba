import { PHASES } from '../../shared/lifecycle/conditions.ts';

export const METRIC_NAMESPACE = 'machineq';
/** CloudWatch charges for every combination of a name and its dimensions, for each hour in which it is written. */
export const METRIC_DIMENSION = 'service';
/** Only `OpenProblems` has it too, and only while a problem is open. */
export const REASON_DIMENSION = 'reason';

export const METRIC_UNITS = {
  Steps: 'Count',
  StepRetries: 'Count',
  CloudLatency: 'Milliseconds',
  CloudErrors: 'Count',
  TimeToProvisioned: 'Seconds',
  TimeToRunning: 'Seconds',
  LettersSent: 'Count',
  Heartbeats: 'Count',
  MachinesNew: 'Count',
  MachinesProvisioning: 'Count',
  MachinesProvisioned: 'Count',
  MachinesRunning: 'Count',
  MachinesFailed: 'Count',
  MachinesDeleting: 'Count',
  OpenProblems: 'Count',
  ScanAge: 'Seconds',
  PoisonLetters: 'Count',
  DeliveriesFailed: 'Count',
  NotificationsFailed: 'Count',
  HistoryLost: 'Count',
} as const;
export type MetricName = keyof typeof METRIC_UNITS;

export const COUNTED_PHASES = ['New', ...PHASES] as const;
