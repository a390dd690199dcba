import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { regionOf } from '../../cli/open-queues.ts';
import { openRuntime } from '../../cli/open-runtime.ts';
import { runProgram } from '../../cli/program.ts';
import { silentLog } from '../../shared/platform/log.ts';
import type { QueueUrls } from '../../shared/queue/sqs.ts';
import { scratch } from './child.ts';

/** In this process, so only for commands that end before they open anything. */
async function machineq(line: string) {
  const output = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text) => Boolean((output[name] += text))),
  );
  const code = await runProgram(['node', 'machineq', ...line.split(' ')]).finally(() =>
    spies.forEach((spy) => spy.mockRestore()),
  );
  return { code, ...output };
}

async function manifests(flags: string) {
  const { code, stdout, stderr } = await machineq(`manifests ${flags}`);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return parseAllDocuments(stdout, { version: '1.1' }).map((document) => document.toJS());
}

const SQS = '--image i --stack s --aws-region eu-west-1';
const ROLE = '--role-arn arn:aws:iam::123456789012:role/r';

test.each([
  ['forward', 'pass --stack'],
  ['forward --queue-url poll=http://127.0.0.1/1/p', 'also needed for: create, delete, retry, dead-letter'],
  ['forward --queue-url http://127.0.0.1/1/p', 'QUEUE=URL'],
  ['forward --queue-url poll=p', 'A URL looks like'],
  ['forward --queue-url poll=http://127.0.0.1/1/p.fifo', 'FIFO'],
  ['forward --queue-url poll=http://127.0.0.1/1/p --queue-url retry=http://127.0.0.1/1/p', 'a URL of its own'],
  ['forward --stack a_b', "a stack's ARN"],
  ['forward --metrics-address localhost', 'an IP address'],
  ['run --kubeconfig /absent --stack s --state-dir d', 'cannot be used with'],
  ['manifests', 'Pass --image'],
  ['manifests --image i --replicas 2', 'needs SQS'],
  ['manifests --image i --mode forward', 'needs --stack'],
  ['manifests --image i --stack s', 'Pass --aws-region'],
  ['manifests --image i --fs-group 5', '--fs-group has no effect without --volume-claim'],
  ['manifests --image i --volume-claim c --fs-group 0', 'a whole number from 1'],
  ['manifests --image i --node-selector master', 'KEY=VALUE'],
  ['manifests --image i --node-selector a=b --node-selector a=c', 'a is given twice'],
  ['manifests --mode lambda --proxy-secret p', '--proxy-secret has no effect'],
  ['manifests --image i --group g', 'only for --mode lambda'],
  ['manifests --image i --metrics-address 127.0.0.1', 'Probes cannot reach'],
  [`manifests --image i ${ROLE}`, '--role-arn has no effect'],
  [`manifests ${SQS}`, 'signs in to AWS'],
  [`manifests ${SQS} ${ROLE} --mode forward --concurrency 2`, '--concurrency has no effect'],
  ['manifests --mode lambda --pci-alias a100=nvidia.com/gpu', '--pci-alias has no effect'],
  ['manifests --mode lambda --stuck-after 1m', '--stuck-after has no effect'],
  ['manifests --mode lambda --group system:authenticated', 'a group of your own'],
  ['manifests --mode lambda --ui-port 8081', '--ui-port has no effect'],
  [`manifests ${SQS} ${ROLE} --mode forward --ui-url https://a.test`, '--ui-url has no effect'],
  ['manifests --image i --ui-port 8080', 'not 8080, where the metrics are'],
  ['manifests --image i --ui-port 0', '1024 or above'],
  ['manifests --image i --ui-port 8081 --name 1st', 'must begin with a letter'],
  ['run --kubeconfig /absent --ui-read-only', '--ui-read-only needs --ui-port'],
  ['run --kubeconfig /absent --ui-port 0 --observe', 'cannot be used with'],
  ['run --kubeconfig /absent --ui-url http://127.0.0.1:7780/?token=abc', 'no path, login or token'],
  ['run --kubeconfig /absent --ui-url machineq.example.com', 'an http or https address'],
])('machineq %s is refused', async (line, words) => {
  expect(await machineq(line)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(words) });
});

