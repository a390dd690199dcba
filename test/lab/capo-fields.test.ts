// The pool's controller, ORC and Cluster API's core are played by the test. The CRDs of the first two are stand-ins.
import { afterAll, beforeAll, describe, expect, test, type TestContext } from 'vitest';
import { machineqCrds } from '../../shared/machines/cluster-api/crds.ts';
import { sampleSecret } from '../../shared/simulator/samples.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { succeeded } from '../contract/openstack/session.ts';
import { available, CAPO_DESCRIPTION, POOL, sampleIdentity, sampleImage } from '../support/capo-leftovers.ts';
import { ownerNameOf, type SamplePlace, sampleOwner, sampleTemplate } from '../support/samples-cluster-api.ts';
import { applyCrds } from './crds.ts';
import { ClusterApiSite, hasUpstream, INFRA, upstreamCrds } from './support/cluster-api-site.ts';
import { kubectl } from './support/kubectl.ts';
import { NOTHING } from './support/lab-cloud.ts';
import { cloudsYaml } from './support/lab.ts';
import { useProject } from './support/site-test.ts';

const cloud = useProject('cluster-api');

function standIn(group: string, version: string, kind: string, plural: string, scope = 'Namespaced'): Json {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const spec = {
    group,
    scope,
    names: { kind, plural },
    versions: [{ name: version, served: true, storage: true, schema }],
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec,
  };
}

const definitions = () => [
  ...upstreamCrds('v1beta2'),
  ...machineqCrds,
  // The older version, so that the claim must be written in it.
  standIn('ipam.cluster.x-k8s.io', 'v1beta1', 'IPAddressClaim', 'ipaddressclaims'),
  standIn('ipam.cluster.x-k8s.io', 'v1beta1', 'IPAddress', 'ipaddresses'),
  standIn('openstack.k-orc.cloud', 'v1alpha1', 'Image', 'images'),
  standIn(INFRA, 'v1alpha1', 'OpenStackClusterIdentity', 'openstackclusteridentities', 'Cluster'),
];

async function openSite({ onTestFinished }: TestContext, kind: SamplePlace['kind']) {
  const site = new ClusterApiSite(cloud(), { kind, version: 'v1beta2' });
  onTestFinished(() => site.close());
  site.rights = ['--identity-namespace', site.place.namespace];
  await site.open('capo-v1beta2-cluster.yaml', ['--api', 'cluster-api'], '192.0.2.1');
  return site;
}

