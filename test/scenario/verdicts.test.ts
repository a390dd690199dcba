import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../shared/platform/clock.ts';
import { sampleNode, sampleSecret } from '../../shared/simulator/samples.ts';
import { boots, NOTHING, NS, World } from '../support/world.ts';

const novaSays = (status: number, kind: string, message: string) =>
  ({
    kind: 'answer',
    response: { status, headers: {}, body: JSON.stringify({ [kind]: { code: status, message } }) },
  }) as const;

describe('a spec that can never work fails the Machine, and makes nothing', () => {
  test.each([
    [{ flavor: 'm1.smal' }, 'flavor: no flavor matches "m1.smal". Did you mean "m1.small"?'],
    [{ flavor: undefined }, 'flavor: is required'],
    [{ flavor: 4 }, 'flavor: must be text, not a number. Put it in quotes.'],
    [{ image: 'nope' }, 'image: no image matches "nope"'],
    [{ image: 'twin' }, 'image: 2 images match "twin"'],
    [{ keyName: 'nope' }, 'keyName: the user of these credentials has no key pair "nope"'],
    [{ keyName: '..' }, 'keyName'],
    [{ availabilityZone: 'nove' }, 'availabilityZone: no compute zone matches "nove". Did you mean "nova"?'],
    [{ networks: [{ filter: { name: 'nope' } }] }, 'networks[0]: no network matches'],
    [{ networks: [{ uuid: '00000000-0000-0000-0000-000000000000' }] }, 'networks[0]: no network matches'],
    [{ networks: [{ subnets: [{ filter: { ipVersion: 4 } }] }] }, 'networks[0].subnets[0]: 2 subnets match'],
    [{ networks: [{ filter: {} }] }, 'A server needs at least one'],
    [{ securityGroups: [{ name: 'nope' }] }, 'securityGroups[0]: no security group matches'],
    [{ securityGroups: ['workers'] }, 'securityGroups[0]: must be a map, not text'],
    [{ tags: ['a/b'] }, 'tags[0]: may not hold'],
    [{ tags: ['machineq1:abc'] }, 'looks like an ownership mark'],
    [{ serverMetadata: { 'a/b': 'c' } }, 'serverMetadata.a/b'],
    [
      { serverMetadata: Object.fromEntries(Array.from({ length: 129 }, (_, i) => [`k${i}`, 'v'])) },
      'Maximum number of metadata',
    ],
  ])('%#: %j', async (spec, words) => {
    const world = new World();
    world.cloud.setup.addImage('twin');
    world.cloud.setup.addImage('twin');
    world.apply('worker-1', spec);
    await world.reach('worker-1', 'Failed', 1);
    await world.runFor({ minutes: 1 });

    expect(world.machine('worker-1').status).toMatchObject({
      errorReason: 'InvalidConfiguration',
      errorMessage: expect.stringContaining(words),
    });
    expect(world.letters()).toMatchObject([{ kind: 'failed', step: 'create', machine: { name: 'worker-1' } }]);
    expect(world.cloud.history()).toEqual([]);
    world.delete('worker-1');
    await world.gone('worker-1', 1);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('correcting the spec does not reopen it', async () => {
    const world = new World();
    world.apply('worker-1', { flavor: 'nope' });
    await world.reach('worker-1', 'Failed');
    world.edit('worker-1', { flavor: 'm1.small' });
    world.patch('worker-1', { metadata: { annotations: { 'machineq.io/record': null } } });
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1').status.phase).toBe('Failed');
    expect(world.counts()).toEqual(NOTHING);
  });

  test('a bare 400 is no proof', async () => {
    const world = new World();
    world.network.inject({
      when: boots,
      times: 1,
      fault: novaSays(400, 'badRequest', 'Remote error: DBConnectionError'),
    });
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
    expect(world.letters()).toEqual([]);
  });

  test('a flavor that was replaced a moment ago is looked up again, not blamed', async () => {
    const world = await World.running();
    world.cloud.setup.removeFlavor('m1.small');
    world.cloud.setup.addFlavor('m1.small');
    world.apply('worker-2');
    await world.reach('worker-2', 'Provisioned', 1);
    expect(world.letters()).toEqual([]);
  });
});

describe('what could pass is retried, and named', () => {
  type Switch = (world: World) => () => void;
  const down =
    (service: 'keystone' | 'nova' | 'neutron' | 'glance'): Switch =>
    ({ cloud }) => {
      cloud.faults.serviceDown(service);
      return () => cloud.faults.serviceUp(service);
    };
  const quota =
    (name: 'instances' | 'port'): Switch =>
    ({ cloud }) => {
      cloud.setup.setQuotas({ [name]: 0 });
      return () => cloud.setup.setQuotas({ [name]: -1 });
    };
  const withoutSecret =
    (name: string): Switch =>
    ({ cluster }) => {
      const { data } = cluster.get<{ data: object }>('secrets', NS, name)!;
      cluster.delete('secrets', NS, name);
      return () => cluster.create({ ...sampleSecret(name, {}), data });
    };
  const cases: [string, string, Switch][] = [
    ['Keystone is down', 'CloudUnavailable', down('keystone')],
    ['Nova is down', 'CloudUnavailable', down('nova')],
    ['Neutron is down', 'CloudUnavailable', down('neutron')],
    ['Glance is down', 'CloudUnavailable', down('glance')],
    [
      'the cloud hangs',
      'CloudUnavailable',
      ({ network }) => network.inject({ when: ({ url }) => url.includes('cloud.test'), fault: { kind: 'hang' } }),
    ],
    [
      'the cloud throttles',
      'CloudThrottled',
      ({ cloud }) => (cloud.faults.throttle(), () => cloud.faults.stopThrottling()),
    ],
    [
      'the password is wrong',
      'LoginFailed',
      ({ cloud }) => (cloud.setup.changePassword('other'), () => cloud.setup.changePassword('lab-password')),
    ],
    ['the instance quota is full', 'QuotaExceeded', quota('instances')],
    ['the port quota is full', 'QuotaExceeded', quota('port')],
    ['the credentials are missing', 'SecretMissing', withoutSecret('openstack-cloud-credentials')],
    ['the user data is missing', 'SecretMissing', withoutSecret('worker-user-data')],
    [
      'the image is uploading',
      'DependencyNotReady',
      ({ cloud }) => (
        cloud.setup.setImageStatus('rhcos', 'saving'),
        () => cloud.setup.setImageStatus('rhcos', 'active')
      ),
    ],
    [
      'the zone is unavailable',
      'DependencyNotReady',
      ({ cloud }) => (cloud.setup.addZone('nova', { available: false }), () => cloud.setup.addZone('nova')),
    ],
  ];
  test.each(cases)('%s', async (_story, code, breakIt) => {
    const world = new World();
    const mend = breakIt(world);
    world.apply('worker-1', { availabilityZone: 'nova' });
    await world.heldBy('worker-1', code);
    await world.runFor({ minutes: 45 });
    expect(world.machine('worker-1').status.phase).toBe('Provisioning');
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code } }]);
    expect(world.record('worker-1').hold.tries).toBeLessThan(30);

    mend();
    await world.reach('worker-1', 'Provisioned', 6);
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
    expect(world.condition('worker-1', 'Reconciled').status).toBe('True');
  });

  test('a full subnet', async () => {
    const world = new World();
    world.cloud.setup.addNetwork('tiny', { cidrs: ['10.9.0.0/30'] });
    const taken = world.cloud.admin.addPort({ network: 'tiny' });
    world.apply('worker-1', { networks: [{ filter: { name: 'tiny' } }] });
    await world.heldBy('worker-1', 'SubnetFull');
    world.cloud.admin.deletePort(taken);
    await world.reach('worker-1', 'Provisioned', 1);
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
  });

  test('Retry-After is honoured', async () => {
    const world = new World();
    const response = { status: 429, headers: { 'retry-after': '400' }, body: '' };
    world.network.inject({ when: boots, times: 1, fault: { kind: 'answer', response } });
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    const [first, second] = world.network.calls.filter(({ request }) => boots(request));
    expect(second!.sentAt - first!.sentAt).toBeGreaterThanOrEqual(400_000);
    expect(JSON.parse(second!.request.body!).server.networks).toEqual(JSON.parse(first!.request.body!).server.networks);
  });

  test('an edit cuts the wait short, and the ports are made for the new spec', async () => {
    const world = new World();
    world.cloud.setup.setQuotas({ cores: 2 });
    world.apply('worker-1', { flavor: 'm1.large' });
    await world.runFor({ minutes: 20 });
    world.edit('worker-1', { flavor: 'm1.small', networks: [{ filter: { name: 'storage' } }] });
    await world.runFor({ seconds: 10 });
    expect(world.machine('worker-1').status.phase).toBe('Provisioned');
    expect(world.server('worker-1').addresses).toEqual([expect.stringMatching(/^10\.1\./)]);
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
  });

  test('a deletion cuts the wait short', async () => {
    const world = new World();
    world.cloud.setup.setQuotas({ cores: 0 });
    world.apply('worker-1');
    await world.runFor({ minutes: 20 });
    world.delete('worker-1');
    await world.runFor({ seconds: 5 });
    expect(world.machine('worker-1')).toBeUndefined();
    expect(world.counts()).toEqual(NOTHING);
  });

  test('a missing cluster label', async () => {
    const world = new World({ start: false });
    const label = 'machine.openshift.io/cluster-api-cluster';
    world.apply('worker-1');
    world.patch('worker-1', { metadata: { labels: { [label]: null } } });
    world.start();
    await world.heldBy('worker-1', 'MissingClusterLabel');
    world.patch('worker-1', { metadata: { labels: { [label]: 'late' } } });
    await world.reach('worker-1', 'Provisioned', 1);
    expect(world.server('worker-1').tags).toContain('openshift-machine-api-late');
  });
});

