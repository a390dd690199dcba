import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { CHART_DIR } from '../../infra/kubernetes/chart-files.ts';
import { QUEUE_NAMES } from '../../shared/queue/queues.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { openHelm } from './support/helm.ts';
import { printedManifests } from './support/manifests.ts';

const home = mkdtempSync(join(tmpdir(), 'machineq-helm-'));
const { helm, template } = await openHelm(home);
afterAll(() => rmSync(home, { recursive: true }));

const image = { repository: 'registry.example:5000/machineq', tag: '1' };
const IMAGE = '--image registry.example:5000/machineq:1';
const roleArn = 'arn:aws:iam::123456789012:role/r$(HOME)';
const sqs = { stack: 's', region: 'eu-west-1', roleArn };
const SQS = `${IMAGE} --stack s --aws-region eu-west-1 --role-arn ${roleArn}`;
const queueUrls = Object.fromEntries(QUEUE_NAMES.map((queue) => [queue, `https://sqs.example/1/${queue}`]));
const URLS = Object.entries(queueUrls).map(([queue, url]) => `--queue-url ${queue}=${url}`);
const everywhere = { allNamespaces: true };
const platform = 'openshift';
const extras = { takeOver: true, linkNodes: true, protectSecrets: true };
const EXTRAS = '--take-over --link-nodes --protect-secrets';
const claim = { enabled: true, existingClaim: '007' };

/** Without what means nothing: the order of objects and of flags, and Helm's own annotation. */
function comparable(objects: Json[]) {
  for (const { metadata, kind, spec } of objects) {
    delete metadata.annotations?.['helm.sh/resource-policy'];
    if (Object.keys(metadata.annotations ?? {}).length === 0) delete metadata.annotations;
    if (kind !== 'Deployment') continue;
    const [command, ...flags] = spec.template.spec.containers[0].args;
    spec.template.spec.containers[0].args = [command, ...flags.sort()];
  }
  return Object.fromEntries(objects.map((each) => [[each.kind, each.metadata.namespace, each.metadata.name], each]));
}

test.each<[string, object]>([
  [`-n no ${IMAGE}`, { image, platform }],
  [`-n no ${IMAGE} --crds --volume-claim 007`, { image, crds: { install: true }, persistence: claim }],
  [
    `-n 1e3 ${IMAGE} ${EXTRAS} --allow-secret-namespace on --allow-secret-namespace 1e3 --volume-claim 007 --ui-port 7780 --name y`,
    {
      ...{ image, platform, name: 'y', machines: { namespace: '1e3' }, persistence: claim, console: { enabled: true } },
      controller: { ...extras, allowSecretNamespaces: ['on', '1e3'] },
    },
  ],
  [
    `-A ${IMAGE} --ui-port 9000 --ui-read-only --ui-address ::1 --ui-audience a$b --ui-url https://a.example --metrics-port 9001 --metrics-address :: --stuck-after 5m --allow-secret-namespace on --priority-class none --trust-bundle true --volume-claim 007 --fs-group 1000660000`,
    {
      ...{ image, platform, machines: everywhere, priorityClassName: 'none', trustBundle: { configMap: 'true' } },
      console: { enabled: true, port: 9000, readOnly: true, address: '::1', audience: 'a$b', url: 'https://a.example' },
      metrics: { port: 9001, address: '::' },
      controller: { extraArgs: ['--stuck-after=5m'], allowSecretNamespaces: ['on'] },
      persistence: { ...claim, fsGroup: 1000660000 },
    },
  ],
  [
    `-n no --plain-kubernetes ${IMAGE} ${URLS.join(' ')} --aws-region eu-west-1 --aws-secret null --replicas 3 --proxy-secret off --priority-class high --node-selector role=`,
    {
      ...{ image, replicas: 3, proxy: { secret: 'off' }, priorityClassName: 'high', nodeSelector: { role: '' } },
      sqs: { queueUrls, region: 'eu-west-1', secret: 'null' },
    },
  ],
  [`-n no --mode forward ${SQS}`, { mode: 'forward', image, platform, sqs }],
  [
    `-A --mode forward --plain-kubernetes ${SQS} ${EXTRAS}`,
    { mode: 'forward', image, sqs, machines: everywhere, controller: extras },
  ],
  [`-n no --mode lambda ${EXTRAS}`, { mode: 'lambda', platform, controller: extras }],
  [
    '-A --mode lambda --plain-kubernetes --group a:b',
    { mode: 'lambda', machines: everywhere, lambda: { group: 'a:b' } },
  ],
  [
    `-n no --api cluster-api ${IMAGE} --crds --identity-namespace ids --ui-port 7780`,
    {
      ...{ api: 'cluster-api', image, crds: { install: true }, console: { enabled: true } },
      controller: { identityNamespaces: ['ids'] },
    },
  ],
  [
    '-n no --api machineq --mode lambda --no-protect-secrets',
    { api: 'machineq', mode: 'lambda', controller: { protectSecrets: false } },
  ],
  [`-n no --api cluster-api --mode forward ${SQS}`, { api: 'cluster-api', mode: 'forward', image, sqs }],
  [
    '-A --api machineq --mode lambda --identity-namespace ids',
    { api: 'machineq', mode: 'lambda', machines: everywhere, controller: { identityNamespaces: ['ids'] } },
  ],
])('the chart gives the same objects and rights as: machineq manifests %s', async (flags, values) => {
  const [printed, rendered] = await Promise.all([
    printedManifests([...flags.split(' '), '--install-namespace', 'no']),
    template('no', values),
  ]);
  expect(comparable(rendered)).toEqual(comparable(printed.objects));
});

