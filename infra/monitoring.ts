import { Duration, Stack } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import {
  COUNTED_PHASES,
  METRIC_DIMENSION,
  METRIC_NAMESPACE,
  type MetricName,
  REASON_DIMENSION,
} from '../functions/lambda/metric-names.ts';
import { WORK_QUEUES, type WorkQueue } from '../shared/queue/queues.ts';
import { LOG_QUERIES } from './log-queries.ts';
import type { StackQueues } from './queues.ts';
import { TOO_OLD_SECONDS, VISIBILITY_SECONDS } from './timing.ts';

const period = Duration.minutes(5);
const SILENT_MINUTES = 10;
/** Until a failed message has come back, so that one that keeps failing is one alarm. */
const LINGER_PERIODS = Math.ceil(VISIBILITY_SECONDS / period.toSeconds());

export interface Watched {
  service: string;
  queues: StackQueues;
  functions: Readonly<Record<WorkQueue, lambda.Function> & { forward?: lambda.Function }>;
}

export interface Alarms {
  /** On while a problem is open, whatever the dead-letter queue holds. */
  readonly deadLetters: cloudwatch.Alarm;
  readonly oldMessages: cloudwatch.Alarm;
  readonly forwarderSilent: cloudwatch.Alarm;
  readonly strayLetters: cloudwatch.Alarm;
  readonly failedDeliveries: cloudwatch.Alarm;
  readonly failedNotifications: cloudwatch.Alarm;
}

function ownMetric(service: string, metricName: MetricName, statistic = 'Sum', label?: string): cloudwatch.Metric {
  const dimensionsMap = { [METRIC_DIMENSION]: service };
  return new cloudwatch.Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap, statistic, period, label });
}

export function createTopic(scope: Construct): ITopic {
  const topic = new Topic(scope, 'Alarms', { enforceSSL: true });
  // Insisting on TLS replaces the default policy, which is what would have let the alarms in.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    }),
  );
  return topic;
}

export function createAlarms(scope: Construct, { service, queues, functions }: Watched, topic: ITopic): Alarms {
  type Options = Partial<cloudwatch.AlarmProps> & Pick<cloudwatch.AlarmProps, 'metric'>;
  const alarm = (id: string, advice: string, options: Options): cloudwatch.Alarm => {
    const created = new cloudwatch.Alarm(scope, id, {
      alarmDescription: `${service}: ${advice}`,
      comparisonOperator: cloudwatch.ComparisonOperator.GREATER_THAN_THRESHOLD,
      threshold: 0,
      // SQS reports nothing about a queue that has been idle for hours, and failures are written only when they happen.
      treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
      evaluationPeriods: 1,
      ...options,
    });
    created.addAlarmAction(new SnsAction(topic));
    return created;
  };
  /** For something that lasts, and whose end is news. */
  const onState = (id: string, advice: string, options: Options): cloudwatch.Alarm => {
    const created = alarm(id, advice, options);
    created.addOkAction(new SnsAction(topic));
    return created;
  };
  /** For something that happened. It clears with time, which is no all-clear, so that is not announced. */
  const onEvent = (id: string, advice: string, metric: cloudwatch.IMetric): cloudwatch.Alarm =>
    alarm(id, advice, { metric, evaluationPeriods: LINGER_PERIODS, datapointsToAlarm: 1 });
  const math = (
    label: string,
    expression: string,
    usingMetrics: Record<string, cloudwatch.IMetric>,
    every = period,
  ): cloudwatch.IMetric => new cloudwatch.MathExpression({ label, expression, usingMetrics, period: every });

  const ages = Object.fromEntries(
    WORK_QUEUES.map((name) => [`${name}Age`, queues[name].metricApproximateAgeOfOldestMessage({ period })]),
  );
  const failures = {
    failed: ownMetric(service, 'DeliveriesFailed'),
    // A function that dies writes no metric of its own.
    ...Object.fromEntries(WORK_QUEUES.map((name) => [`${name}Errors`, functions[name].metricErrors({ period })])),
  };
  const problems = ownMetric(service, 'OpenProblems', 'Maximum');
  return {
    deadLetters: onState(
      'DeadLettersAlarm',
      'A problem is open, or problems are no longer being counted. Run "machineq status".',
      { metric: problems, treatMissingData: cloudwatch.TreatMissingData.BREACHING },
    ),
    oldMessages: onState(
      'OldMessagesAlarm',
      `A message has waited over ${TOO_OLD_SECONDS / 60} minutes. Look for errors or throttling in its queue's function.`,
      { metric: math('Oldest message', `MAX([${Object.keys(ages).join(', ')}])`, ages), threshold: TOO_OLD_SECONDS },
    ),
    forwarderSilent: onState(
      'ForwarderSilentAlarm',
      "No heartbeat passes the poll queue, so changes to Machines go unnoticed. Read the forwarder's log, then the poll function's.",
      {
        // Without the zeros, CloudWatch would go by older heartbeats for some periods more.
        metric: math('Heartbeats', 'FILL(beats, 0)', { beats: ownMetric(service, 'Heartbeats') }, Duration.minutes(1)),
        comparisonOperator: cloudwatch.ComparisonOperator.LESS_THAN_THRESHOLD,
        threshold: 1,
        evaluationPeriods: SILENT_MINUTES,
        treatMissingData: cloudwatch.TreatMissingData.BREACHING,
      },
    ),
    strayLetters: onEvent(
      'StrayLettersAlarm',
      'A dead letter has come that no open problem accounts for. Run "machineq dlq list".',
      // What SQS itself moves there shows only in the queue's depth.
      math('Stray letters', 'FILL(poison, 0) + IF(FILL(problems, 0) > 0, 0, DIFF(FILL(letters, 0)) > 0)', {
        poison: ownMetric(service, 'PoisonLetters'),
        problems,
        letters: queues['dead-letter'].metricApproximateNumberOfMessagesVisible({ period }),
      }),
    ),
    failedDeliveries: onEvent(
      'FailedDeliveriesAlarm',
      'A function crashed or ran out of time. Its message will be delivered again. Read the logs.',
      math('Failed deliveries', `SUM([${Object.keys(failures).join(', ')}])`, failures),
    ),
    failedNotifications: onEvent(
      'FailedNotificationsAlarm',
      'A notice of a problem was not delivered. Look for "Cannot notify" in the log of the poll function.',
      ownMetric(service, 'NotificationsFailed'),
    ),
  };
}

