import type { Duration } from 'aws-cdk-lib';
import type { ISecurityGroup, IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';

/** An EKS cluster in this account and region, whose authentication mode allows access entries. */
export interface EksProps {
  readonly clusterName: string;
  /** `cluster.endpoint` in `aws eks describe-cluster`. */
  readonly endpoint: string;
  /** `cluster.certificateAuthority.data` there: base64. */
  readonly certificateAuthority: string;
  /** The Kubernetes group that the functions join, and that RBAC must bind. Default: `machineq`. */
  readonly group?: string;
}

/** The identity of `machineq forward` in the cluster. */
export interface InClusterForwarderProps {
  /** The cluster's service account issuer. This account's IAM must have an OpenID Connect provider for it. */
  readonly issuerUrl: string;
  /** Default: `namespace`, or `machineq` with `allNamespaces`. */
  readonly serviceAccountNamespace?: string;
  /** Default: `machineq`. */
  readonly serviceAccountName?: string;
}

export interface MachineQProps {
  /** Holds a self-contained kubeconfig as its text. Give this or `eks`. */
  readonly kubeconfigSecret?: ISecret;
  /** Logs in to EKS with each function's own role. Give this or `kubeconfigSecret`. */
  readonly eks?: EksProps;

  /** `cluster-api`: OpenStackMachine and MachineqMachine. `machineq`: only the latter, beside CAPO. Default: `openshift`. */
  readonly api?: 'openshift' | 'cluster-api' | 'machineq';
  /** Where the Machines are. Give this or `allNamespaces`. */
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  /** Namespaces whose Secrets any Machine may use. Default: none. */
  readonly allowedSecretNamespaces?: readonly string[];
  /** When a lasting problem sends a `stuck` letter. Default: 8 minutes. */
  readonly stuckAfter?: Duration;
  /** How long an unanswered create may take to show up in the cloud. Default: 2 minutes. */
  readonly bootGrace?: Duration;
  /** Fails a Machine whose builds have failed for this long, and at least twice. Zero fails it at the first. Default: 5 minutes. */
  readonly buildDeadline?: Duration;
  /** Fails a Machine that has no Node this long after it is Provisioned. Default: never. */
  readonly joinDeadline?: Duration;
  /** Deletes a Machine whose Node is not drained after this long. Default: never. */
  readonly drainDeadline?: Duration;
  /** A label selector. Other Machines are left alone. Default: all Machines. */
  readonly selector?: string;
  /** Holds the stock controller's Lease, so that it idles. */
  readonly takeOver?: boolean;
  /** Sets each Machine's `nodeRef`, where OpenShift's link controller is absent. */
  readonly linkNodes?: boolean;
  /** Keeps a finalizer on credentials Secrets until no Machine needs them. Default: wherever RBAC allows it. */
  readonly protectSecrets?: boolean;
  /** Starts a joined Machine's server that Nova stopped, and reboots one in ERROR whose Node has stopped reporting. */
  readonly repair?: boolean;
  /** Forces out a server that the cloud soft-deletes, or keeps it for Nova to reclaim. Default: `force`. */
  readonly softDelete?: 'force' | 'keep';
  /** The resource that each PCI alias of a flavor stands for, as in `{ a100: 'nvidia.com/gpu' }`, for scaling from zero. */
  readonly pciAliases?: Readonly<Record<string, string>>;
  /** How long a DynamoDB table keeps what happened, up to 3,650. With 0 there is no table. Default: 30. */
  readonly historyDays?: number;
  /** Default: `info`. */
  readonly logLevel?: 'debug' | 'info' | 'warn' | 'error';

  /** Makes a role for a forwarder in the cluster, in place of the scheduled function. */
  readonly inClusterForwarder?: InClusterForwarderProps;

  /** Default: outside any VPC, from where only public endpoints can be reached. */
  readonly vpc?: IVpc;
  /** Default: the VPC's private subnets. */
  readonly vpcSubnets?: SubnetSelection;
  /** Default: a new one, which lets everything out and nothing in. */
  readonly securityGroups?: readonly ISecurityGroup[];

  /** Invocations at once for each queue, from 2 to 1,000. Each takes up to 10 messages. Default: 4. */
  readonly maxConcurrency?: number;
  /** Calls in flight to one cloud from each invocation, from 1 to 256. Default: 16. */
  readonly maxCloudCalls?: number;
  /** In MB, from 256 to 10,240. Lambda gives CPU in proportion. Default: 256. */
  readonly memorySize?: number;
  /** Default: one month. */
  readonly logRetention?: RetentionDays;

  /** Gets alarms, and notices of problems. Its policy, and its key's, must let CloudWatch publish. Default: a new topic. */
  readonly alarmTopic?: ITopic;
  /** An address to subscribe to the topic. */
  readonly alarmEmail?: string;
  /** Holds a webhook's URL as its text. Notices of problems are posted there too. */
  readonly notifyUrlSecret?: ISecret;
  /** Where people reach a console, as in `https://machineq.example.com`. Notices link to it. The stack serves none. */
  readonly uiUrl?: string;
}
