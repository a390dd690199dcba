import type { KubernetesObject } from '@kubernetes/client-node';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { clusterApiDefinitions, providerComponents, providerMetadata } from '../../infra/kubernetes/cluster-api.ts';
import { deployment, type PodQueues, type Workload } from '../../infra/kubernetes/deployment.ts';
import { type Identity, toYaml } from '../../infra/kubernetes/manifest.ts';
import { ingressPolicy, injectedTrustBundle } from '../../infra/kubernetes/openshift.ts';
import { roles, serviceAccount, tokenSecret } from '../../infra/kubernetes/rbac.ts';
import { consoleService } from '../../infra/kubernetes/service.ts';
import { openShiftCrds } from '../../shared/machines/openshift/crds.ts';
import { isObjectName } from '../../shared/kubernetes/objects.ts';
import { API_CHOICES } from '../../shared/machines/apis.ts';
import { featuresOfApis, permissionsOf } from '../../shared/machines/permissions.ts';
import { packageVersion } from '../../shared/platform/package-root.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { regionOf, sqsPlaceOf } from '../open-queues.ts';
import {
  apiOf,
  featuresOf,
  type MetricsOptions,
  namespaceName,
  type PolicyOptions,
  type ScopeOptions,
  type SqsOptions,
  wholeNumber,
  withMetricsOptions,
  withScopeOptions,
  withSecretOptions,
  withSqsOptions,
} from '../options.ts';
import { checkUiOptions, type UiOptions, withUiOptions } from '../ui/options.ts';
import { withRunOptions } from './run.ts';

const DEFAULT_NAMESPACE = 'openshift-machine-api';
const METRICS = { port: '8080', address: '0.0.0.0' };
const UI_ADDRESS = '0.0.0.0';
const NONE = 'none';
/** The group of the image's user. */
const IMAGE_GROUP = 1000;
const NODE_LABEL = /^((?:[a-z0-9][a-z0-9.-]*\/)?[a-zA-Z0-9][\w.-]{0,62})=([\w.-]{0,63})$/;
const LOOPBACK = /^(127\.|::1$)/;
const RIGHTS_FLAGS = [
  '--allow-secret-namespace',
  '--identity-namespace',
  '--take-over',
  '--link-nodes',
  '--protect-secrets',
];
const AWS_FLAGS = ['--role-arn', '--token-audience', '--aws-secret', '--aws-region'];

interface ManifestsOptions extends ScopeOptions, PolicyOptions, SqsOptions, MetricsOptions, UiOptions {
  mode: 'run' | 'forward' | 'lambda';
  name: string;
  installNamespace?: string;
  identityNamespace?: string[];
  group?: string;
  plainKubernetes?: boolean;
  crds?: boolean;
  clusterctl?: 'components' | 'metadata';
  image?: string;
  replicas: number;
  volumeClaim?: string;
  fsGroup?: number | typeof NONE;
  priorityClass?: string;
  nodeSelector?: Record<string, string>;
  proxySecret?: string;
  trustBundle?: string;
  roleArn?: string;
  tokenAudience: string;
  awsSecret?: string;
  awsRegion?: string;
}

/** What the user typed, as opposed to defaults. */
interface Typed {
  flags: Set<string>;
  /** Those that are the controller's, as arguments for it. */
  args: string[];
}

export function addManifests(program: Command): void {
  const command = program.command('manifests').description('print what the cluster needs, for kubectl apply -f -');
  withAccountOptions(command);
  const forDeployment = addedBy(command, withDeploymentOptions);
  const forController = addedBy(command, () => {
    command.optionsGroup('Passed on to the controller:');
    withUiOptions(withMetricsOptions(withRunOptions(withSqsOptions(withSecretOptions(command))), METRICS), UI_ADDRESS);
  });
  command
    .optionsGroup('With --mode lambda:')
    .option('--no-protect-secrets', 'leave out the right to keep a finalizer on Secrets');

  const typed: Typed = { flags: new Set(), args: [] };
  for (const option of [...forDeployment, ...forController]) {
    command.on(`option:${option.name()}`, (value?: string) => {
      typed.flags.add(option.long!);
      if (forController.includes(option)) typed.args.push(option.required ? `${option.long}=${value}` : option.long!);
    });
  }
  command.action((options: ManifestsOptions) => void process.stdout.write(toYaml(printed(options, typed))));
}