describe('manifests', () => {
  const outline = async (flags: string) =>
    (await manifests(flags)).map(({ kind, metadata }) => `${kind} ${metadata.namespace ?? '-'}`);
  const bound = (namespace: string) => [`Role ${namespace}`, `RoleBinding ${namespace}`];
  const clusterWide = ['ClusterRole -', 'ClusterRoleBinding -'];

  test('a role goes in each namespace where something is needed', async () => {
    expect(await outline('--image i -n no --allow-secret-namespace shared --allow-secret-namespace no')).toEqual([
      ...['ServiceAccount no', ...bound('no'), ...bound('shared'), ...clusterWide],
      ...[...bound('openshift-config'), 'NetworkPolicy no', 'ConfigMap no', 'Deployment no'],
    ]);
    expect(await outline('--mode lambda -A --crds')).toEqual([
      ...['CustomResourceDefinition -', 'CustomResourceDefinition -', 'ServiceAccount machineq'],
      ...[...clusterWide, 'Secret machineq'],
    ]);
  });

  test.each([
    ['--protect-secrets', 'secrets', 'patch'],
    ['--link-nodes', 'nodes', 'watch'],
    ['--ui-port=8081', 'tokenreviews', 'create'],
    ['--take-over --mode forward', 'leases', 'patch'],
  ])('%s is passed on, and brings its right with it', async (flags, resource, verb) => {
    const [flag, ...mode] = flags.split(' ');
    const [without, withIt] = [
      [...mode, ROLE],
      [flags, ROLE],
    ].map((more) => `${SQS} ${more.join(' ')}`);
    const rule = expect.objectContaining({ resources: [resource], verbs: expect.arrayContaining([verb]) });
    expect((await manifests(without!)).flatMap(({ rules }) => rules)).not.toContainEqual(rule);
    const objects = await manifests(withIt!);
    expect(objects.flatMap(({ rules }) => rules)).toContainEqual(rule);
    expect(objects.at(-1).spec.template.spec.containers[0].args).toContain(flag);
  });

  test("a controller takes its webhook's URL from a Secret that need not exist, and a forwarder takes none", async () => {
    const secretsOf = async (flags: string) =>
      (await manifests(flags)).at(-1).spec.template.spec.containers[0].env.filter((one: object) => 'valueFrom' in one);
    expect(await secretsOf('--image i --name east')).toEqual([
      { name: 'MACHINEQ_NOTIFY_URL', valueFrom: { secretKeyRef: { name: 'east-notify', key: 'url', optional: true } } },
    ]);
    expect(await secretsOf(`${SQS} ${ROLE} --mode forward`)).toEqual([]);
  });

  test('the console gets a Service, unless it is on loopback', async () => {
    const [service, { spec }] = (await manifests('--image i --ui-port 8081')).slice(-2);
    const [{ ports, args }] = spec.template.spec.containers;
    expect(service.spec).toMatchObject({ selector: spec.template.metadata.labels, ports: [{ targetPort: 'ui' }] });
    expect(ports).toContainEqual({ name: 'ui', containerPort: 8081 });
    expect(args).toContain('--ui-address=0.0.0.0');
    expect((await outline('--image i --ui-port 8081 --ui-address 127.0.0.1')).join()).not.toContain('Service ');
  });

  const podOf = async (flags: string) => (await manifests(flags)).at(-1).spec.template.spec;

  test.each([
    ['--volume-claim c', undefined, 'system-cluster-critical'],
    ['--volume-claim c --fs-group 1000660000 --priority-class none', 1000660000, undefined],
    ['--volume-claim c --plain-kubernetes', 1000, undefined],
    ['--volume-claim c --api machineq -A --priority-class high', 1000, 'high'],
    ['--volume-claim c --api machineq -A --fs-group none', undefined, undefined],
    ['--api machineq -A', undefined, undefined],
  ])('with %s, the fsGroup is %s and the priority %s', async (flags, fsGroup, priority) => {
    const { securityContext, priorityClassName } = await podOf(`--image i ${flags}`);
    expect([securityContext.fsGroup, priorityClassName]).toEqual([fsGroup, priority]);
  });

  test('the pod prefers the control plane, and is bound to it only if asked', async () => {
    const key = 'node-role.kubernetes.io/control-plane';
    const { affinity, nodeSelector } = await podOf('--image i');
    expect([affinity.nodeAffinity, nodeSelector]).toEqual([
      {
        preferredDuringSchedulingIgnoredDuringExecution: expect.arrayContaining([
          { weight: 100, preference: { matchExpressions: [{ key, operator: 'Exists' }] } },
        ]),
      },
      undefined,
    ]);
    const bound = await podOf(`--image i --node-selector ${key}= --node-selector gpu=no`);
    expect(bound.nodeSelector).toEqual({ [key]: '', gpu: 'no' });
  });

  test("on OpenShift its ports are opened, and it trusts the cluster's CAs", async () => {
    const [policy, bundle, , { spec }] = (await manifests('--image i --ui-port 8081')).slice(-4);
    expect(policy.spec).toEqual({
      podSelector: spec.selector,
      policyTypes: ['Ingress'],
      ingress: [8080, 8081].map((port) => ({ ports: [{ protocol: 'TCP', port }] })),
    });
    expect(bundle.metadata.labels).toMatchObject({ 'config.openshift.io/inject-trusted-cabundle': 'true' });
    const [{ env, volumeMounts }] = spec.template.spec.containers;
    const { name, configMap } = spec.template.spec.volumes[1];
    expect([volumeMounts[1].name, configMap.name]).toEqual([name, bundle.metadata.name]);
    const value = `${volumeMounts[1].mountPath}/${configMap.items[0].path}`;
    expect(env).toContainEqual({ name: 'NODE_EXTRA_CA_CERTS', value });
    expect((await outline('--image i --plain-kubernetes')).join()).not.toMatch(/NetworkPolicy|ConfigMap/);
  });

  test("a proxy and CAs of one's own go beside the login for AWS", async () => {
    const flags = `${SQS} --aws-secret aws --proxy-secret proxy --trust-bundle cas`;
    expect(await podOf(flags)).toMatchObject({
      containers: [{ envFrom: [{ secretRef: { name: 'aws' } }, { secretRef: { name: 'proxy' } }] }],
      volumes: [{ configMap: { name: 'cas' } }],
    });
    expect((await outline(flags)).join()).not.toContain('ConfigMap');
  });

  test('the container has one name, with clusterctl and without', async () => {
    for (const flags of ['--image i', '--image i --clusterctl components'])
      expect((await podOf(flags)).containers).toMatchObject([{ name: 'manager' }]);
  });

  test('a group gets the bindings, and no token is made', async () => {
    const objects = await manifests('--mode lambda -A --plain-kubernetes --group ops');
    expect(objects).toMatchObject([{ kind: 'ClusterRole' }, { subjects: [{ kind: 'Group', name: 'ops' }] }]);
  });

  test("the controller's flags are passed on as typed, out of the kubelet's reach", async () => {
    const objects = await manifests(
      `${SQS} ${ROLE}$(HOME) -A --stuck-after 1h30m --build-deadline 0 --pci-alias a=x.io/gpu --pci-alias b=y.io/gpu --metrics-port 9000`,
    );
    const [{ args, env, ports }] = objects.at(-1).spec.template.spec.containers;
    expect(args.join(' ')).toBe(
      'run --all-namespaces --stack=s --stuck-after=1h30m --build-deadline=0 --pci-alias=a=x.io/gpu --pci-alias=b=y.io/gpu --metrics-port=9000 --metrics-address=0.0.0.0',
    );
    expect(ports).toEqual([{ name: 'metrics', containerPort: 9000 }]);
    expect(env).toContainEqual({ name: 'AWS_ROLE_ARN', value: 'arn:aws:iam::123456789012:role/r$$(HOME)' });
  });
});

