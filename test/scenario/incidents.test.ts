import { describe, expect, test } from 'vitest';
import { SAMPLE_USER_DATA } from '../../shared/simulator/samples.ts';
import { ADAPTERS, failureIn, phaseIn } from '../support/adapters.ts';
import { ClusterApiWorld } from '../support/cluster-api-world.ts';
import { NOTHING, World } from '../support/world.ts';
import { workWrites } from '../support/writes.ts';

test('a Machine goes from Provisioning to gone, with what the other controllers need on the way', async () => {
  const world = new World();
  const phases: string[] = [];
  world.cluster.onChange(() => {
    const phase = world.machine('worker-1')?.status?.phase;
    if (phase && phase !== phases.at(-1)) phases.push(phase);
  });
  world.apply('worker-1', { tags: ['team=a'], serverMetadata: { role: 'worker' }, availabilityZone: 'nova' });
  await world.reach('worker-1', 'Provisioned');

  const server = world.server('worker-1');
  expect(server).toMatchObject({ status: 'ACTIVE', metadata: { role: 'worker' } });
  expect(server.tags).toEqual(
    expect.arrayContaining(['team=a', 'cluster-api-provider-openstack', 'openshift-machine-api-demo']),
  );
  expect(world.cloud.history()).toMatchObject([{ keyName: 'ops', userData: btoa(SAMPLE_USER_DATA) }]);
  expect(world.machine('worker-1')).toMatchObject({
    metadata: {
      finalizers: ['machine.machine.openshift.io'],
      labels: {
        'machine.openshift.io/region': 'RegionOne',
        'machine.openshift.io/zone': 'nova',
        'machine.openshift.io/instance-type': 'm1.small',
      },
      annotations: { 'openstack-resourceId': server.id, 'machine.openshift.io/instance-state': 'ACTIVE' },
    },
    spec: { providerID: `openstack:///${server.id}` },
    status: {
      addresses: [
        { type: 'InternalIP', address: server.addresses[0] },
        { type: 'Hostname', address: 'worker-1' },
        { type: 'InternalDNS', address: 'worker-1' },
      ],
    },
  });
  for (const type of ['InstanceExists', 'InstanceHealthy', 'Reconciled', 'SpecApplied', 'Drainable', 'Terminable']) {
    expect(world.condition('worker-1', type)).toMatchObject({ status: 'True' });
  }

  world.join('worker-1');
  await world.reach('worker-1', 'Running');
  world.delete('worker-1');
  await world.gone('worker-1');
  await world.runFor({ seconds: 1 });

  expect(phases).toEqual(['Provisioning', 'Provisioned', 'Running', 'Deleting']);
  expect(world.counts()).toEqual(NOTHING);
  expect(world.node('worker-1')).toBeUndefined();
  expect(world.events('worker-1').map(({ reason }) => reason)).toEqual(
    expect.arrayContaining(['Created', 'Updated', 'Deleted']),
  );
  expect(world.letters()).toEqual([]);
});

