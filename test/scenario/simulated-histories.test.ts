import { expect, onTestFinished, test, vi } from 'vitest';
import { forwardHandler } from '../../functions/forward/handler.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import { ClusterApiWorld } from '../support/cluster-api-world.ts';
import { move } from '../support/move.ts';
import { boots, calls, NOTHING, NS, World } from '../support/world.ts';

// Histories in which the simulation found a fault. They are written out, because a seed changes its story with the code.

const dropRecord = (world: World) =>
  world.patch('worker-1', { metadata: { annotations: { [RECORD_ANNOTATION]: null } } });

test.each([
  ['lives on', false, { ...NOTHING, servers: 1, ports: 1 }],
  ['is deleted', true, NOTHING],
])('a port lands late after the record was lost, and the Machine %s', async (_fate, deleted, left) => {
  const world = new World();
  world.network.inject({
    when: calls('POST', /\/ports$/),
    times: 1,
    fault: { kind: 'late-effect', afterMs: 55 * SECOND },
  });
  world.apply('worker-1');
  await world.runFor({ seconds: 10 });
  dropRecord(world);
  await world.reach('worker-1', 'Provisioned');
  if (deleted) world.delete('worker-1');
  await world.runFor({ minutes: 5 });
  expect(world.counts()).toEqual(left);
});

test('Cinder goes down between the boot and the attachment of its volume', async () => {
  const world = new World();
  world.apply('worker-1', { rootVolume: { sourceUUID: 'rhcos', diskSize: 10 } });
  await world.until('the boot arrives', () => world.cloud.history().length);
  world.cloud.faults.serviceDown('cinder');
  await world.runFor({ seconds: 30 });
  expect(world.cloud.history()[0]!.activeAt).toBeUndefined();

  world.cloud.faults.serviceUp('cinder');
  await world.reach('worker-1', 'Provisioned');
  expect(world.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1, volumes: 1 });
});

test('a new server is deleted by hand between the read that shows it ACTIVE and the read of its port', async () => {
  const world = new World();
  world.network.inject({ when: calls('GET', /\/ports\?name=/), times: 1, fault: { kind: 'delay', ms: 10 * SECOND } });
  world.apply('worker-1');
  await world.until('its port is being read', () =>
    world.network.calls.some(({ request }) => calls('GET', /\/ports\?name=/)(request)),
  );
  expect(world.server('worker-1').status).toBe('ACTIVE');
  world.cloud.admin.deleteServer(world.server('worker-1').id);
  await world.runFor({ minutes: 2 });
  expect(world.cloud.history()).toHaveLength(1);
  expect(world.letters()).toMatchObject([{ kind: 'failed', cause: { code: 'ServerLost' } }]);
});

test.each([
  ['soon', 60],
  ['just before its port is fenced', 127],
])('a Machine is moved without its record, and the boot that it had sent lands %s', async (_when, seconds) => {
  const world = new World();
  world.cloud.timings.schedule = 8 * SECOND;
  world.network.inject({ when: boots, times: 1, fault: { kind: 'late-effect', afterMs: seconds * SECOND } });
  world.apply('worker-1');
  await world.runFor({ seconds: 10 });
  move(world, { [RECORD_ANNOTATION]: undefined });
  await world.reach('worker-1', 'Provisioned');
  await world.runFor({ minutes: 5 });
  expect(world.cloud.history()).toHaveLength(1);
  expect(world.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1 });

  world.delete('worker-1');
  await world.gone('worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test("a port's twin lands late, after the floating IP was attached and before the boot", async () => {
  const world = new World();
  // Which twin is used depends on their ids, so several Machines try.
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  world.cloud.timings.createVolume = 90 * SECOND;
  const late = { kind: 'late-effect', afterMs: 55 * SECOND } as const;
  for (const name of names) {
    const firstPort = (request: HttpRequest) =>
      calls('POST', /\/ports$/)(request) && request.body!.includes(`"${name}-0"`);
    world.network.inject({ when: firstPort, times: 1, fault: late });
    const { address } = world.cloud.admin.addFloatingIp();
    world.apply(name, { floatingIP: address, rootVolume: { sourceUUID: 'rhcos', diskSize: 10 } });
  }
  for (const name of names) await world.reach(name, 'Provisioned');
  await world.runFor({ minutes: 5 });
  const { floatingIps, ports } = world.cloud.inventory();
  expect(ports).toHaveLength(names.length);
  expect(floatingIps.map((ip) => ip.port_id).sort()).toEqual(
    names.flatMap((name) => world.server(name).portIds).sort(),
  );
});

