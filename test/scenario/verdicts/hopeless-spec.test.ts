import { describe, expect, test } from 'vitest';
import { boots, NOTHING, World } from '../../support/world.ts';

const novaSays = (status: number, kind: string, message: string) =>
  ({
    kind: 'answer',
    response: { status, headers: {}, body: JSON.stringify({ [kind]: { code: status, message } }) },
  }) as const;

describe('a spec that can never work fails the Machine, and makes nothing', () => {
  test.each([
    [{ flavor: 'm1.smal' }, 'flavor: no flavor matches "m1.smal". Did you mean "m1.small"?'],
    [{ flavor: undefined }, 'flavor: is required'],
    [{ flavor: 4711 }, 'flavor: no flavor matches "4711"'],
    [{ flavor: [4] }, 'flavor: must be text, not a list.'],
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