function printed(options: ManifestsOptions, typed: Typed): object[] {
  const { clusterctl, api = 'machineq', installNamespace = 'machineq' } = options;
  if (!clusterctl) return manifests(options, typed);
  if (api === 'openshift') throw new UserError('--clusterctl is for Cluster API, not for --api openshift.');
  if (clusterctl === 'metadata') return [providerMetadata(packageVersion())];
  if (options.mode === 'lambda') throw new UserError('--clusterctl needs a Deployment, and --mode lambda has none.');
  // clusterctl installs a provider for every namespace.
  return providerComponents(installNamespace, manifests({ ...options, api, allNamespaces: true, crds: true }, typed));
}

function manifests(options: ManifestsOptions, typed: Typed): KubernetesObject[] {
  const api = apiOf(options);
  if (api !== 'openshift' && !options.allNamespaces && !options.namespace)
    throw new UserError(`With --api ${api}, say where the machines are: pass --namespace or --all-namespaces.`);
  const { mode, name, group, allNamespaces, allowSecretNamespace: allowedSecretNamespaces } = options;
  const namespace = allNamespaces ? undefined : (options.namespace ?? DEFAULT_NAMESPACE);
  const identity = { name, namespace: options.installNamespace ?? namespace ?? 'machineq' };
  const { protectSecrets = mode === 'lambda' } = options;
  const features = [...featuresOfApis(API_CHOICES[api]), ...featuresOf({ ...options, protectSecrets })];
  if (isOpenShift(options)) features.push('openshift-config');
  if (options.uiPort !== undefined) features.push('console');
  if (options.uiPort !== undefined && !options.uiReadOnly) features.push('console-changes');
  const permissions = permissionsOf({
    mode: mode === 'forward' ? 'forwarder' : 'controller',
    features,
    identityNamespaces: options.identityNamespace,
    namespace,
    allowedSecretNamespaces,
  });
  const crds = !options.crds ? [] : api === 'openshift' ? openShiftCrds : clusterApiDefinitions();
  const rbac = [...(group ? [] : [serviceAccount(identity)]), ...roles(identity, permissions, group)];
  if (mode !== 'lambda') {
    if (group) throw new UserError('--group is only for --mode lambda: a pod is its ServiceAccount.');
    const workload = workloadOf(options, typed, namespace);
    const forOpenShift: KubernetesObject[] = [];
    if (isOpenShift(options)) {
      forOpenShift.push(ingressPolicy(identity, workload));
      if (!workload.trustBundle) {
        workload.trustBundle = `${name}-trusted-ca`;
        forOpenShift.push(injectedTrustBundle(identity, workload.trustBundle));
      }
    }
    return [...crds, ...rbac, ...forOpenShift, ...servicesOf(identity, options), deployment(identity, workload)];
  }
  const unused = [...typed.flags].filter((flag) => !RIGHTS_FLAGS.includes(flag));
  refuse(typed, unused, 'with --mode lambda, which has no Deployment');
  return [...crds, ...rbac, ...(group ? [] : [tokenSecret(identity)])];
}

function isOpenShift({ api = 'openshift', plainKubernetes }: ManifestsOptions): boolean {
  return api === 'openshift' && !plainKubernetes;
}

