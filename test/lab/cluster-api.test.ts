import { afterAll, beforeAll, describe, expect, test, type TestContext } from 'vitest';
import { parse } from 'yaml';
import { machineqCrds } from '../../shared/machines/cluster-api/crds.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { succeeded } from '../contract/openstack/session.ts';
import type { SamplePlace } from '../support/samples-cluster-api.ts';
import { applyCrds, labApiServer } from './crds.ts';
import { ClusterApiSite, hasUpstream, INFRA, specFreeze, upstreamCrds } from './support/cluster-api-site.ts';
import { kubectl } from './support/kubectl.ts';
import { installAccount, printedManifests } from './support/manifests.ts';
import { useProject } from './support/site-test.ts';

const cloud = useProject('cluster-api');

function useCrds(definitions: () => Json[]) {
  beforeAll(async () => {
    await applyCrds(definitions());
    await kubectl(['apply', '-f', '-'], specFreeze());
  });
  afterAll(() => kubectl(['delete', '-f', '-'], [...specFreeze(), ...definitions()]));
}

async function openSite(
  { onTestFinished }: TestContext,
  variant: Pick<SamplePlace, 'kind' | 'version'>,
  sample: string,
) {
  const { neutron } = cloud().member;
  const floating_network_id = succeeded(await neutron.get('/networks?name=public')).networks[0].id;
  const { floatingip } = succeeded(await neutron.post('/floatingips', { floatingip: { floating_network_id } }));
  const site = new ClusterApiSite(cloud(), variant);
  onTestFinished(async () => {
    await site.close();
    succeeded(await neutron.delete(`/floatingips/${floatingip.id}`));
  });
  const api = variant.kind === 'MachineqMachine' ? 'machineq' : 'cluster-api';
  const template = await site.open(sample, ['--api', api], floatingip.floating_ip_address);
  return { site, template, address: floatingip.floating_ip_address as string };
}

/** A worker that has joined falls into ERROR, and the control-plane server with the API's address is lost. */
async function liveThroughBothIncidents(site: ClusterApiSite, template: Json, address: string) {
  const { kind, version } = site.place;
  const worker = await site.add('worker', template);
  const controls = await Promise.all([1, 2].map((n) => site.add(`control-${n}`, template, { controlPlane: true })));
  for (const name of controls) await site.shows(name, 'APIServerIngressReady', 'True');
  const { spec, status } = await site.shows(worker, 'Ready', 'True');

  const servers = await site.servers();
  const server = servers.find(({ name }) => name === worker);
  expect(servers.map((one) => one.status)).toEqual(['ACTIVE', 'ACTIVE', 'ACTIVE']);
  expect(server).toMatchObject({ key_name: 'ops', security_groups: [{ name: 'workers' }] });
  expect(spec.providerID).toBe(`openstack:///${server.id}`);
  expect(status).toMatchObject({
    ...(version === 'v1beta1' ? { ready: true } : { initialization: { provisioned: true } }),
    instanceID: server.id,
    addresses: [
      { type: 'InternalIP', address: server.addresses.machines[0].addr },
      { type: 'InternalDNS', address: worker },
    ],
  });
  expect(JSON.parse(site.command(['explain', worker, '--json']))).toMatchObject({ api: kind.toLowerCase() });

  const edit = await site.api.call('PATCH', site.pathOf(worker), { spec: { sshKeyName: 'typo' } });
  if (kind === 'OpenStackMachine') expect(edit.body.message).toContain('spec cannot be modified');
  else await site.shows(worker, 'SpecApplied', 'False');

  const { neutron } = site.cloud.member;
  const theIp = async () => succeeded(await neutron.get(`/floatingips?floating_ip_address=${address}`)).floatingips[0];
  const holderId = async () => {
    const { port_id: id } = await theIp();
    return id && succeeded(await neutron.get(`/ports/${id}`)).port.device_id;
  };
  const heldBy = await holderId();
  const lost = servers.find(({ id }) => id === heldBy);
  const survivor = servers.find((one) => one !== lost && one !== server);
  for (const name of [worker, ...controls]) await site.link(name);
  await site.cloud.resetState(server.id, 'error');
  succeeded(await site.cloud.member.nova.delete(`/servers/${lost.id}`));

  const failed = await site.shows(lost.name, 'Failed', 'True');
  expect(failed.status.failureReason).toBe(
    kind === 'OpenStackMachine' && version === 'v1beta2' ? undefined : 'UpdateError',
  );
  await site.shows(worker, 'InstanceHealthy', 'False');
  await site.shows(worker, 'Ready', 'True');
  await site.remove(lost.name);
  await site.until("the survivor has the API's address", async () => (await holderId()) === survivor.id);
  expect((await site.servers()).map(({ id }) => id).sort()).toEqual([server.id, survivor.id].sort());
  expect(await site.controller!.letters()).toMatchObject([{ kind: 'failed', cause: { code: 'ServerLost' } }]);

  // A status field that the CRD pruned would be written again and again.
  const before = await site.shows(worker, 'Ready', 'True');
  await site.remove(survivor.name);
  expect((await site.shows(worker, 'Ready', 'True')).metadata.resourceVersion).toBe(before.metadata.resourceVersion);
  await site.remove(worker);
  expect(await site.servers()).toEqual([]);
  expect(await site.controller!.stop()).toMatchObject({ code: 0 });
  const complaints = site.controller!.logs.filter(({ level, code }) => level === 'error' || /^Cluster/.test(code));
  expect(complaints).toEqual([]);
}