test("what only the chart has reaches its objects, and users' text stays text", async () => {
  const odd = 'a: b\n---\n# {{ .Release.Name }} "c"';
  const digest = `sha256:${'0'.repeat(64)}`;
  const pod = {
    imagePullSecrets: [{ name: 'pull' }],
    tolerations: [{ operator: 'Exists' }],
    affinity: { podAntiAffinity: {} },
    topologySpreadConstraints: [{ maxSkew: 2 }],
  };
  const peers = (name: string) => [{ namespaceSelector: { matchLabels: { name } } }];
  const egress = [{ to: [{ ipBlock: { cidr: '192.0.2.0/24' } }] }];
  const objects = await template('no', {
    ...pod,
    image: { ...image, digest, pullPolicy: 'Always' },
    resources: { limits: { memory: '2Gi' } },
    podLabels: { team: 'a', 'app.kubernetes.io/name': 'other' },
    podAnnotations: { note: odd },
    controller: { extraArgs: ['--selector', odd], extraEnv: [{ name: 'NOTE', value: odd }] },
    proxy: { httpsProxy: 'http://a:$(b)@proxy.example', noProxy: '.example' },
    trustBundle: { configMap: 'cas', key: 'all.pem' },
    persistence: { enabled: true, storageClass: 'fast', size: '5Gi' },
    console: { enabled: true },
    networkPolicy: { metricsFrom: peers('monitoring'), consoleFrom: peers('ingress'), egress },
    podMonitor: { enabled: true, labels: { release: 'prometheus' } },
    alerts: { enabled: true, alertLabels: { team: 'a' } },
    dashboard: { enabled: true, namespace: 'grafana' },
  });
  const of = (kind: string) => objects.find((object) => object.kind === kind);
  const { metadata, spec } = of('Deployment').spec.template;
  expect(metadata).toMatchObject({
    labels: { team: 'a', 'app.kubernetes.io/name': 'machineq' },
    annotations: { note: odd },
  });
  expect(spec).toMatchObject(pod);
  expect(spec.containers[0]).toMatchObject({
    image: `${image.repository}@${digest}`,
    imagePullPolicy: 'Always',
    resources: { requests: { cpu: '50m' }, limits: { memory: '2Gi' } },
    args: expect.arrayContaining([odd]),
    env: expect.arrayContaining([
      { name: 'NOTE', value: odd },
      { name: 'HTTPS_PROXY', value: 'http://a:$$(b)@proxy.example' },
      { name: 'NO_PROXY', value: '$(KUBERNETES_SERVICE_HOST),.example' },
    ]),
  });
  expect(spec.volumes).toMatchObject([
    { persistentVolumeClaim: { claimName: of('PersistentVolumeClaim').metadata.name } },
    { configMap: { name: 'cas', items: [{ key: 'all.pem', path: 'ca-bundle.crt' }] } },
  ]);
  expect(of('PersistentVolumeClaim').spec).toMatchObject({
    storageClassName: 'fast',
    resources: { requests: { storage: '5Gi' } },
  });
  expect(of('NetworkPolicy').spec).toMatchObject({
    policyTypes: ['Ingress', 'Egress'],
    ingress: [
      { ports: [{ port: 8080 }], from: peers('monitoring') },
      { ports: [{ port: 7780 }], from: peers('ingress') },
    ],
    egress,
  });
  expect(of('PodMonitor')).toMatchObject({
    metadata: { labels: { release: 'prometheus' } },
    spec: {
      selector: of('Deployment').spec.selector,
      podMetricsEndpoints: [{ port: spec.containers[0].ports[0].name }],
    },
  });
  const [{ rules }] = parse(readFileSync(join(CHART_DIR, '../../prometheus-rules.yaml'), 'utf8')).groups;
  const labels = { severity: 'warning', team: 'a' };
  expect(of('PrometheusRule').spec.groups[0].rules).toEqual(rules.map((rule: Json) => ({ ...rule, labels })));
  expect(of('ConfigMap')).toMatchObject({
    metadata: { namespace: 'grafana', labels: { grafana_dashboard: '1' } },
    data: { 'machineq.json': readFileSync(join(CHART_DIR, 'generated/dashboard.json'), 'utf8') },
  });
});