function workloadOf(options: ManifestsOptions, typed: Typed, namespace: string | undefined): Workload {
  const { mode, image, replicas, metricsPort = Number(METRICS.port), metricsAddress = METRICS.address } = options;
  if (!image) throw new UserError("Pass --image. None is published: build one from machineq's Dockerfile.");
  if (metricsPort < 1024) throw new UserError('--metrics-port must be 1024 or above: the pod does not run as root.');
  if (LOOPBACK.test(metricsAddress)) throw new UserError('Probes cannot reach a loopback --metrics-address.');
  if (mode === 'forward')
    refuse(
      typed,
      ['--concurrency', '--max-cloud-calls', '--allow-secret-namespace', '--ui-port', '--ui-url'],
      'with --mode forward',
    );
  const { uiPort } = options;
  checkUiOptions(options);
  if (uiPort !== undefined && (uiPort < 1024 || uiPort === metricsPort))
    throw new UserError(`--ui-port must be 1024 or above, and not ${metricsPort}, where the metrics are.`);
  const args = [
    mode,
    namespace === undefined ? '--all-namespaces' : `--namespace=${namespace}`,
    ...(options.api ? [`--api=${options.api}`] : []),
    ...typed.args,
    ...(options.metricsPort ? [] : [`--metrics-port=${metricsPort}`]),
    ...(options.metricsAddress ? [] : [`--metrics-address=${metricsAddress}`]),
    ...(uiPort && !options.uiAddress ? [`--ui-address=${UI_ADDRESS}`] : []),
  ];
  const {
    priorityClass = isOpenShift(options) ? 'system-cluster-critical' : NONE,
    // OpenShift assigns a group from the namespace's range, and refuses a pod that asks for another.
    fsGroup = options.volumeClaim && !isOpenShift(options) ? IMAGE_GROUP : NONE,
  } = options;
  if (!options.volumeClaim) refuse(typed, ['--fs-group'], 'without --volume-claim');
  return {
    image,
    replicas,
    args,
    metricsPort,
    uiPort,
    priorityClass: priorityClass === NONE ? undefined : priorityClass,
    nodeSelector: options.nodeSelector,
    fsGroup: fsGroup === NONE ? undefined : fsGroup,
    proxySecret: options.proxySecret,
    trustBundle: options.trustBundle,
    notifies: mode === 'run',
    queues: queuesOf(options, typed),
  };
}

/** A console on loopback is for `kubectl port-forward` or a sidecar, and no Service could reach it. */
function servicesOf(identity: Identity, { uiPort, uiAddress = UI_ADDRESS }: UiOptions): KubernetesObject[] {
  if (uiPort === undefined || LOOPBACK.test(uiAddress)) return [];
  if (/^\d/.test(identity.name))
    throw new UserError("With --ui-port, --name must begin with a letter, as a Service's does.");
  return [consoleService(identity, uiPort)];
}

function queuesOf(options: ManifestsOptions, typed: Typed): PodQueues {
  const { mode, replicas, volumeClaim, roleArn, tokenAudience: audience, awsSecret: secret } = options;
  const place = sqsPlaceOf(options);
  if (!place) {
    if (mode === 'forward') throw new UserError('--mode forward needs --stack, or --queue-url for each queue.');
    if (replicas > 1) throw new UserError('More than one replica needs SQS, or each would keep its own dead letters.');
    refuse(typed, AWS_FLAGS, 'without --stack or --queue-url');
    return { kind: 'embedded', volumeClaim };
  }
  refuse(typed, ['--volume-claim'], 'on SQS');
  const region = options.awsRegion ?? regionOf(place);
  if (!region) throw new UserError("Pass --aws-region, or the stack's ARN.");
  if (roleArn) return { kind: 'sqs', region, login: { roleArn, audience } };
  if (secret) return { kind: 'sqs', region, login: { secret } };
  throw new UserError('Say how the pod signs in to AWS: pass --role-arn for web identity, or --aws-secret.');
}

function refuse(typed: Typed, flags: readonly string[], when: string): void {
  const flag = flags.find((each) => typed.flags.has(each));
  if (flag) throw new UserError(`${flag} has no effect ${when}.`);
}

