import { describe, expect, test } from 'vitest';
import { GROUP_POLICY_ANNOTATION } from '../../shared/lifecycle/managed-group.ts';
import { annotationFaults } from '../../shared/operations/validate/fallbacks.ts';
import { ADAPTERS, failureIn } from '../support/adapters.ts';
import { ClusterApiWorld } from '../support/cluster-api-world.ts';
import { named } from '../support/named.ts';
import { World } from '../support/world.ts';
import { applyOwned } from './care/support.ts';

function applyWishing(world: World, name: string, policy = 'anti-affinity', set?: 'control-plane') {
  applyOwned(world, name, set);
  const patch = { metadata: { annotations: { [GROUP_POLICY_ANNOTATION]: policy } } };
  if (world instanceof ClusterApiWorld) world.patchOwner(name, patch);
  else world.patch(name, patch);
}
const groups = (world: World) => world.cloud.inventory().serverGroups;

async function remove(world: World, ...names: string[]) {
  for (const name of names) world.delete(name);
  for (const name of names) await world.gone(name);
}

describe.each([ADAPTERS[0]!, ADAPTERS[3]!])('under $name', ({ open }) => {
  test("a set's group is made once by two controllers, and goes with its last member", async () => {
    const world = open();
    world.start();
    world.cloud.setup.addServerGroup('workers');
    const names = named('w', 6);
    for (const name of names) applyWishing(world, name);
    applyWishing(world, 'm', ' Soft-Anti-Affinity', 'control-plane');
    for (const name of [...names, 'm']) await world.reach(name, 'Provisioned');
    const outline = () =>
      groups(world)
        .map(({ name, policy, members }) => `${name.replace(/-\w{12}$/, '')} ${policy} ${[...members].length}`)
        .sort()
        .filter((line) => line.startsWith('machineq'));
    expect(outline()).toEqual(['machineq-control-plane soft-anti-affinity 1', 'machineq-workers anti-affinity 6']);
    await remove(world, ...names.slice(3), 'm');
    expect(outline()).toEqual(['machineq-workers anti-affinity 3']);
    await remove(world, ...names.slice(0, 3));
    expect(groups(world)).toMatchObject([{ name: 'workers' }]);

    applyWishing(world, 'again');
    await world.reach('again', 'Provisioned', 1);
    expect(outline()).toEqual(['machineq-workers anti-affinity 1']);
  });
});

test('a full group is a quota that names it, and fails nothing', async () => {
  const world = new World();
  world.cloud.setup.setQuotas({ server_group_members: 1 });
  applyWishing(world, 'a');
  await world.reach('a', 'Provisioned');
  applyWishing(world, 'b');
  expect((await world.heldBy('b', 'QuotaExceeded')).message).toMatch(
    /^Server group "machineq-workers-\w+" is full: the quota server_group_members/,
  );
  await world.runFor({ minutes: 10 });
  const [{ id }] = groups(world) as [{ id: string }];
  await remove(world, 'a');
  await world.reach('b', 'Provisioned');
  expect(groups(world)).toMatchObject([{ id }]);
});

test('a group that was kept for a Machine which never got to it goes with that Machine', async () => {
  const world = new World();
  applyWishing(world, 'a');
  await world.reach('a', 'Provisioned');
  applyWishing(world, 'b');
  world.edit('b', { flavor: 'typo' });
  await world.reach('b', 'Failed');
  await remove(world, 'a');
  expect(groups(world)).toHaveLength(1);
  await remove(world, 'b');
  expect(groups(world)).toEqual([]);
});

test('a group is still removed after the annotation is, and holds the finalizer until then', async () => {
  const world = new World();
  applyWishing(world, 'a');
  await world.reach('a', 'Provisioned');
  world.patch('a', { metadata: { annotations: { [GROUP_POLICY_ANNOTATION]: null } } });
  const allow = world.cloud.faults.forbid('DELETE', /os-server-groups/);
  world.delete('a');
  await world.heldBy('a', 'CloudForbidden');
  allow();
  await world.gone('a');
  expect(groups(world)).toEqual([]);
});

test('a policy that does not exist, or one beside a group in the spec, fails the Machine and is found by validate', async () => {
  const world = new World();
  applyWishing(world, 'a', 'antiaffinity');
  applyWishing(world, 'b');
  world.edit('b', { serverGroupName: 'mine' });
  for (const name of ['a', 'b']) await world.reach(name, 'Failed');
  expect(['a', 'b'].map((name) => failureIn(world, name))).toEqual([
    expect.stringContaining('must be one of anti-affinity'),
    expect.stringContaining('cannot be used with serverGroup'),
  ]);
  const annotations = { [GROUP_POLICY_ANNOTATION]: 'apart', 'machineq.io/server-group-polcy': 'affinity' };
  expect(annotationFaults({ metadata: { annotations } }, ['metadata'])).toMatchObject([
    { severity: 'error' },
    { message: expect.stringContaining('Did you mean') },
  ]);
});
