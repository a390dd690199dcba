import { describe, expect, test } from 'vitest';
import { RECORD_ANNOTATION } from '../../../shared/lifecycle/record.ts';
import { LabelSelector, selects } from '../../../shared/kubernetes/label-selector.ts';
import { permissionsOf } from '../../../shared/machines/permissions.ts';
import { sampleSecret } from '../../../shared/simulator/samples.ts';
import {
  available,
  CLAIM_FINALIZER,
  playPool,
  POOL,
  sampleIdentity,
  sampleImage,
} from '../../support/capo-leftovers.ts';
import { ClusterApiWorld, VARIANTS } from '../../support/cluster-api-world.ts';
import { sampleTemplate } from '../../support/samples-cluster-api.ts';
import { type Loose, NOTHING, NS } from '../../support/world.ts';

async function remove(world: ClusterApiWorld, name: string) {
  world.delete(name);
  await world.gone(name);
}

describe('image.imageRef', () => {
  const spec = { image: { imageRef: { name: 'node-os' } } };
  const progressing = (reason: string, observedGeneration: number) => ({
    conditions: [{ type: 'Progressing', status: 'False', reason, message: 'the download failed', observedGeneration }],
  });
  const report = (world: ClusterApiWorld, status: object) =>
    world.cluster.patch('images', NS, 'node-os', { status }, 'status');

  test('waits for the Image, also through a failure of an earlier generation, and boots its id', async () => {
    const world = new ClusterApiWorld();
    world.apply('a', spec);
    expect((await world.heldBy('a', 'DependencyNotReady')).message).toContain('Image "node-os" does not exist');
    world.cluster.create(sampleImage('node-os', {}));
    report(world, progressing('UnrecoverableError', 0));
    await world.until('it says why', () =>
      world.condition('a', 'Reconciled').message.includes('not available yet. the download'),
    );
    expect(world.counts()).toEqual(NOTHING);
    const id = world.cloud.setup.addImage('uploaded');
    report(world, available(id));
    await world.reach('a', 'Provisioned');
    expect(world.cloud.history()).toMatchObject([{ imageId: id }]);
    world.cluster.delete('images', NS, 'node-os');
    await remove(world, 'a');
  });

  test("an Image that is hopeless fails the machine, in the Image's words", async () => {
    const world = new ClusterApiWorld();
    world.cluster.create(sampleImage('node-os', {}));
    report(world, progressing('InvalidConfiguration', 1));
    world.apply('a', spec);
    await world.reach('a', 'Failed');
    expect(world.condition('a', 'Failed').message).toContain(
      'image.imageRef: Image "node-os" has failed: the download failed',
    );
  });
});