test.each([
  ['a bad build that machineq deleted is tried again', false, 'Provisioned', 2],
  ['a server that ran and was deleted by hand is not', true, 'Failed', 1],
])('with the record lost and only a port left, %s', async (_case, ran, phase, bootCount) => {
  const world = new World();
  if (ran) {
    world.apply('worker-1');
    await world.until('the boot arrives', () => world.cloud.history().length);
    world.kill();
    await world.runFor({ minutes: 1 });
    world.cloud.admin.deleteServer(world.server('worker-1').id);
  } else {
    world.cloud.faults.failNextBuilds('Quota exceeded for ram');
    const end = world.network.inject({ when: calls('DELETE', /\/ports\//), fault: { kind: 'refuse' } });
    world.apply('worker-1');
    await world.runFor({ minutes: 1 });
    world.kill();
    end();
  }
  await world.runFor({ seconds: 10 });
  expect(world.counts()).toEqual({ ...NOTHING, ports: 1 });
  dropRecord(world);
  world.start();
  await world.reach('worker-1', phase);
  expect(world.cloud.history()).toHaveLength(bootCount);
});

test('with the record lost, a server that ran and that machineq deleted is taken for a lost one, not booted again', async () => {
  const world = new World();
  world.apply('worker-1', { networks: [{ filter: { name: 'machines' } }, { filter: { name: 'machines' } }] });
  await world.until('the boot arrives', () => world.cloud.history().length);
  world.kill();
  await world.runFor({ minutes: 1 });
  world.cloud.admin.deletePort(world.server('worker-1').portIds[1]!);
  const end = world.network.inject({ when: calls('DELETE', /\/ports\//), fault: { kind: 'refuse' } });
  world.start();
  await world.until('machineq has deleted the server', () => world.counts().servers === 0);
  world.kill();
  end();
  dropRecord(world);
  world.start();
  await world.reach('worker-1', 'Failed');
  expect(world.letters()).toMatchObject([{ cause: { code: 'ServerLost' } }]);
  expect(world.cloud.history()).toHaveLength(1);

  world.delete('worker-1');
  await world.gone('worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test('the record is lost while Nova deletes a server that machineq gave up for having no port', async () => {
  const world = new World();
  world.cloud.timings.deleteServer = 20 * SECOND;
  world.apply('worker-1');
  await world.until('the boot arrives', () => world.cloud.history().length);
  world.kill();
  await world.runFor({ minutes: 1 });
  world.cloud.admin.deletePort(world.server('worker-1').portIds[0]!);
  world.start();
  await world.heldBy('worker-1', 'ServerDeleting');
  dropRecord(world);
  await world.runFor({ minutes: 5 });
  expect(world.machine('worker-1').status.phase).toBe('Provisioned');
  expect(world.machine('worker-1').spec.providerID).toBe(`openstack:///${world.server('worker-1').id}`);
  expect(world.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1 });
});

test('a stray server that has no port is deleted for good, on a cloud that deletes softly', async () => {
  const world = new World();
  world.cloud.settings.softDelete = true;
  world.network.inject({ when: boots, times: 1, fault: { kind: 'lose-answer' } });
  world.apply('worker-1');
  await world.until('the boot arrives', () => world.cloud.history().length);
  world.kill();
  await world.runFor({ minutes: 1 });
  const stray = world.server('worker-1');
  world.cloud.admin.deletePort(stray.portIds[0]!);
  // Nova hides it, as with a cell down, until the attempt is given up.
  const response = { status: 200, headers: {}, body: '{"servers":[]}' };
  const end = world.network.inject({ when: calls('GET', /\/servers\/detail/), fault: { kind: 'answer', response } });
  world.start();
  await world.until('another is booted', () => world.cloud.history().length === 2);
  end();
  await world.reach('worker-1', 'Provisioned');
  await world.runFor({ minutes: 15 });
  expect(world.counts()).toEqual({ ...NOTHING, servers: 1, ports: 1 });
  expect(world.server('worker-1').id).not.toBe(stray.id);
});

test("a scheduled forwarder's watches of Cluster API are not taken for a leak", async () => {
  const world = new ClusterApiWorld({ kind: 'OpenStackMachine', start: false });
  const warn = vi.spyOn(process, 'emitWarning').mockReturnValue();
  onTestFinished(() => warn.mockRestore());
  const run = forwardHandler(world.runtime())({ seconds: 5 }, { getRemainingTimeInMillis: () => 60 * SECOND });
  await world.runFor({ seconds: 6 });
  await run;
  expect(warn.mock.calls.map(([warning]) => String(warning))).toEqual([]);
});

test('a restored Machine is deleted before it has been linked to its Node again', async () => {
  const world = await World.running();
  await world.runFor({ seconds: 5 });
  world.cluster.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web', namespace: 'shop' },
    spec: { nodeName: 'worker-1' },
    status: { phase: 'Running' },
  });
  move(world);
  world.delete('worker-1');
  await world.runFor({ seconds: 20 });
  expect(world.counts()).toMatchObject({ servers: 1 });
  expect(world.node('worker-1').spec.unschedulable).toBe(true);

  world.cluster.delete('pods', 'shop', 'web');
  await world.gone('worker-1');
  expect(world.counts()).toEqual(NOTHING);
});

test('a protected Secret is let go by a Machine that lost its record once nothing was left in the cloud', async () => {
  const world = new World({ policy: { protectSecrets: true } });
  world.network.inject({ when: boots, times: 1, fault: { kind: 'late-effect', afterMs: 55 * SECOND } });
  world.apply('worker-1');
  await world.runFor({ seconds: 10 });
  world.cluster.deleteNamespace(NS);
  await world.until('its port is gone', () => world.counts().ports === 0);
  dropRecord(world);
  await world.gone('worker-1');
  expect(world.cluster.list('secrets')).toEqual([]);
});

test('a Secret is let go by a Machine that protected it and was deleted before its record said so', async () => {
  const world = new World({ policy: { protectSecrets: true } });
  const finalizers = () => world.cluster.get('secrets', NS, 'openstack-cloud-credentials')!.metadata.finalizers ?? [];
  world.apply('worker-1');
  await world.until('it is protected', () => finalizers().length > 0);
  world.kill();
  expect(world.record('worker-1').cloud).toBeUndefined();
  world.delete('worker-1');
  world.start();
  await world.gone('worker-1');
  expect(finalizers()).toEqual([]);
});

test('a protected Secret stays for a moved Machine that has yet to search the cloud', async () => {
  const world = await World.running(['worker-2'], {}, { policy: { protectSecrets: true } });
  const letLogIn = world.network.inject({
    when: ({ body }) => Boolean(body?.includes('application_credential')),
    fault: { kind: 'answer', response: { status: 503, headers: {}, body: '' } },
  });
  world.apply('worker-1', { cloudName: 'appcred' });
  await world.heldBy('worker-1', 'CloudUnavailable');
  move(world);
  await world.until('it knows of the move', () => world.record('worker-1').search);
  world.cluster.deleteNamespace(NS);
  await world.gone('worker-2');
  await world.runFor({ seconds: 5 });

  world.restart();
  letLogIn();
  await world.gone('worker-1');
  expect(world.cluster.list('secrets')).toEqual([]);
});