test("a stack's ARN and a queue's URL name their region", () => {
  const ofUrl = (create: string) => regionOf({ urls: { create } as QueueUrls });
  expect(regionOf({ stack: 'arn:aws:cloudformation:eu-west-1:123456789012:stack/s/1' })).toBe('eu-west-1');
  expect(regionOf({ stack: 's' })).toBeUndefined();
  expect(ofUrl('https://sqs.cn-north-1.amazonaws.com.cn/1/q')).toBe('cn-north-1');
  expect(ofUrl('http://127.0.0.1:9324/1/q')).toBeUndefined();
});

test('the embedded queue is opened by its first use, and created only when that is allowed', async () => {
  const [kubeconfig, stateDir] = [join(scratch(), 'kubeconfig'), join(scratch(), 'state')];
  const clusters = [{ name: 'c', cluster: { server: 'http://127.0.0.1:1' } }];
  const contexts = [{ name: 'c', context: { cluster: 'c', user: 'u' } }];
  writeFileSync(kubeconfig, stringify({ clusters, contexts, 'current-context': 'c' }));
  const open = async (createQueue: boolean) => {
    const opened = await openRuntime({ kubeconfig, stateDir }, silentLog, { createQueue });
    onTestFinished(() => opened.close());
    return opened.runtime.queues;
  };
  const [controller, operator] = [await open(true), await open(false)];
  await expect(operator.depth('poll')).rejects.toThrow('the folder holds no queue. Pass the --state-dir');
  expect(existsSync(stateDir)).toBe(false);
  await controller.send([{ queue: 'poll', body: 'a' }]);
  expect(await operator.depth('poll')).toMatchObject({ ready: 1 });
});