describe.skipIf(!hasUpstream)('with only v1beta1, and without our CRDs', () => {
  useCrds(() => upstreamCrds('v1beta1'));

  test('OpenStackMachine', async (context) => {
    const variant = { kind: 'OpenStackMachine', version: 'v1beta1' } as const;
    const { site, template, address } = await openSite(context, variant, 'capo-v1beta1-cluster.yaml');
    await liveThroughBothIncidents(site, template, address);
  });
});

describe.skipIf(!hasUpstream).concurrent('with v1beta2', () => {
  useCrds(() => [...upstreamCrds('v1beta2'), ...machineqCrds]);

  test('OpenStackMachine', async (context) => {
    const variant = { kind: 'OpenStackMachine', version: 'v1beta2' } as const;
    const { site, template, address } = await openSite(context, variant, 'capo-v1beta2-cluster.yaml');
    await liveThroughBothIncidents(site, template, address);
  });

  test('MachineqMachine, from a converted template', async (context) => {
    const variant = { kind: 'MachineqMachine', version: 'v1beta2' } as const;
    const { site, template: theirs, address } = await openSite(context, variant, 'capo-v1beta2-cluster.yaml');
    const template = parse(site.command(['convert', '-'], JSON.stringify(theirs)));
    template.metadata.labels = { 'cluster.x-k8s.io/cluster-name': 'demo' };
    expect((await site.create(template)).spec).toEqual(theirs.spec);
    const listed = () => kubectl(['get', 'mqmt', '-n', site.place.namespace]);
    await site.until('it has a capacity', async () => /demo-md-0 +m1.small +1 +\d+Mi/.test(await listed()));
    await liveThroughBothIncidents(site, template, address);
  });
});

test("the API server accepts the provider's components without a warning", async () => {
  const flags = [
    '--clusterctl',
    'components',
    '--image',
    'registry.example/machineq:1',
    '--install-namespace',
    'default',
  ];
  const { objects } = await printedManifests(flags);
  const strictly = ['--server-side', '--force-conflicts', '--validate=strict', '--warnings-as-errors'];
  const { items } = JSON.parse(
    await kubectl(['apply', '-f', '-', '--dry-run=server', '-o', 'json', ...strictly], objects),
  );
  expect(items).toMatchObject(objects);
});

test("beside CAPO, the account has no say over CAPO's objects, Cluster API's, Nodes or pods", async (context) => {
  const server = labApiServer();
  const { objects } = await printedManifests(['--api', 'machineq', '-n', 'default', '--image', 'machineq']);
  const { may, uninstall } = await installAccount(server, objects);
  context.onTestFinished(() => uninstall().finally(() => server.transport.close()));
  const asks = (verb: string, resource: string, group = '') => may({ verb, resource, group, namespace: 'default' });
  expect(await asks('patch', 'machineqmachines', INFRA)).toBe(true);
  expect(await asks('get', 'openstackmachines', INFRA)).toBe(false);
  expect(await asks('patch', 'openstackclusters', INFRA)).toBe(false);
  expect(await asks('patch', 'machines', 'cluster.x-k8s.io')).toBe(false);
  expect([await may({ verb: 'list', resource: 'nodes' }), await asks('list', 'pods')]).toEqual([false, false]);
});
