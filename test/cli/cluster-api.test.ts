import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { openRuntime } from '../../functions/lambda/open-runtime.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { packageVersion } from '../../shared/platform/package-root.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { QUEUE_NAMES } from '../../shared/queue/queues.ts';
import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { sampleTemplate } from '../support/samples-cluster-api.ts';
import type { Loose } from '../support/world.ts';
import { machineq as child, scratch } from './child.ts';
import { inProcess } from './in-process.ts';

const GROUP = 'infrastructure.cluster.x-k8s.io';
const objectsIn = (text: string): Loose[] => parseAllDocuments(text, { version: '1.1' }).map((one) => one.toJS());

function fileOf(...objects: object[]) {
  const file = join(scratch(), 'in.yaml');
  writeFileSync(file, objects.map((object) => stringify(object, { version: '1.1' })).join('---\n'));
  return file;
}

describe('convert', () => {
  const convert = (objects: object[], ...flags: string[]) => inProcess(['convert', fileOf(...objects), ...flags]);
  const converted = async (objects: object[], ...flags: string[]) =>
    objectsIn((await convert(objects, ...flags)).stdout);
  const ports = [{ enablePortSecurity: false, nameSuffix: 'no' }, { enablePortSecurity: true }, {}];
  const template = (version: 'v1beta1' | 'v1beta2', spec = {}, kind: Loose = 'OpenStackMachine'): Loose =>
    sampleTemplate({ kind, version, namespace: 'capi' }, 'workers', { ports, tags: ['007'], ...spec });

  test('a round trip loses nothing, in either version', async () => {
    const originals = [template('v1beta1'), template('v1beta1', { flavor: { id: '42' } }), template('v1beta2')];
    const ours = await converted(originals);
    expect(ours.map(({ apiVersion, kind, spec }) => ({ apiVersion, kind, spec }))).toEqual(
      [{}, { flavor: { id: '42' } }, {}].map((spec) => ({
        ...template('v1beta2', spec, 'MachineqMachine'),
        metadata: undefined,
      })),
    );
    expect(await converted(ours)).toEqual(originals);
    expect(await converted([ours[0]], '--capo-version', 'v1beta2')).toEqual([template('v1beta2')]);
    expect(await converted([ours[2]], '--capo-version', 'v1beta1')).toEqual([template('v1beta1')]);
  });

  test('what the cluster added is dropped, and other kinds are left out', async () => {
    const { metadata, ...rest } = template('v1beta2');
    const added = { uid: 'u', resourceVersion: '1', generation: 2, ownerReferences: [{}], managedFields: [{}] };
    const annotations = { note: 'kept', 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
    const live = { ...rest, metadata: { ...metadata, ...added, annotations }, status: { capacity: {} } };
    const { code, stdout, stderr } = await convert([{ kind: 'List', items: [live, { kind: 'Secret' }] }]);
    expect([code, stderr]).toEqual([0, expect.stringContaining('Left out 1 object')]);
    expect(objectsIn(stdout)).toEqual([
      { ...rest, kind: 'MachineqMachineTemplate', metadata: { ...metadata, annotations: { note: 'kept' } } },
    ]);
  });

  test('references are carried over, and the copy that a conversion webhook keeps is not', async () => {
    const references = {
      image: { imageRef: { name: 'node-os' } },
      floatingIPPoolRef: { apiGroup: GROUP, kind: 'OpenStackFloatingIPPool', name: 'public' },
      identityRef: { type: 'ClusterIdentity', name: 'shared', cloudName: 'openstack' },
    };
    const object: Loose = template('v1beta2', references);
    object.metadata.annotations = { 'cluster.x-k8s.io/conversion-data': '{"spec":{}}' };
    const { stdout } = await convert([object]);
    expect(objectsIn(stdout)).toMatchObject([{ spec: { template: { spec: references } } }]);
    expect(stdout).not.toContain('conversion-data');
  });

  const edited = (object: Loose, edit: (inner: Loose) => unknown) => (edit(object.spec.template), object);
  test.each([
    ['spec.novelty: is not a known field, and would be lost', template('v1beta2', { novelty: 1 })],
    ['providerID: belongs to one machine', template('v1beta2', { providerID: 'openstack:///x' })],
    ['flavor: gives both an id and a name', edited(template('v1beta1'), ({ spec }) => (spec.flavorID = '42'))],
    [
      'spec.template.metadata: has no place',
      edited(template('v1beta2', {}, 'MachineqMachine'), (inner) => (inner.metadata = { labels: { a: 'b' } })),
    ],
    ['apiVersion: must be', { ...template('v1beta1'), apiVersion: `${GROUP}/v1alpha7` }],
    ['The spec is missing', { ...template('v1beta2'), spec: 'text' }],
  ])('"%s" is refused, and nothing is printed', async (words, object) => {
    const stderr = expect.stringMatching(new RegExp(`in.yaml:\\d+:\\d+: error: .*${words}`));
    expect(await convert([template('v1beta2'), object])).toEqual({ code: 1, stdout: '', stderr });
  });

  test('a file with no template is a mistake', async () => {
    expect(await convert([{ kind: 'Secret' }])).toMatchObject({ code: 2, stderr: expect.stringContaining('Found no') });
  });
});

describe('manifests', () => {
  const manifests = async (flags: string) => objectsIn((await inProcess(`manifests ${flags}`.split(' '))).stdout);
  const rightsIn = (objects: Loose[], verb: string) =>
    objects.flatMap(({ rules = [] }) =>
      rules.flatMap((rule: Loose) => (rule.verbs.includes(verb) ? rule.resources : [])),
    );

  test('each --api gets the rights of its own kinds, and is passed on', async () => {
    const objects = await manifests('--api cluster-api -n capi --image i');
    expect(objects.map(({ kind }) => kind)).toEqual(['ServiceAccount', 'Role', 'RoleBinding', 'Deployment']);
    expect(objects[3].spec.template.spec.containers[0].args).toContain('--api=cluster-api');
    const ours = [
      'machineqmachines',
      'machineqmachines/status',
      'leases',
      'ipaddressclaims',
      'machineqmachinetemplates/status',
    ];
    expect(rightsIn(objects, 'patch')).toEqual(['openstackmachines', 'openstackmachines/status', ...ours]);
    expect(rightsIn(await manifests('--api machineq -A --mode lambda --no-protect-secrets'), 'patch')).toEqual(ours);
    expect(rightsIn(await manifests('--api machineq -A --mode lambda'), 'patch')).toContain('secrets');

    const forwarder = await manifests(
      '--api machineq -A --mode forward --image i --stack s --aws-region eu-west-1 --aws-secret s',
    );
    expect([rightsIn(forwarder, 'patch'), rightsIn(forwarder, 'get')]).toEqual([[], ['leases']]);
    expect(rightsIn(forwarder, 'watch')).toEqual([
      'machineqmachines',
      'machines',
      'clusters',
      'openstackclusters',
      'machineqmachinetemplates',
    ]);
  });

  test('one namespace needs rights beyond it only for cluster-wide identities', async () => {
    const objects = await manifests('--api machineq -n capi --image i --identity-namespace keys');
    const beyond = objects.filter(({ rules, metadata }) => rules && metadata.namespace !== 'capi');
    expect(beyond.map((role) => [role.metadata.namespace, rightsIn([role], 'get')])).toEqual([
      [undefined, ['openstackclusteridentities', 'namespaces']],
      ['keys', ['secrets']],
    ]);
  });

  test("a provider's components and metadata are as clusterctl wants them", async () => {
    const objects = await manifests('--clusterctl components --image i');
    const [namespace, machines, templates, aggregated] = objects;
    expect(new Set(objects.map(({ metadata }) => metadata.labels['cluster.x-k8s.io/provider']))).toEqual(
      new Set(['infrastructure-machineq']),
    );
    expect([namespace.kind, ...new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))]).toEqual([
      'Namespace',
      namespace.metadata.name,
    ]);
    for (const crd of [machines, templates]) {
      expect(crd.metadata.labels).toMatchObject({ 'cluster.x-k8s.io/v1beta2': 'v1beta2' });
      expect(JSON.stringify(crd)).not.toMatch(/"(default|\$ref|anyOf)":/);
    }
    expect(aggregated.metadata.labels).toMatchObject({ 'cluster.x-k8s.io/aggregate-to-manager': 'true' });
    expect(objects.at(-1).spec.template.spec.containers).toMatchObject([
      { name: 'manager', args: expect.arrayContaining(['--all-namespaces', '--api=machineq']) },
    ]);
    const [{ releaseSeries }] = await manifests('--clusterctl metadata');
    expect(packageVersion()).toMatch(new RegExp(`^${releaseSeries[0].major}\\.${releaseSeries[0].minor}\\.`));
  });
});

