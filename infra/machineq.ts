import { CfnOutput, Stack } from 'aws-cdk-lib';
import type { Dashboard } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { type IGrantable, type IManagedPolicy, type IRole, ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { type ITopic, Subscription, SubscriptionProtocol } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { DEFAULT_HISTORY_DAYS } from '../shared/history/history.ts';
import { QUEUE_NAMES, WORK_QUEUES, type WorkQueue } from '../shared/queue/queues.ts';
import { checkProps } from './check-props.ts';
import { environmentOf } from './environment.ts';
import { grantLeaseAlarm, scheduledForwarder, webIdentityRole } from './forwarder.ts';
import { Functions } from './functions.ts';
import { createHistoryTable, grantHistoryRead, grantHistoryWrite } from './history.ts';
import { type Alarms, createAlarms, createDashboard, createTopic } from './monitoring.ts';
import { grantNotify } from './notifications.ts';
import { grantOperate, grantView } from './operators.ts';
import type { MachineQProps } from './props.ts';
import { createQueues, pascalCase, type StackQueues } from './queues.ts';

export type { EksProps, InClusterForwarderProps, MachineQProps } from './props.ts';

/** The controller for one cluster. Nothing in it has a fixed name, so any number can share an account or a stack. */
export class MachineQ extends Construct {
  readonly queues: Readonly<StackQueues>;
  /** `forward` is absent when the forwarder runs in the cluster. */
  readonly functions: Readonly<Record<WorkQueue, lambda.Function> & { forward?: lambda.Function }>;
  /** Present when the forwarder runs in the cluster. */
  readonly forwarderRole?: IRole;
  /** Absent when `historyDays` is 0. */
  readonly historyTable?: ITable;
  readonly alarmTopic: ITopic;
  readonly alarms: Alarms;
  readonly dashboard: Dashboard;
  /** What `grantOperate` gives, for people and roles outside this app. It is attached to nobody. */
  readonly operatorPolicy: IManagedPolicy;
  /** The same for `grantView`. */
  readonly viewerPolicy: IManagedPolicy;

  constructor(scope: Construct, id: string, props: MachineQProps) {
    super(scope, id);
    checkProps(this.node.path, props);
    const stack = Stack.of(this);
    const pathInStack = this.node.path.slice(stack.node.path.length + 1);
    const service = `${stack.stackName}/${pathInStack}`;

    const queues = (this.queues = createQueues(this));
    const topic = (this.alarmTopic = props.alarmTopic ?? createTopic(this));
    const { historyDays: days = DEFAULT_HISTORY_DAYS } = props;
    const table = (this.historyTable = days > 0 ? createHistoryTable(this) : undefined);
    const history = table && { name: table.tableName, days };
    const functions = new Functions(this, props, queues, environmentOf(this, props, service, queues, topic, history));
    const steps = Object.fromEntries(WORK_QUEUES.map((name) => [name, functions.step(name)])) as MachineQ['functions'];
    if (props.inClusterForwarder) {
      this.functions = steps;
      this.forwarderRole = webIdentityRole(this, props.inClusterForwarder, queues, props.namespace);
    } else {
      this.functions = { forward: scheduledForwarder(this, functions, queues), ...steps };
    }
    const forwarder = this.forwarderRole ?? this.functions.forward;
    if (props.takeOver && forwarder) grantLeaseAlarm(forwarder, queues);
    for (const writer of [forwarder, ...Object.values(steps)]) if (table && writer) grantHistoryWrite(writer, table);

    grantNotify(steps.poll.role!, topic, props);
    if (props.alarmEmail) {
      new Subscription(this, 'AlarmEmail', { topic, protocol: SubscriptionProtocol.EMAIL, endpoint: props.alarmEmail });
    }
    const watched = { service, queues, functions: this.functions };
    this.alarms = createAlarms(this, watched, topic);
    this.dashboard = createDashboard(this, watched, this.alarms);
    const policy = (id: string, purpose: string, grant: typeof grantView): ManagedPolicy => {
      // A new description would replace the policy, which cannot be deleted while it is attached.
      const created = new ManagedPolicy(this, id, { description: `machineq's commands and console: ${purpose}` });
      grant(created, stack, this);
      return created;
    };
    this.operatorPolicy = policy('OperatorPolicy', 'look and act', grantOperate);
    this.viewerPolicy = policy('ViewerPolicy', 'look only', grantView);

    // The commands find a stack's parts by the endings of these keys, so CDK's hash must not follow them.
    const output = (ending: string, value: string): void =>
      new CfnOutput(this, ending, { value }).overrideLogicalId(pascalCase(pathInStack) + ending);
    for (const name of QUEUE_NAMES) output(`${pascalCase(name)}QueueUrl`, queues[name].queueUrl);
    if (this.forwarderRole) output('ForwarderRoleArn', this.forwarderRole.roleArn);
    if (history) {
      output('HistoryTableName', history.name);
      output('HistoryDays', `${days}`);
    }
    output('AlarmTopicArn', topic.topicArn);
    output('DashboardName', this.dashboard.dashboardName);
    output('OperatorPolicyArn', this.operatorPolicy.managedPolicyArn);
    output('ViewerPolicyArn', this.viewerPolicy.managedPolicyArn);
  }

  /** Gives all that the commands and the console need in AWS. */
  grantOperate(operator: IGrantable): void {
    grantOperate(operator, Stack.of(this), this);
  }

  /** Gives what the commands that change nothing, and a read-only console, need in AWS. */
  grantView(viewer: IGrantable): void {
    grantView(viewer, Stack.of(this), this);
  }

  /** Lets an operator's role read the history, and add its actions. */
  grantHistory(operator: IGrantable): void {
    if (!this.historyTable) return;
    grantHistoryRead(operator, this.historyTable);
    grantHistoryWrite(operator, this.historyTable);
  }
}