function withAccountOptions(command: Command): void {
  const modes = 'run: a Deployment that does it all; forward: one that only feeds SQS; lambda: RBAC and a token';
  command.addOption(new Option('--mode <mode>', modes).choices(['run', 'forward', 'lambda']).default('run'));
  withScopeOptions(command, DEFAULT_NAMESPACE)
    .option(
      '--identity-namespace <name>',
      "let the controller read the Secrets of Cluster API's cluster-wide identities there (repeatable)",
      (name, earlier: string[] = []) => [...earlier, namespaceName(name)],
    )
    .option(
      '--install-namespace <name>',
      "where the ServiceAccount and Deployment go (default: the Machines', or machineq with -A)",
      namespaceName,
    )
    .option(
      '--name <name>',
      'of the ServiceAccount and Deployment',
      matching(/^[a-z0-9]([a-z0-9-]{0,55}[a-z0-9])?$/, 'up to 57 lower-case letters, digits and hyphens'),
      'machineq',
    )
    .option(
      '--group <name>',
      'with --mode lambda on EKS: bind the roles to this group, and make no ServiceAccount or token',
      matching(/^(?!system:)\S/, 'a group of your own, not one of the system: groups'),
    )
    .option('--plain-kubernetes', 'leave out what is only for OpenShift, such as the role in openshift-config')
    .addOption(
      new Option(
        '--crds',
        "add the CRDs: Machine and MachineSet (never on OpenShift), or Cluster API's MachineqMachine",
      ).implies({
        plainKubernetes: true,
      }),
    )
    .addOption(
      new Option(
        '--clusterctl <file>',
        'print that file of a clusterctl provider (implies -A, --crds and --api machineq)',
      )
        .choices(['components', 'metadata'])
        .conflicts('namespace'),
    );
}

function withDeploymentOptions(command: Command): void {
  command
    .optionsGroup('The Deployment:')
    .option('--image <image>', 'built from the Dockerfile', matching(/^\w[\w.:/@+-]*$/, 'REGISTRY/NAME:TAG'))
    .option('--replicas <number>', 'more than one needs SQS', wholeNumber(1, 100), 1)
    .option('--volume-claim <name>', 'keep the embedded queue on this PersistentVolumeClaim', objectName)
    .option(
      '--fs-group <id>',
      `the group that is given that volume, or ${NONE} (default: ${IMAGE_GROUP}; ${NONE} on OpenShift, which assigns one)`,
      groupId,
    )
    .option(
      '--priority-class <name>',
      `the pod's PriorityClass, or ${NONE} (default: system-cluster-critical on OpenShift, else ${NONE})`,
      objectName,
    )
    .option('--node-selector <key=value>', 'run only on Nodes with this label (repeatable)', nodeLabel)
    .option('--proxy-secret <name>', 'a Secret of HTTPS_PROXY, HTTP_PROXY and NO_PROXY', objectName)
    .option(
      '--trust-bundle <name>',
      "a ConfigMap with further CAs in ca-bundle.crt (default: on OpenShift, the cluster's own)",
      objectName,
    )
    .option(
      '--role-arn <arn>',
      'the IAM role to assume with web identity',
      matching(/^arn:[a-z-]+:iam::\d{12}:role\/[!-~]+$/, 'arn:aws:iam::ACCOUNT:role/NAME'),
    )
    .option('--token-audience <text>', 'of the web-identity token', matching(/\S/, 'some text'), 'sts.amazonaws.com')
    .addOption(
      new Option('--aws-secret <name>', 'a Secret of AWS_* variables, instead of web identity')
        .argParser(objectName)
        .conflicts(['roleArn', 'tokenAudience']),
    )
    .option(
      '--aws-region <region>',
      'needed unless an ARN or URL names it',
      matching(/^[a-z]+(-[a-z]+)+-\d+$/, 'a region such as eu-west-1'),
    );
}

function addedBy(command: Command, add: (command: Command) => void): Option[] {
  const before = command.options.length;
  add(command);
  return command.options.slice(before);
}

function matching(pattern: RegExp, expected: string): (text: string) => string {
  return (text) => {
    if (pattern.test(text)) return text;
    throw new InvalidArgumentError(`Give ${expected}.`);
  };
}

function groupId(text: string): number | typeof NONE {
  return text === NONE ? NONE : wholeNumber(1, 2 ** 31 - 1)(text);
}

function nodeLabel(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = NODE_LABEL.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError('Give a label as KEY=VALUE, such as node-role.kubernetes.io/master=.');
  if (Object.hasOwn(earlier, key)) throw new InvalidArgumentError(`${key} is given twice.`);
  return { ...earlier, [key]: value };
}

function objectName(name: string): string {
  if (isObjectName(name)) return name;
  throw new InvalidArgumentError('Give a name of lower-case letters, digits, dots and hyphens.');
}