describe.each(ADAPTERS)('$name', ({ open, running, openShift }) => {
  test('one server: saving the provider id times out in etcd, yet is stored', async () => {
    const world = open();
    const body = JSON.stringify({ kind: 'Status', code: 500, message: 'etcdserver: request timed out' });
    world.network.inject({
      when: (request) => request.method === 'PATCH' && request.body!.includes('providerID'),
      times: 1,
      fault: { kind: 'replace-answer', response: { status: 500, headers: {}, body } },
    });
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    await world.runFor({ minutes: 30 });

    expect(world.network.calls.filter(({ fault }) => fault)).toHaveLength(1);
    expect(world.cloud.history()).toHaveLength(1);
    expect(world.machine('worker-1').spec.providerID).toBe(`openstack:///${world.server('worker-1').id}`);
    expect(phaseIn(world, 'worker-1')).toBe('Provisioned');
  });

  test('edits never destroy: a typo in the flavor of a running worker', async () => {
    const world = await running();
    const before = world.cloud.inventory();

    world.edit('worker-1', { flavor: 'm1.smal' });
    await world.runFor({ seconds: 10 });
    const writes = workWrites(world.cluster);
    await world.runFor({ minutes: 30 });

    expect(world.cloud.inventory()).toEqual(before);
    expect(phaseIn(world, 'worker-1')).toBe('Running');
    if (openShift)
      expect(world.machine('worker-1').metadata.labels['machine.openshift.io/instance-type']).toBe('m1.small');
    expect(world.condition('worker-1', 'SpecApplied')).toMatchObject({
      status: 'False',
      message: expect.stringMatching(/flavor is now .*"m1\.smal"/),
    });
    expect(workWrites(world.cluster)).toBe(writes);

    world.edit('worker-1', { flavor: 'm1.small' });
    await world.runFor({ seconds: 10 });
    expect(world.condition('worker-1', 'SpecApplied').status).toBe('True');
  });

  test('failed means hopeless: a hiccup shows every server as ERROR, and passes', async () => {
    const names = ['worker-1', 'worker-2', 'worker-3'];
    const world = await running(names);

    for (const name of names) world.cloud.admin.setServerStatus(world.server(name).id, 'ERROR', 'libvirt went away');
    await world.runFor({ minutes: 20 });
    for (const name of names) {
      expect(phaseIn(world, name)).toBe('Running');
      expect(failureIn(world, name)).toBeUndefined();
      expect(world.condition(name, 'InstanceHealthy')).toMatchObject({
        status: 'False',
        message: expect.stringContaining('libvirt went away'),
      });
      expect(world.events(name).filter(({ type }) => type === 'Warning')).toHaveLength(1);
    }

    for (const name of names) world.cloud.admin.setServerStatus(world.server(name).id, 'ACTIVE');
    await world.runFor({ seconds: 45 });
    for (const name of names) expect(world.condition(name, 'InstanceHealthy').status).toBe('True');
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code: 'ServerError' }, machines: names }]);
  });

  test('deletion finishes: a Machine that never finished provisioning, and whose resources are already missing', async () => {
    const world = open();
    world.apply('worker-1', { serverMetadata: { lab_delay: '600' } });
    await world.until('its port is bound', () => world.cloud.inventory().ports[0]?.device_id);
    world.kill();
    world.cloud.admin.deleteServer(world.server('worker-1').id);
    world.cloud.admin.deletePort(world.cloud.inventory().ports[0]!.id);

    world.delete('worker-1');
    world.start();
    await world.gone('worker-1', 1);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('deletion is honest: a 404 from a proxy does not release the finalizer', async () => {
    const world = await running();
    const response = { status: 404, headers: {}, body: '<html>Resource not found</html>' };
    const mend = world.network.inject({
      when: ({ url }) => url.includes('/compute/'),
      fault: { kind: 'answer', response },
    });

    world.delete('worker-1');
    await world.runFor({ minutes: 30 });
    expect(phaseIn(world, 'worker-1')).toBe('Deleting');
    expect(world.condition('worker-1', 'Reconciled').message).toContain('HTTP 404');
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });

    mend();
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  });

  test('no resurrection: a server is deleted in the dashboard', async () => {
    const world = await running();
    const { id } = world.server('worker-1');

    world.cloud.admin.deleteServer(id);
    await world.heldBy('worker-1', 'NodeStillReady', 1);
    expect(phaseIn(world, 'worker-1')).toBe('Running');

    world.setNodeReady('worker-1', 'Unknown');
    await world.reach('worker-1', 'Failed', 1);
    world.edit('worker-1', { flavor: 'm1.large' });
    await world.runFor({ minutes: 60 });

    expect(world.cloud.history()).toHaveLength(1);
    expect(phaseIn(world, 'worker-1')).toBe('Failed');
    expect(world.letters()).toMatchObject([{ kind: 'failed', cause: { code: 'ServerLost' }, serverId: id }]);
  });

  test('no resurrection: one of three control-plane servers is lost, and the other two are left alone', async () => {
    const world = open();
    const names = ['control-1', 'control-2', 'control-3'];
    const add = async (name: string) => {
      if (world instanceof ClusterApiWorld) world.apply(name, {}, { controlPlane: true });
      else world.apply(name);
      await world.reach(name, 'Provisioned');
      world.join(name);
      const labels = { 'node-role.kubernetes.io/control-plane': '' };
      if (openShift) world.cluster.patch('nodes', undefined, name, { metadata: { labels } });
    };
    if (world instanceof ClusterApiWorld) world.addBalancer();
    for (const name of names) await add(name);
    await world.runFor({ minutes: 1 });
    const survivors = () => ['control-1', 'control-3'].map((name) => [world.server(name), world.machine(name).status]);
    const before = survivors();

    world.cloud.admin.deleteServer(world.server('control-2').id);
    world.setNodeReady('control-2', 'Unknown');
    await world.reach('control-2', 'Failed', 1);
    await world.runFor({ minutes: 30 });
    expect(world.cloud.history()).toHaveLength(3);
    expect(world.letters()).toMatchObject([{ machine: { name: 'control-2' }, cause: { code: 'ServerLost' } }]);

    world.delete('control-2');
    await world.gone('control-2');
    await add('control-4');
    await world.runFor({ minutes: 1 });
    expect(survivors()).toEqual(before);
    expect(world.counts()).toMatchObject({ servers: 3, ports: 3 });
    const serving = openShift ? [] : ['control-1', 'control-3', 'control-4'];
    expect(world.cloud.balancers.members().map(({ address }) => address)).toEqual(
      serving.map((name) => world.server(name).addresses[0]),
    );
  });

  test("hands off: other people's servers and ports have the same names", async () => {
    const world = open();
    const portId = world.cloud.admin.addPort({ name: 'worker-1-0' });
    world.cloud.admin.addServer({ name: 'worker-1', portIds: [portId] });
    world.cloud.admin.addPort({ name: 'worker-1-0' });
    const theirs = world.cloud.inventory();

    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    expect(world.counts()).toMatchObject({ servers: 2, ports: 3 });
    world.patch('worker-1', { metadata: { annotations: { 'machineq.io/record': null } } });
    world.delete('worker-1');
    await world.gone('worker-1');

    expect(world.cloud.inventory()).toEqual(theirs);
  });

  test('never silent: the quota is full', async () => {
    const world = open();
    world.cloud.setup.setQuotas({ cores: 0 });
    world.apply('worker-1');

    const condition = await world.heldBy('worker-1', 'QuotaExceeded');
    expect(condition.message).toContain('Quota exceeded for cores');
    const { lastUpdated } = world.machine('worker-1').status;
    await world.runFor({ minutes: 8, seconds: 5 });
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code: 'QuotaExceeded' } }]);
    await world.runFor({ minutes: 60 });
    expect(world.letters()).toHaveLength(1);
    expect(phaseIn(world, 'worker-1')).toBe('Provisioning');
    expect(world.machine('worker-1').status.lastUpdated).toBe(lastUpdated);
    expect(failureIn(world, 'worker-1')).toBeUndefined();

    world.cloud.setup.setQuotas({ cores: -1 });
    await world.reach('worker-1', 'Provisioned', 6);
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
  });
});
