import { expect, test } from 'vitest';
import { STEPS } from '../../functions/all.ts';
import { PAUSED_ANNOTATION } from '../../shared/lifecycle/machine.ts';
import { explain } from '../../shared/operations/explain/explain.ts';
import { proposeFreeze } from '../../shared/operations/freeze.ts';
import { SAMPLE_USER_DATA } from '../../shared/simulator/samples.ts';
import { calls, NS, World } from '../support/world.ts';
import { carryOut, fleet, lose, operate } from './support.ts';

/** Also proves, for every case, that nothing but reads and logins was sent. */
async function explained(world: World, name: string) {
  world.kill();
  const writes: string[] = [];
  const transport = {
    stream: world.network.stream.bind(world.network),
    send: (request: Parameters<typeof world.network.send>[0]) => {
      if (request.method !== 'GET' && !request.url.includes('/auth/tokens')) writes.push(request.url);
      return world.network.send(request);
    },
  };
  const queues = new Proxy(world.queues, { get: () => () => writes.push('the queue') });
  const explanation = await operate(world, (runtime) => explain(runtime, STEPS, name), { transport, queues });
  expect(writes).toEqual([]);
  return explanation;
}

test('a Running Machine is shown with its server, port, volume and history', async () => {
  const world = await World.running(['worker-1'], { rootVolume: { diskSize: 30 } });
  const { cloud, recorded, timeline, waiting, steps } = await explained(world, `${NS}/worker-1`);
  expect(cloud!.resources).toMatchObject([
    { kind: 'server', id: world.server('worker-1').id, state: 'ACTIVE', addresses: recorded.addresses },
    { kind: 'port', id: recorded.portIds[0], state: 'bound' },
    { kind: 'volume', id: recorded.volumeIds[0], state: 'in-use' },
  ]);
  expect(new Set(timeline.map(({ source }) => source))).toEqual(
    new Set(['object', 'record', 'condition', 'event', 'history']),
  );
  expect(timeline.map(({ at }) => at)).toEqual(timeline.map(({ at }) => at).sort());
  expect([waiting, steps.at(-1)!.outcome]).toEqual([undefined, 'done']);
});

test('it foresees the steps of a Machine that the controller has not seen, and the failure of a bad one', async () => {
  const world = new World({ start: false });
  world.apply('good');
  world.apply('bad', { flavor: 'm1.smal' });
  expect((await explained(world, 'good')).steps.at(-1)).toMatchObject({ step: 'create', effect: 'prepare' });
  const { summary } = (await explained(world, 'bad')).steps.at(-1)!;
  world.start();
  await world.reach('bad', 'Failed');
  expect(summary).toBe(`Fail the Machine: ${world.machine('bad').status.errorMessage}`);
  expect((await explained(world, 'bad')).redrive).toEqual({ possible: true });
  await expect(explained(world, 'goood')).rejects.toThrow('Did you mean "good"?');
});

test('a boot that comes next does not show its user data', async () => {
  const world = new World();
  world.cloud.setup.setQuotas({ instances: 0 });
  world.apply('worker-1');
  await world.runFor({ minutes: 1 });
  const explanation = await explained(world, 'worker-1');
  expect(explanation).toMatchObject({
    steps: [{ effect: 'boot' }],
    waiting: { code: 'QuotaExceeded', requestId: expect.stringMatching(/^req-/) },
  });
  expect(JSON.stringify(explanation)).not.toContain(btoa(SAMPLE_USER_DATA));
});

test('a deletion that the cloud refuses names the remedy, and what letting go would leak', async () => {
  const world = await World.running();
  const { id } = world.server('worker-1');
  world.cloud.admin.lockServer(id);
  world.delete('worker-1');
  await world.heldBy('worker-1', 'ServerLocked');
  expect((await explained(world, 'worker-1')).stuckDeletion).toMatchObject({
    administrator: expect.stringContaining('unlock'),
    leaks: [{ kind: 'server', id }, { kind: 'port' }],
  });
});

test('a pause, a brake and a freeze each say why nothing would happen', async () => {
  const world = await World.running(fleet(5));
  world.patch('worker-4', { metadata: { annotations: { [PAUSED_ANNOTATION]: '' } } });
  lose(world, fleet(4));
  await world.runFor({ minutes: 2 });
  expect(await explained(world, 'worker-4')).toMatchObject({
    steps: [],
    heldBack: expect.stringContaining(PAUSED_ANNOTATION),
  });
  const held = fleet(4).find((name) => world.machine(name).status.phase === 'Running')!;
  expect(await explained(world, held)).toMatchObject({
    cloud: { server: 'gone' },
    heldBack: expect.stringContaining('no more are failed'),
  });
  await carryOut(world, (runtime) => proposeFreeze(runtime, {}));
  expect((await explained(world, held)).steps.at(-1)!.summary).toMatch(/frozen.*Held back: Fail/);
});

test('without the cloud or the right to list events, the rest is still told', async () => {
  const world = await World.running();
  world.cloud.faults.serviceDown('nova');
  world.network.inject({
    when: calls('GET', /\/events/),
    fault: { kind: 'answer', response: { status: 403, headers: {}, body: '' } },
  });
  const explanation = await explained(world, 'worker-1');
  expect(explanation).toMatchObject({
    phase: 'Running',
    cloudError: { code: 'CloudUnavailable' },
    eventsError: expect.stringContaining('403'),
  });
  expect(explanation.cloud).toBeUndefined();
  expect(explanation.timeline[0]!.what).toBe('The Machine was created');
});
