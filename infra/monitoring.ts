import { Duration, Stack } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { METRIC_DIMENSION, METRIC_NAMESPACE, type MetricName } from '../functions/lambda/metric-names.ts';
import { WORK_QUEUES } from '../shared/queue/queues.ts';
import type { StackQueues } from './queues.ts';
import { TOO_OLD_SECONDS } from './timing.ts';

const period = Duration.minutes(5);
const SILENT_PERIODS = 2;

export interface Watched {
  service: string;
  queues: StackQueues;
  functions: Readonly<Record<string, IFunction>>;
}

export interface Alarms {
  readonly deadLetters: cloudwatch.Alarm;
  readonly oldMessages: cloudwatch.Alarm;
  readonly forwarderSilent: cloudwatch.Alarm;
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

export function createAlarms(scope: Construct, { service, queues }: Watched, topic: ITopic): Alarms {
  const alarm = (
    id: string,
    advice: string,
    options: Omit<cloudwatch.AlarmProps, 'evaluationPeriods'>,
    periods = 1,
  ): cloudwatch.Alarm => {
    const created = new cloudwatch.Alarm(scope, id, {
      alarmDescription: `${service}: ${advice}`,
      comparisonOperator: cloudwatch.ComparisonOperator.GREATER_THAN_THRESHOLD,
      // SQS reports nothing about a queue that has been idle for hours.
      treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
      evaluationPeriods: periods,
      ...options,
    });
    created.addAlarmAction(new SnsAction(topic));
    created.addOkAction(new SnsAction(topic));
    return created;
  };
  const ages = Object.fromEntries(
    WORK_QUEUES.map((name) => [`${name}Age`, queues[name].metricApproximateAgeOfOldestMessage({ period })]),
  );
  const expression = `MAX([${Object.keys(ages).join(', ')}])`;
  return {
    deadLetters: alarm(
      'DeadLettersAlarm',
      'The dead-letter queue holds letters. Each names a Machine that failed or is stuck, and says what to do.',
      { metric: queues['dead-letter'].metricApproximateNumberOfMessagesVisible({ period }), threshold: 0 },
    ),
    oldMessages: alarm(
      'OldMessagesAlarm',
      `A message has waited over ${TOO_OLD_SECONDS / 60} minutes. Look for errors or throttling in its queue's function.`,
      {
        metric: new cloudwatch.MathExpression({ expression, usingMetrics: ages, period, label: 'Oldest message' }),
        threshold: TOO_OLD_SECONDS,
      },
    ),
    forwarderSilent: alarm(
      'ForwarderSilentAlarm',
      'The forwarder is not running or cannot reach the cluster, so changes to Machines go unnoticed. Read its log.',
      {
        metric: ownMetric(service, 'Heartbeats'),
        comparisonOperator: cloudwatch.ComparisonOperator.LESS_THAN_THRESHOLD,
        threshold: 1,
        treatMissingData: cloudwatch.TreatMissingData.BREACHING,
      },
      SILENT_PERIODS,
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
  const { deadLetters, oldMessages, forwarderSilent } = alarms;

  return new cloudwatch.Dashboard(scope, 'Dashboard', {
    widgets: [
      [
        new cloudwatch.AlarmStatusWidget({
          title: service,
          alarms: [deadLetters, oldMessages, forwarderSilent],
          width: 24,
        }),
      ],
      [
        graph('Steps', own('Steps', 'StepRetries')),
        graph("Seconds from a Machine's creation", [...spread('TimeToProvisioned'), ...spread('TimeToRunning')]),
        graph('Dead letters', [...own('LettersSent'), deadLetters.metric]),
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
      [graph('Function throttles', ofFunctions('Throttles'))],
    ],
  });
}
