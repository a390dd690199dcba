import { expect, test } from 'vitest';
import { type Loose, World } from '../support/world.ts';

const fleet = (size: number) => Array.from({ length: size }, (_, i) => `worker-${i}`);
const failed = (world: World) =>
  world.cluster.list<Loose>('machines').filter(({ status }) => status.phase === 'Failed');
function lose(world: World, names: string[]) {
  for (const name of names) {
    world.setNodeReady(name, 'Unknown');
    world.cloud.admin.deleteServer(world.server(name).id);
  }
}

test('when a whole cloud seems to vanish, three Machines fail and one letter says why no more do', async () => {
  const world = await World.running(fleet(10));
  world.start();
  lose(world, fleet(10));
  await world.runFor({ minutes: 30 });
  expect(failed(world)).toHaveLength(3);
  expect(world.letters().filter(({ kind }) => kind === 'stuck')).toMatchObject([{ cause: { code: 'FailureBrake' } }]);
  const held = fleet(10).filter((name) => world.condition(name, 'Reconciled').reason === 'FailureBrake');
  expect(held).toHaveLength(7);

  world.apply('new');
  await world.reach('new', 'Provisioned', 1);
});

test('a fifth of a larger fleet may fail', async () => {
  const world = await World.running(fleet(25));
  lose(world, fleet(8));
  await world.runFor({ minutes: 3 });
  expect(failed(world)).toHaveLength(5);
});

test('losses that are spread out do not add up', async () => {
  const world = await World.running(fleet(6));
  lose(world, fleet(3));
  await world.runFor({ minutes: 12 });
  lose(world, fleet(6).slice(3));
  await world.runFor({ minutes: 1 });
  expect(failed(world)).toHaveLength(6);
});

test('the brake lets go once nothing has run into it for ten minutes', async () => {
  const world = await World.running(fleet(5));
  lose(world, fleet(4));
  await world.runFor({ minutes: 2 });
  world.delete(fleet(4).find((name) => world.machine(name).status.phase === 'Running')!);
  await world.runFor({ minutes: 11 });
  lose(world, ['worker-4']);
  await world.reach('worker-4', 'Failed', 1);
});
