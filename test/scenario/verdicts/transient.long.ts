import { describe, expect, test } from 'vitest';
import { sampleSecret } from '../../../shared/simulator/samples.ts';
import { boots, NOTHING, NS, World } from '../../support/world.ts';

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
    // So that the account is not locked, a refused password is tried only every 15 minutes by now.
    await world.reach('worker-1', 'Provisioned', code === 'LoginFailed' ? 15 + 6 : 6);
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