describe('a server in ERROR', () => {
  test("fails a Machine that has not joined, with Nova's fault", async () => {
    const world = new World();
    world.cloud.faults.failNextBuilds();
    world.apply('worker-1');
    await world.reach('worker-1', 'Failed');
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1').status.errorMessage).toMatch(/No valid host was found.*code 500/);
    expect(world.machine('worker-1').spec.providerID).toBeUndefined();
    expect(world.letters()).toMatchObject([
      { kind: 'failed', cause: { code: 'ServerError', requestId: expect.stringMatching(/^req-/) } },
    ]);
    expect(world.cloud.history()).toHaveLength(1);
  });

  test.each([
    ['Quota exceeded for cores: Requested 1, but already used 8 of 8 cores', 'QuotaExceeded'],
    ['Unable to establish connection to http://neutron:9696: ConnectFailure', 'CloudUnavailable'],
  ])('is cleared away and retried, ever more slowly, for "%s"', async (fault, code) => {
    const world = new World();
    world.cloud.faults.failNextBuilds(fault, { count: 1000 });
    world.apply('worker-1');
    await world.runFor({ minutes: 30 });
    expect(world.machine('worker-1').status.phase).toBe('Provisioning');
    expect(world.letters()).toMatchObject([{ kind: 'stuck', cause: { code } }]);
    expect(world.cloud.history().length).toBeLessThan(20);

    world.cloud.faults.clear();
    await world.reach('worker-1', 'Provisioned', 6);
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
  });

  test('is not replaced once it has been ACTIVE, whatever the fault', async () => {
    const world = new World();
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ERROR', 'Quota exceeded');
    await world.reach('worker-1', 'Failed');
    expect(world.cloud.history()).toHaveLength(1);
  });

  test('does not fail a Machine whose Node has registered but is not linked yet', async () => {
    const world = new World();
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    world.cluster.create(sampleNode('some-other-name', world.machine('worker-1').spec.providerID));
    world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ERROR');
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1').status.phase).toBe('Running');
  });
});