describe('floatingIPPoolRef', () => {
  const claimOf = (world: ClusterApiWorld): Loose => world.cluster.get('ipaddressclaims', NS, 'a-floating-ip-address');

  test.each(VARIANTS)(
    '$kind $version: the lent address goes to the first port with a router, and back to the pool',
    async (variant) => {
      const world = new ClusterApiWorld(variant);
      if (variant.version === 'v1beta1')
        for (const plural of ['ipaddressclaims', 'ipaddresses']) world.cluster.serveOnly(plural, 'v1beta1');
      playPool(world.cluster, world.cloud);
      world.apply('a', { floatingIPPoolRef: POOL, ports: [{ network: { filter: { name: 'storage' } } }, {}] });
      await world.reach('a', 'Provisioned');
      expect(claimOf(world)).toMatchObject({
        metadata: {
          finalizers: [CLAIM_FINALIZER],
          ownerReferences: [{ kind: variant.kind, name: 'a' }],
          labels: { 'cluster.x-k8s.io/cluster-name': 'demo' },
        },
        spec: { poolRef: POOL },
      });
      const {
        floatingIps: [ip],
        ports,
      } = world.cloud.inventory();
      expect(ip!.port_id).toBe(ports.find(({ name }) => name === 'a-1')!.id);
      expect(world.machine('a').status.addresses).toContainEqual({
        type: 'ExternalIP',
        address: ip!.floating_ip_address,
      });
      expect(world.condition('a', 'FloatingAddressFromPoolReady').status).toBe('True');

      world.cloud.admin.lockServer(world.server('a').id);
      world.delete('a');
      await world.heldBy('a', 'ServerLocked');
      expect(claimOf(world).metadata.deletionTimestamp).toBeUndefined();
      world.cloud.admin.unlockServer(world.server('a').id);
      await world.gone('a');
      expect([claimOf(world), world.counts()]).toEqual([undefined, { ...NOTHING, floatingIps: 1 }]);
    },
  );

  test('a pool that does not answer is named, another can be chosen, and no claim outlasts the machine', async () => {
    const world = new ClusterApiWorld();
    world.apply('a', { floatingIPPoolRef: { ...POOL, name: 'typo' } });
    expect((await world.heldBy('a', 'DependencyNotReady')).message).toContain(
      'OpenStackFloatingIPPool typo has not answered',
    );
    world.edit('a', { floatingIPPoolRef: POOL });
    await world.until('the claim names the other', () => claimOf(world)?.spec.poolRef.name === 'public');
    world.patch('a', { spec: { floatingIPPoolRef: null } });
    await world.reach('a', 'Provisioned');
    await remove(world, 'a');
    expect(claimOf(world)).toBeUndefined();
  });

  test("another's claim of that name is neither used nor deleted", async () => {
    const world = new ClusterApiWorld();
    playPool(world.cluster, world.cloud);
    const metadata = { namespace: NS, name: 'a-floating-ip-address' };
    world.cluster.create({
      apiVersion: 'ipam.cluster.x-k8s.io/v1beta2',
      kind: 'IPAddressClaim',
      metadata,
      spec: { poolRef: POOL },
    });
    world.apply('a', { floatingIPPoolRef: POOL });
    await world.heldBy('a', 'ResourceInUse');
    await remove(world, 'a');
    expect(claimOf(world)).toBeDefined();
  });

  test('a controller without the right to claims still deletes the machines that have none', async () => {
    const world = await ClusterApiWorld.running(['a']);
    world.cluster.deny({ resource: 'ipaddressclaims' });
    await remove(world, 'a');
    expect(world.counts()).toEqual(NOTHING);
  });
});