test.each<[string, object]>([
  ['Set image.repository', { image: {} }],
  ['/image/repository', { image: { repository: 'machineq:1' } }],
  ['takeover', { controller: { takeover: true } }],
  ['/mode', { mode: 'all' }],
  ['/metrics/port', { metrics: { port: 80 } }],
  ['/lambda/group', { mode: 'lambda', lambda: { group: 'system:authenticated' } }],
  ['dead-letter', { sqs: { queueUrls: { poll: queueUrls.poll } } }],
  ['More than one replica needs SQS', { replicas: 2 }],
  ['Say where the queues are', { mode: 'forward' }],
  ['Set sqs.region', { sqs: { ...sqs, region: '' } }],
  ['signs in to AWS', { sqs: { ...sqs, secret: 's' } }],
  ['no effect on SQS', { sqs, persistence: { enabled: true } }],
  ['needs persistence.enabled', { persistence: { existingClaim: 'c' } }],
  ['console.enabled has no effect with mode: lambda', { mode: 'lambda', console: { enabled: true } }],
  ['no effect with mode: forward', { mode: 'forward', sqs, console: { enabled: true } }],
  ['must differ', { console: { enabled: true, port: 8080 } }],
  ['Probes cannot reach', { metrics: { address: '127.0.0.1' } }],
  ['only for api: openshift', { api: 'machineq', controller: { takeOver: true } }],
  ['OpenShift has its own CRDs', { platform, crds: { install: true } }],
  ['Set controller.takeOver instead of --take-over', { controller: { extraArgs: ['--take-over'] } }],
])('bad values are refused: %s', async (words, values) => {
  // The command's line is in the message too, but holds no value.
  await expect(template('no', { image, ...values })).rejects.toMatchObject({ stderr: expect.stringContaining(words) });
});

test('helm lint finds nothing, and each example of the manual renders', async () => {
  await helm(['lint', '--strict', CHART_DIR], { image });
  const examples = [...readFileSync(join(CHART_DIR, '../../../docs/helm.md'), 'utf8').matchAll(/```yaml\n([^`]+)```/g)];
  expect(examples).not.toEqual([]);
  for (const [, example] of examples) expect(await template('machineq', parse(example!))).not.toEqual([]);
});
