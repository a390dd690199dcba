import { expect, test } from 'vitest';
import { SAMPLE_USER_DATA, sampleSecret } from '../../shared/simulator/samples.ts';
import { boots, calls, CLOUD, CLUSTER, NS, World } from '../support/world.ts';

const everythingShown = (world: World) =>
  JSON.stringify([
    world.logs,
    world.cluster.list('machines'),
    world.cluster.list('events'),
    world.letters(),
    world.history.entries(),
    world.queues.peek('retry'),
  ]);
const setSecret = (world: World, name: string, key: string, value: string) =>
  world.cluster.patch('secrets', NS, name, { data: { [key]: btoa(value) } });
const originsCalled = (world: World) => new Set(world.network.calls.map(({ request }) => new URL(request.url).origin));

test.each(['cloudsSecret', 'userDataSecret'])(
  'a %s in another namespace is not even read, unless allowed',
  async (field) => {
    const world = new World();
    world.cluster.create(sampleSecret('theirs', { 'clouds.yaml': world.cloud.cloudsYaml(), userData: 'x y' }, 'vault'));
    world.apply('worker-1', { [field]: { name: 'theirs', namespace: 'vault' } });
    await world.heldBy('worker-1', 'SecretNamespaceRefused');
    expect(world.network.calls.filter(({ request }) => request.url.includes('/vault/'))).toEqual([]);

    world.kill();
    world.start({ policy: { allowedSecretNamespaces: ['vault'] } });
    await world.reach('worker-1', 'Provisioned');
  },
);

test('nor is one that an edited record names', async () => {
  const world = await World.running();
  const record = world.record('worker-1');
  record.cloud.credentials.namespace = 'vault';
  world.patch('worker-1', { metadata: { annotations: { 'machineq.io/record': JSON.stringify(record) } } });
  world.edit('worker-1', { cloudsSecret: { name: 'missing' } });
  await world.heldBy('worker-1', 'SecretNamespaceRefused');
  await world.runFor({ minutes: 2 });
  expect(world.network.calls.filter(({ request }) => request.url.includes('/vault/'))).toEqual([]);
});

test('file paths and profiles in clouds.yaml are never opened', async () => {
  const world = new World();
  const paths = `    cacert: ${import.meta.filename}\n    cert: ${import.meta.filename}\n    key: /missing\n    profile: https://elsewhere.test\n`;
  setSecret(
    world,
    'openstack-cloud-credentials',
    'clouds.yaml',
    world.cloud.cloudsYaml().replace('    interface', `${paths}    interface`),
  );
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned');
  expect(originsCalled(world)).toEqual(new Set([CLUSTER, CLOUD]));
  expect(world.network.calls.find(({ request }) => boots(request))!.request.tls).toEqual({ insecure: false });
});

test('a token follows no redirect and no paging link to another origin', async () => {
  const world = new World();
  const flavors = calls('GET', /flavors\/detail/);
  const page = {
    flavors: [{ id: 'x', name: 'x', vcpus: 1, ram: 1 }],
    flavors_links: [{ rel: 'next', href: 'https://elsewhere.test/flavors?marker=x' }],
  };
  world.network.inject({
    when: flavors,
    times: 1,
    fault: { kind: 'answer', response: { status: 302, headers: { location: 'https://elsewhere.test/' }, body: '' } },
  });
  world.network.inject({
    when: flavors,
    times: 1,
    fault: { kind: 'answer', response: { status: 200, headers: {}, body: JSON.stringify(page) } },
  });
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned');
  expect(originsCalled(world)).toEqual(new Set([CLUSTER, CLOUD]));
});

test('a cloud that echoes the request leaks no user data, token or password', async () => {
  const world = new World();
  const echoed: string[] = [];
  world.network.attach(CLOUD, {
    handle: (request) => {
      const first = boots(request) ? echoed.length === 1 : request.url.endsWith('/tokens') && echoed.length === 0;
      if (!first) return world.cloud.handle(request);
      echoed.push(request.headers['x-auth-token'] ?? 'lab-password');
      const [secret] = [JSON.parse(request.body!).server?.user_data ?? request.body];
      const message = `Invalid input for field/attribute server. ${request.headers['x-auth-token']} Value: ${secret}`;
      return { status: 400, headers: {}, body: JSON.stringify({ badRequest: { code: 400, message } }) };
    },
  });
  world.apply('worker-1');
  await world.reach('worker-1', 'Failed');
  await world.runFor({ seconds: 5 });
  expect(echoed).toHaveLength(2);
  for (const secret of [...echoed, btoa(SAMPLE_USER_DATA).slice(0, 24)])
    expect(everythingShown(world)).not.toContain(secret);
});

test('oversized user data is refused by size, before anything is made', async () => {
  const world = new World();
  setSecret(world, 'worker-user-data', 'userData', 'top secret '.repeat(5000));
  world.apply('worker-1');
  await world.reach('worker-1', 'Failed');
  expect(world.machine('worker-1').status.errorMessage).toContain('Nova takes 65535');
  expect(everythingShown(world)).not.toMatch(/top secret|dG9wIHNl/);
  expect(world.cloud.calls.total).toBe(0);
});

test('a broken clouds.yaml is located, not quoted', async () => {
  const world = new World();
  setSecret(
    world,
    'openstack-cloud-credentials',
    'clouds.yaml',
    'clouds:\n  openstack:\n    auth:\n      password: "hunter2\n',
  );
  world.apply('worker-1');
  expect((await world.heldBy('worker-1', 'CredentialsInvalid')).message).toMatch(/line \d+, column \d+/);
  expect(everythingShown(world)).not.toContain('hunter2');
});

test("a cloud's words cannot drive a terminal", async () => {
  const world = new World();
  world.cloud.faults.failNextBuilds('bad\u001b[2J\u009b\nnews\u202e', { count: Infinity });
  world.apply('worker-1');
  await world.reach('worker-1', 'Failed');
  expect(world.machine('worker-1').status.errorMessage).toContain('bad [2J news');
});

test("a spec's text stays text in URLs, and a name in Nova's regular expression", async () => {
  const world = new World();
  world.cloud.setup.addKeyPair('a b?c#d');
  world.cloud.setup.addImage('x&name=rhcos');
  world.apply('a.b', { keyName: 'a b?c#d', image: 'x&name=rhcos' });
  await world.reach('a.b', 'Provisioned');
  world.patch('a.b', { metadata: { annotations: { 'machineq.io/record': null } } });
  await world.runFor({ seconds: 5 });
  const filters = world.network.calls.map(({ request }) => new URL(request.url).searchParams.get('name'));
  expect(filters).toEqual(expect.arrayContaining(['x&name=rhcos', '^a\\.b$']));
});