describe.skipIf(!hasUpstream)('with the upstream CRDs', () => {
  beforeAll(() => applyCrds(definitions()));
  afterAll(() => kubectl(['delete', '-f', '-'], definitions()));

  test("a template is applied as a ClusterClass does it, and its references and group work with the controller's own rights", async (context) => {
    const site = await openSite(context, 'MachineqMachine');
    const { api, place } = site;
    const { namespace } = place;
    const { neutron, glance, nova } = cloud().member;
    const [image] = succeeded(await glance.get('/images?name=rhcos')).images;
    await site.create(sampleImage('node-os', available(image.id), namespace));
    await site.create(sampleSecret('central', { 'clouds.yaml': cloudsYaml(cloud().project) }, namespace));
    const selector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
    await api.ok(
      'POST',
      `/apis/${INFRA}/v1alpha1/openstackclusteridentities`,
      sampleIdentity(namespace, { namespace, name: 'central' }, selector),
    );
    const template = sampleTemplate(place, 'workers', {
      image: { imageRef: { name: 'node-os' } },
      identityRef: { type: 'ClusterIdentity', name: namespace, cloudName: 'openstack' },
      floatingIPPoolRef: POOL,
      ports: [{ network: { filter: { name: 'storage' } } }, {}],
    });
    for (const flags of [['--dry-run=server'], []])
      await kubectl(['apply', '--server-side', '--field-manager=capi-topology', ...flags, '-f', '-'], [template]);
    await site.until(
      'the template has a size',
      async () => (await api.ok('GET', `${site.collectionOf(template)}/workers`)).status?.capacity,
    );

    const name = await site.add('worker', template);
    const wish = {
      labels: { 'cluster.x-k8s.io/deployment-name': 'md' },
      annotations: { 'machineq.io/server-group-policy': 'soft-anti-affinity' },
    };
    await api.ok('PATCH', `${site.collectionOf(sampleOwner(place, name))}/${ownerNameOf(name)}`, { metadata: wish });
    const ipam = `/apis/ipam.cluster.x-k8s.io/v1beta1/namespaces/${namespace}`;
    const claim = await site.until(
      'it makes a claim',
      async () => (await api.ok('GET', `${ipam}/ipaddressclaims`)).items[0],
    );
    const floating_network_id = succeeded(await neutron.get('/networks?name=public')).networks[0].id;
    const { floatingip } = succeeded(await neutron.post('/floatingips', { floatingip: { floating_network_id } }));
    const address = floatingip.floating_ip_address;
    await api.ok('POST', `${ipam}/ipaddresses`, {
      apiVersion: claim.apiVersion,
      kind: 'IPAddress',
      metadata: { name: 'lent' },
      spec: { address },
    });
    await api.ok('PATCH', `${ipam}/ipaddressclaims/${claim.metadata.name}`, {
      status: { addressRef: { name: 'lent' } },
    });

    const { status } = await site.shows(name, 'Ready', 'True');
    expect(status.addresses).toContainEqual({ type: 'ExternalIP', address });
    expect(await site.servers()).toMatchObject([{ image: { id: image.id } }]);
    expect(succeeded(await nova.get('/os-server-groups')).server_groups).toMatchObject([
      { name: expect.stringMatching(/^machineq-md-/), members: [status.instanceID] },
    ]);
    await site.remove(name);
    expect([(await api.ok('GET', `${ipam}/ipaddressclaims`)).items, await cloud().counts()]).toEqual([
      [],
      { ...NOTHING, floatingIps: 1 },
    ]);
    succeeded(await neutron.delete(`/floatingips/${floatingip.id}`));
  });

  test('a server that was made as CAPO makes them is adopted and marked, and its deletion leaves nothing', async (context) => {
    const site = await openSite(context, 'OpenStackMachine');
    const { neutron, glance, nova, projectId } = cloud().member;
    const name = `${site.place.namespace}-old`;
    const [network] = succeeded(await neutron.get(`/networks?name=machines&project_id=${projectId}`)).networks;
    const named = { name: `${name}-0`, description: CAPO_DESCRIPTION };
    const { port } = succeeded(await neutron.post('/ports', { port: { ...named, network_id: network.id } }));
    succeeded(await neutron.post('/trunks', { trunk: { ...named, port_id: port.id } }));
    const [image] = succeeded(await glance.get('/images?name=rhcos')).images;
    const flavor = succeeded(await nova.get('/flavors')).flavors.find((one: Json) => one.name === 'm1.small');
    const order = { name, flavorRef: flavor.id, imageRef: image.id, networks: [{ port: port.id }] };
    const { id } = succeeded(await nova.post('/servers', { server: order })).server;
    await site.until('it is ACTIVE', async () => (await site.servers())[0]?.status === 'ACTIVE');

    await site.add('old', sampleTemplate(site.place, 'old', { trunk: true, providerID: `openstack:///${id}` }));
    await site.until('it is marked', async () =>
      (await site.servers())[0].tags.some((tag: string) => tag.startsWith('machineq1:')),
    );
    // One that comes with a provider id shows Ready from the start, so the mark is what tells that it was adopted.
    expect((await site.shows(name, 'Ready', 'True')).status.instanceID).toBe(id);
    await site.remove(name);
    expect(await cloud().counts()).toEqual(NOTHING);
  });
});