describe('a ClusterIdentity', () => {
  const identityRef = { type: 'ClusterIdentity', name: 'shared', cloudName: 'openstack' };
  const label = (world: ClusterApiWorld, team: string | null) =>
    world.cluster.patch('namespaces', undefined, NS, { metadata: { labels: { team } } });
  function open(selector?: object) {
    const world = new ClusterApiWorld();
    world.cluster.create(sampleSecret('central', { 'clouds.yaml': world.cloud.cloudsYaml() }, 'vault'));
    world.cluster.create(sampleIdentity('shared', { namespace: 'vault', name: 'central' }, selector));
    world.cluster.delete('secrets', NS, 'openstack-cloud-credentials');
    world.patchInfrastructure({ spec: { identityRef } });
    return world;
  }

  test('without a selector serves any namespace, and its cloud is scanned', async () => {
    const world = open();
    world.apply('a');
    await world.joinAll(['a']);
    world.cloud.admin.setServerStatus(world.server('a').id, 'SHUTOFF');
    await world.until('a scan sees it', () => world.condition('a', 'InstanceHealthy').status === 'False', 1);
    await remove(world, 'a');
    expect(world.counts()).toEqual(NOTHING);
  });

  test.each([
    ['the label goes', (world: ClusterApiWorld) => label(world, null)],
    [
      'the identity goes',
      (world: ClusterApiWorld) => world.cluster.delete('openstackclusteridentities', undefined, 'shared'),
    ],
  ])('serves only while its selector matches, and not even a deletion once %s', async (_story, withdraw) => {
    const world = open({ matchLabels: { team: 'blue' } });
    world.apply('a');
    expect((await world.heldBy('a', 'IdentityRefused')).message).toContain(`does not match namespace ${NS}`);
    expect(world.cloud.calls.total).toBe(0);
    label(world, 'blue');
    await world.reach('a', 'Provisioned');
    withdraw(world);
    world.delete('a');
    await world.heldBy('a', 'IdentityRefused');
    expect(world.counts().servers).toBe(1);
  });

  test.each([
    [{ namespace: 'vault', secret: 'central' }, 'SecretNamespaceRefused'],
    [{ namespace: 'blue', secret: 'ClusterIdentity:shared' }, 'SecretNamespaceRefused'],
  ])('cannot be had by a record that names %j', async (forged, code) => {
    const world = open({ matchLabels: { team: 'blue' } });
    world.cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'blue', labels: { team: 'blue' } } });
    world.apply('a');
    await world.heldBy('a', 'IdentityRefused');
    const cloud = {
      authUrl: 'x',
      projectId: world.cloud.projectId(),
      credentials: { ...forged, cloudName: 'openstack' },
    };
    world.patch('a', {
      metadata: { annotations: { [RECORD_ANNOTATION]: JSON.stringify({ ...world.record('a'), cloud }) } },
    });
    await world.heldBy('a', code);
    expect(world.cloud.calls.total).toBe(0);
  });

  test.each([
    [{}, true],
    [{ matchLabels: { team: 'blue', tier: '' } }, true],
    [{ matchLabels: { team: 'blue', absent: '' } }, false],
    [
      {
        matchExpressions: [
          { key: 'team', operator: 'In', values: ['red', 'blue'] },
          { key: 'absent', operator: 'NotIn', values: ['x'] },
        ],
      },
      true,
    ],
    [{ matchLabels: { team: 'blue' }, matchExpressions: [{ key: 'tier', operator: 'DoesNotExist' }] }, false],
    [{ matchExpressions: [{ key: 'constructor', operator: 'Exists' }] }, false],
    [{ matchExpressions: [{ key: 'team', operator: 'NotIn', values: [] }] }, undefined],
    [{ matchExpressions: [{ key: 'team', operator: 'in', values: ['blue'] }] }, undefined],
    [{ matchLabel: { team: 'red' } }, undefined],
  ])('the selector %j gives %s', (typed, expected) => {
    const selector = LabelSelector.safeParse(typed).data;
    expect(selector && selects(selector, { team: 'blue', tier: '' })).toBe(expected);
  });

  test('its Secret can be granted without opening that namespace to machines', () => {
    const rights = permissionsOf({
      mode: 'controller',
      features: ['machineq-machines'],
      namespace: NS,
      identityNamespaces: ['vault'],
    });
    expect(rights.filter(({ namespace }) => namespace === 'vault')).toMatchObject([
      { resource: 'secrets', verbs: ['get'] },
    ]);
  });
});

test("a ClusterClass's template waits quietly, and reports its size once a Cluster has it", async () => {
  const world = new ClusterApiWorld();
  world.cluster.create({ ...sampleTemplate(world.place, 'class'), metadata: { namespace: NS, name: 'class' } });
  const status = () => world.cluster.get<Loose>('machineqmachinetemplates', NS, 'class').status;
  const belongTo = (name: string) =>
    world.cluster.patch('machineqmachinetemplates', NS, 'class', {
      metadata: { labels: { 'cluster.x-k8s.io/cluster-name': name } },
    });
  await world.runFor({ minutes: 2 });
  belongTo('not-yet-there');
  await world.runFor({ minutes: 2 });
  expect([status(), world.events('class'), world.logs.filter(({ level }) => level === 'warn')]).toEqual([
    undefined,
    [],
    [],
  ]);
  belongTo('demo');
  await world.until('it has a size', () => status()?.capacity, 6);
});