test.each([
  ['manifests --api machineq --image i', 'pass --namespace or --all-namespaces'],
  ['manifests --api machineq -A --image i --link-nodes', '--link-nodes has no effect'],
  ['manifests --api openshift --clusterctl metadata', 'not for --api openshift'],
  ['manifests --clusterctl components --mode lambda', 'needs a Deployment'],
  ['doctor --kubeconfig /absent --api cluster-api --take-over', '--take-over has no effect'],
  ['status --kubeconfig /absent --api capo', 'openshift, cluster-api, machineq'],
])('%s is refused', async (line, words) => {
  expect(await inProcess(line.split(' '))).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(words) });
});

test('run starts with one of the two kinds, and says so when there is neither', async () => {
  const cluster = new SimulatedCluster({ clock: systemClock, random: systemRandom });
  const wire = await serveOnLoopback(cluster);
  onTestFinished(() => wire.close());
  const kubeconfig = fileOf({
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: wire.origin, 'insecure-skip-tls-verify': true } }],
    users: [{ name: 'u', user: {} }],
  });
  const run = () => child(['run', '--api', 'cluster-api', '--kubeconfig', kubeconfig, '--state-dir', scratch()]);
  cluster.uninstall('openstackmachines');
  const running = run();
  await running.printed('started');
  expect(await running.stop('SIGTERM')).toMatchObject({ code: 0 });

  cluster.uninstall('machineqmachines');
  expect(await run().ended).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('serves neither OpenStackMachine nor MachineqMachine'),
  });
});

test('a Lambda function serves the kinds that its settings name', () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const queues = Object.fromEntries(QUEUE_NAMES.map((name) => [name, `http://127.0.0.1/1/${name}`]));
  const cluster = { kind: 'secret', id: 's', region: 'eu-west-1' };
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  vi.stubEnv('MACHINEQ_WIRING', JSON.stringify({ service: 's', queues, cluster }));
  vi.stubEnv('MACHINEQ_SETTINGS', JSON.stringify({ api: 'machineq', policy: {} }));
  expect(openRuntime().runtime.apis.map(({ resource }) => resource.kind)).toEqual(['MachineqMachine']);
});
