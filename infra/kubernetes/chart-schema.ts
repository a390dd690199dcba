import { API_NAMES } from '../../shared/machines/apis.ts';
import { QUEUE_NAMES } from '../../shared/queue/queues.ts';

type Schema = Record<string, unknown>;

const LABEL = '[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?';
const OBJECT_NAME = '[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?';

const text = { type: 'string' };
const flag = { type: 'boolean' };
const anyObject = { type: 'object' };
const textMap = { type: 'object', additionalProperties: text };
const port = whole(1024, 65535);
const address = matching('[0-9]{1,3}(\\.[0-9]{1,3}){3}|[0-9a-fA-F]*:[0-9a-fA-F:.]+');
const objects = listOf(anyObject);

/** The chart's `values.schema.json`. What depends on several values is in `templates/checks.yaml`. */
export function valuesSchema(): Schema {
  const queueUrls = Object.fromEntries(QUEUE_NAMES.map((queue) => [queue, matching('https?://[^\\s/@]+/\\S+')]));
  const values = only({
    // Helm adds it to a subchart's values.
    global: anyObject,
    mode: { enum: ['run', 'forward', 'lambda'] },
    api: { enum: API_NAMES },
    platform: { enum: ['auto', 'openshift', 'kubernetes'] },
    name: emptyOr('[a-z0-9]([a-z0-9-]{0,55}[a-z0-9])?'),
    machines: only({ namespace: emptyOr(LABEL), allNamespaces: flag }),
    crds: only({ install: flag }),
    controller: only({
      takeOver: flag,
      linkNodes: flag,
      protectSecrets: { type: ['boolean', 'null'] },
      allowSecretNamespaces: listOf(matching(LABEL)),
      identityNamespaces: listOf(matching(LABEL)),
      extraArgs: listOf(text),
      extraEnv: listOf({ ...only({ name: text, value: text, valueFrom: anyObject }), required: ['name'] }),
    }),
    lambda: only({ group: { ...text, not: { pattern: '^(system:|\\s)' } } }),
    image: only({
      // A colon is only for a registry's port: the tag has a key of its own.
      repository: emptyOr('([\\w.-]+:[0-9]+/)?\\w[\\w./-]*'),
      tag: emptyOr('\\w[\\w.-]{0,127}'),
      digest: emptyOr('sha256:[0-9a-f]{64}'),
      pullPolicy: { enum: ['', 'Always', 'IfNotPresent', 'Never'] },
    }),
    imagePullSecrets: listOf({ ...only({ name: matching(OBJECT_NAME) }), required: ['name'] }),
    replicas: whole(0, 100),
    sqs: only({
      stack: emptyOr('arn:[a-z-]+:cloudformation:\\S+|[a-zA-Z][a-zA-Z0-9-]{0,127}'),
      queueUrls: { ...only(queueUrls), if: { minProperties: 1 }, then: { required: QUEUE_NAMES } },
      region: emptyOr('[a-z]+(-[a-z]+)+-[0-9]+'),
      roleArn: emptyOr('arn:[a-z-]+:iam::[0-9]{12}:role/[!-~]+'),
      tokenAudience: { ...text, pattern: '\\S' },
      secret: emptyOr(OBJECT_NAME),
    }),
    persistence: only({
      enabled: flag,
      existingClaim: emptyOr(OBJECT_NAME),
      storageClass: emptyOr(OBJECT_NAME),
      size: matching('[0-9]+(\\.[0-9]+)?[MGT]i?'),
      fsGroup: { anyOf: [{ enum: ['auto', 'none'] }, whole(1, 2 ** 31 - 1)] },
    }),
    resources: only({ requests: anyObject, limits: anyObject }),
    priorityClassName: emptyOr(OBJECT_NAME),
    nodeSelector: textMap,
    tolerations: objects,
    affinity: anyObject,
    topologySpreadConstraints: objects,
    podLabels: textMap,
    podAnnotations: textMap,
    proxy: only({ fromCluster: flag, httpsProxy: text, httpProxy: text, noProxy: text, secret: emptyOr(OBJECT_NAME) }),
    trustBundle: only({ configMap: emptyOr(OBJECT_NAME), key: matching('[\\w.-]+') }),
    console: only({ enabled: flag, port, address, readOnly: flag, audience: text, url: emptyOr('https?://\\S+') }),
    metrics: only({ port, address }),
    networkPolicy: only({
      enabled: { enum: ['auto', true, false] },
      metricsFrom: objects,
      consoleFrom: objects,
      egress: objects,
    }),
    podMonitor: only({ enabled: flag, interval: matching('([0-9]+[hms])+'), labels: textMap }),
    alerts: only({ enabled: flag, labels: textMap, alertLabels: textMap }),
    dashboard: only({ enabled: flag, namespace: emptyOr(LABEL), labels: textMap }),
  });
  return { $schema: 'http://json-schema.org/draft-07/schema#', ...values };
}

function only(properties: Record<string, Schema>): Schema {
  return { type: 'object', additionalProperties: false, properties };
}

function listOf(items: Schema): Schema {
  return { type: 'array', items };
}

function whole(minimum: number, maximum: number): Schema {
  return { type: 'integer', minimum, maximum };
}

function matching(pattern: string): Schema {
  return { type: 'string', pattern: `^(${pattern})$` };
}

function emptyOr(pattern: string): Schema {
  return matching(`|${pattern}`);
}