export function createDashboard(scope: Construct, watched: Watched, alarms: Alarms): cloudwatch.Dashboard {
  const { service, queues, functions } = watched;
  const graph = (title: string, left: cloudwatch.IMetric[]): cloudwatch.IWidget =>
    new cloudwatch.GraphWidget({ title, left, width: 8 });
  const own = (...names: MetricName[]): cloudwatch.IMetric[] => names.map((name) => ownMetric(service, name));
  const spread = (name: MetricName): cloudwatch.IMetric[] =>
    ['p50', 'p99'].map((statistic) => ownMetric(service, name, statistic, `${name} ${statistic}`));
  const ofQueues = (name: string): cloudwatch.IMetric[] =>
    WORK_QUEUES.map((label) => queues[label].metric(name, { label, period, statistic: 'Maximum' }));
  const ofFunctions = (name: string): cloudwatch.IMetric[] =>
    Object.entries(functions).map(([label, each]) => each.metric(name, { label, period, statistic: 'Sum' }));
  const highest = (name: MetricName, label?: string): cloudwatch.IMetric => ownMetric(service, name, 'Maximum', label);
  const schema = [METRIC_NAMESPACE, METRIC_DIMENSION, REASON_DIMENSION].join();
  const byReason = new cloudwatch.MathExpression({
    expression: `SEARCH('{${schema}} MetricName="OpenProblems" ${METRIC_DIMENSION}="${service}"', 'Maximum')`,
    label: '',
    period,
  });
  const logGroupNames = Object.values(functions).map(({ logGroup }) => logGroup.logGroupName);
  const tables = LOG_QUERIES.map(({ title, lines }) => [
    new cloudwatch.LogQueryWidget({ title, logGroupNames, queryLines: [...lines, 'limit 100'], width: 24 }),
  ]);

  return new cloudwatch.Dashboard(scope, 'Dashboard', {
    widgets: [
      [
        new cloudwatch.AlarmStatusWidget({
          title: service,
          alarms: Object.values({ ...alarms }),
          width: 24,
        }),
      ],
      [
        graph('Open problems', [highest('OpenProblems', 'All'), byReason]),
        graph(
          'Machines',
          COUNTED_PHASES.map((phase) => highest(`Machines${phase}`, phase)),
        ),
        graph('Seconds since the last good scan', [highest('ScanAge')]),
      ],
      ...tables,
      [
        graph('Steps', own('Steps', 'StepRetries')),
        graph("Seconds from a Machine's creation", [...spread('TimeToProvisioned'), ...spread('TimeToRunning')]),
        graph('Dead letters', [
          ...own('LettersSent', 'PoisonLetters'),
          queues['dead-letter'].metricApproximateNumberOfMessagesVisible({ period }),
        ]),
      ],
      [
        graph('OpenStack calls', [ownMetric(service, 'CloudLatency', 'SampleCount', 'Calls'), ...own('CloudErrors')]),
        graph('OpenStack latency', spread('CloudLatency')),
        graph('Forwarder heartbeats', own('Heartbeats')),
      ],
      [
        graph('Messages waiting', ofQueues('ApproximateNumberOfMessagesVisible')),
        graph('Age of the oldest message', ofQueues('ApproximateAgeOfOldestMessage')),
        graph('Function errors', ofFunctions('Errors')),
      ],
      [
        graph('Function throttles', ofFunctions('Throttles')),
        graph('Failures', own('DeliveriesFailed', 'NotificationsFailed', 'HistoryLost')),
      ],
    ],
  });
}