test.each(['SHUTOFF', 'MIGRATING', 'UNKNOWN', 'SOMETHING_NEW'])('%s is reported and watched', async (status) => {
  const world = new World();
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned');
  world.cloud.admin.setServerStatus(world.server('worker-1').id, status);
  await world.runFor({ minutes: 20 });
  expect(world.machine('worker-1').status.phase).toBe('Provisioned');
  expect(world.machine('worker-1').metadata.annotations['machine.openshift.io/instance-state']).toBe(status);
  expect(world.condition('worker-1', 'InstanceHealthy')).toMatchObject({ status: 'False', reason: 'ServerNotActive' });

  world.cloud.admin.setServerStatus(world.server('worker-1').id, 'ACTIVE');
  await world.runFor({ seconds: 45 });
  expect(world.condition('worker-1', 'InstanceHealthy').status).toBe('True');
});

describe('a server that is gone', () => {
  test('fails a Machine that has not joined', async () => {
    const world = new World();
    world.apply('worker-1', { serverMetadata: { lab_delay: '600' } });
    await world.runFor({ seconds: 5 });
    world.cloud.admin.deleteServer(world.server('worker-1').id);
    await world.reach('worker-1', 'Failed', 1);
    expect(world.machine('worker-1').status.errorReason).toBeUndefined();
    expect(world.condition('worker-1', 'InstanceExists').reason).toBe('InstanceMissing');
    expect(world.cloud.history()).toHaveLength(1);
  });

  test('is noticed by the full list when the cloud has archived it', async () => {
    const world = await World.running();
    world.setNodeReady('worker-1', 'Unknown');
    world.cloud.admin.deleteServer(world.server('worker-1').id);
    world.cloud.admin.archiveDeletedServers();
    await world.reach('worker-1', 'Failed', 11);
    expect(world.letters()).toMatchObject([{ cause: { code: 'ServerLost' } }]);
  });

  test("is not believed from another project's 404", async () => {
    const world = await World.running();
    world.setNodeReady('worker-1', 'Unknown');
    const use = (project: string) =>
      world.cluster.patch('secrets', NS, 'openstack-cloud-credentials', {
        data: { 'clouds.yaml': btoa(world.cloud.cloudsYaml(project)) },
      });
    world.cloud.setup.addProject('other');
    use('other');
    await world.heldBy('worker-1', 'ProjectChanged', 11);
    expect(world.machine('worker-1').status.phase).toBe('Running');
    world.delete('worker-1');
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1')).toBeDefined();

    use('demo');
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  });

  test('needs a second witness when no project is on record', async () => {
    const world = await World.running();
    world.setNodeReady('worker-1', 'Unknown');
    world.cloud.setup.addProject('other');
    world.cluster.patch('secrets', NS, 'openstack-cloud-credentials', {
      data: { 'clouds.yaml': btoa(world.cloud.cloudsYaml('other')) },
    });
    world.patch('worker-1', { metadata: { annotations: { 'machineq.io/record': null } } });
    await world.heldBy('worker-1', 'AbsenceUnproven');
    await world.runFor({ minutes: 20 });
    expect(world.machine('worker-1').status.phase).toBe('Running');

    world.cluster.patch('secrets', NS, 'openstack-cloud-credentials', {
      data: { 'clouds.yaml': btoa(world.cloud.cloudsYaml()) },
    });
    world.delete('worker-1');
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  });
});

