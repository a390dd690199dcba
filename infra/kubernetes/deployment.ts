import type { V1Container, V1Deployment, V1DeploymentSpec, V1PodSpec, V1Probe } from '@kubernetes/client-node';
import { type Identity, labelsOf } from './manifest.ts';

const STATE_HOME = '/var/lib/state';
const TOKEN_DIR = '/var/run/secrets/aws';
const TRUST_DIR = '/etc/machineq/trust';
const TRUST_KEY = 'ca-bundle.crt';
const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';
/** Still a taint on OpenShift. As a label, it draws a warning from the API server. */
const MASTER = 'node-role.kubernetes.io/master';
/** Spelt out: server-side apply would leave the defaults behind, and a change to Recreate would then be refused. */
const ROLLING = { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } };

export type PodQueues =
  | { kind: 'embedded'; volumeClaim?: string }
  | { kind: 'sqs'; region: string; login: { roleArn: string; audience: string } | { secret: string } };

export interface Workload {
  image: string;
  replicas: number;
  /** The command and its flags, which must open `metricsPort`. */
  args: readonly string[];
  metricsPort: number;
  /** Where `args` serve the console. */
  uiPort?: number;
  queues: PodQueues;
  /** Takes a webhook's URL from the Secret `NAME-notify`, if there is one. */
  notifies?: boolean;
  priorityClass?: string;
  nodeSelector?: Record<string, string>;
  /** The group that is given the volumes. */
  fsGroup?: number;
  /** A Secret of `HTTPS_PROXY` and its like. */
  proxySecret?: string;
  /** A ConfigMap of further CAs. */
  trustBundle?: string;
}

type Wiring = { env: Record<string, string> } & Pick<V1Container, 'envFrom' | 'volumeMounts'> &
  Pick<V1PodSpec, 'volumes'>;

/** Meets the "restricted" Pod Security Standard. It names no user id, because OpenShift assigns its own. */
export function deployment(identity: Identity, workload: Workload): V1Deployment {
  const { image, replicas, args, metricsPort, uiPort, queues, notifies, fsGroup } = workload;
  const labels = labelsOf(identity);
  const { env, volumes, ...mounts } = joined([wiringOf(queues), ...egressWiring(workload)]);
  const secretKeyRef = { name: `${identity.name}-notify`, key: 'url', optional: true };
  const container: V1Container = {
    // clusterctl insists on this name, and under any other it would add a second container.
    name: 'manager',
    image,
    args: args.map(literal),
    env: [
      ...Object.entries(env).map(([name, value]) => ({ name, value: literal(value) })),
      ...(notifies ? [{ name: 'MACHINEQ_NOTIFY_URL', valueFrom: { secretKeyRef } }] : []),
    ],
    ...mounts,
    ports: [
      { name: 'metrics', containerPort: metricsPort },
      ...(uiPort ? [{ name: 'ui', containerPort: uiPort }] : []),
    ],
    startupProbe: { ...probe('/healthz'), periodSeconds: 2, failureThreshold: 60 },
    livenessProbe: { ...probe('/healthz'), failureThreshold: 6 },
    readinessProbe: probe('/readyz'),
    resources: { requests: { cpu: '50m', memory: '256Mi' }, limits: { memory: '1Gi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const spread = {
    maxSkew: 1,
    topologyKey: 'kubernetes.io/hostname',
    whenUnsatisfiable: 'ScheduleAnyway',
    labelSelector: { matchLabels: labels },
  };
  const pod: V1PodSpec = {
    serviceAccountName: identity.name,
    securityContext: {
      runAsNonRoot: true,
      seccompProfile: { type: 'RuntimeDefault' },
      ...(fsGroup === undefined ? {} : { fsGroup, fsGroupChangePolicy: 'OnRootMismatch' }),
    },
    priorityClassName: workload.priorityClass,
    nodeSelector: workload.nodeSelector,
    // It has to be able to run when there is no worker, since it is what makes them.
    tolerations: [CONTROL_PLANE, MASTER].map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' })),
    // Only preferred: a hosted control plane has no such Node.
    affinity: {
      nodeAffinity: {
        preferredDuringSchedulingIgnoredDuringExecution: [
          { weight: 100, preference: { matchExpressions: [{ key: CONTROL_PLANE, operator: 'Exists' }] } },
        ],
      },
    },
    topologySpreadConstraints: replicas > 1 ? [spread] : undefined,
    containers: [container],
    volumes,
  };
  const spec: V1DeploymentSpec = {
    replicas,
    // Two pods on different nodes cannot mount one claim.
    strategy: queues.kind === 'embedded' ? { type: 'Recreate' } : ROLLING,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: pod },
  };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { ...identity, labels }, spec };
}

function wiringOf(queues: PodQueues): Wiring {
  if (queues.kind === 'embedded') {
    const { volumeClaim: claimName } = queues;
    return {
      // Rather than --state-dir, so that a command run with `kubectl exec` finds the queue by itself.
      env: { XDG_STATE_HOME: STATE_HOME },
      volumeMounts: [{ name: 'state', mountPath: STATE_HOME }],
      volumes: [{ name: 'state', ...(claimName ? { persistentVolumeClaim: { claimName } } : { emptyDir: {} }) }],
    };
  }
  const { region, login } = queues;
  // On OpenStack, the address where the SDK would look for an instance's role is Nova's.
  const env = { AWS_REGION: region, AWS_EC2_METADATA_DISABLED: 'true' };
  if ('secret' in login) return { env, envFrom: [{ secretRef: { name: login.secret } }] };
  const serviceAccountToken = { audience: login.audience, expirationSeconds: 3600, path: 'token' };
  return {
    env: { ...env, AWS_ROLE_ARN: login.roleArn, AWS_WEB_IDENTITY_TOKEN_FILE: `${TOKEN_DIR}/token` },
    volumeMounts: [{ name: 'aws-token', mountPath: TOKEN_DIR, readOnly: true }],
    volumes: [{ name: 'aws-token', projected: { sources: [{ serviceAccountToken }] } }],
  };
}

function egressWiring({ proxySecret, trustBundle }: Workload): Wiring[] {
  const wirings: Wiring[] = [];
  if (proxySecret) wirings.push({ env: {}, envFrom: [{ secretRef: { name: proxySecret } }] });
  if (trustBundle) {
    wirings.push({
      env: { NODE_EXTRA_CA_CERTS: `${TRUST_DIR}/${TRUST_KEY}` },
      volumeMounts: [{ name: 'trust', mountPath: TRUST_DIR, readOnly: true }],
      // Naming the key makes the pod wait until it is there: the CAs are read only once.
      volumes: [{ name: 'trust', configMap: { name: trustBundle, items: [{ key: TRUST_KEY, path: TRUST_KEY }] } }],
    });
  }
  return wirings;
}

function joined(wirings: readonly Wiring[]): Wiring {
  const all = <T>(pick: (wiring: Wiring) => T[] | undefined): T[] | undefined => {
    const items = wirings.flatMap((wiring) => pick(wiring) ?? []);
    return items.length > 0 ? items : undefined;
  };
  return {
    env: Object.fromEntries(wirings.flatMap(({ env }) => Object.entries(env))),
    envFrom: all(({ envFrom }) => envFrom),
    volumeMounts: all(({ volumeMounts }) => volumeMounts),
    volumes: all(({ volumes }) => volumes),
  };
}

function probe(path: string): V1Probe {
  return { httpGet: { path, port: 'metrics' }, timeoutSeconds: 5 };
}

/** The kubelet would replace `$(NAME)` with a variable's value. */
function literal(text: string): string {
  return text.replaceAll('$', () => '$$');
}