test('edited credentials that fail leave the last good ones in use, for deletion too', async () => {
  const world = await World.running();
  world.edit('worker-1', { cloudsSecret: { name: 'typo' } });
  await world.runFor({ minutes: 20 });
  expect(world.condition('worker-1', 'SpecApplied').message).toContain('cloudsSecret is now "typo"');
  expect(world.condition('worker-1', 'Reconciled').status).toBe('True');
  world.delete('worker-1');
  await world.gone('worker-1', 1);
  expect(world.counts()).toEqual(NOTHING);
});

test('the join deadline fails only a Machine that has not joined, and does not count an outage', async () => {
  const world = new World({ policy: { joinDeadlineMs: 20 * MINUTE } });
  world.cloud.faults.serviceDown('nova');
  world.apply('joins');
  world.apply('never-joins');
  await world.runFor({ minutes: 60 });
  world.cloud.faults.clear();
  await world.reach('joins', 'Provisioned');
  world.join('joins');
  await world.reach('never-joins', 'Provisioned');
  await world.clock.advance(world.record('never-joins').provisionedAt + 19 * MINUTE - world.clock.now());
  expect(world.machine('never-joins').status.phase).toBe('Provisioned');

  await world.runFor({ minutes: 2 });
  expect(world.machine('joins').status.phase).toBe('Running');
  expect(world.letters().filter(({ kind }) => kind === 'failed')).toMatchObject([
    { machine: { name: 'never-joins' }, cause: { code: 'JoinDeadlineExceeded' } },
  ]);
});

describe('a deletion that the cloud holds up keeps the finalizer', () => {
  test('a locked server', async () => {
    const world = await World.running();
    const { id } = world.server('worker-1');
    world.cloud.admin.lockServer(id);
    world.delete('worker-1');
    expect((await world.heldBy('worker-1', 'ServerLocked')).message).toMatch(/is locked.*unlock/);
    await world.runFor({ minutes: 10 });
    expect(world.letters()).toMatchObject([{ kind: 'stuck', step: 'delete' }]);
    expect(world.node('worker-1')).toBeDefined();
    world.cloud.admin.unlockServer(id);
    await world.gone('worker-1', 6);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('a dead host, which takes a second DELETE', async () => {
    const world = await World.running();
    world.cloud.faults.computeDown();
    world.delete('worker-1');
    await world.heldBy('worker-1', 'ServerDeleting');
    await world.gone('worker-1', 3);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('soft deletion, which takes a forced one', async () => {
    const world = await World.running();
    world.cloud.settings.softDelete = true;
    world.delete('worker-1');
    await world.gone('worker-1', 1);
    expect(world.counts()).toEqual(NOTHING);
  });

  test('a port that someone gave to another server', async () => {
    const world = await World.running();
    const { id, portIds } = world.server('worker-1');
    world.cloud.admin.deleteServer(id);
    const theirs = world.cloud.admin.addServer({ name: 'theirs', portIds });
    world.delete('worker-1');
    await world.heldBy('worker-1', 'ResourceInUse');
    expect(world.cloud.server(theirs)!.portIds).toEqual(portIds);
    world.cloud.admin.deleteServer(theirs);
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  });
});
