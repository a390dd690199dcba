import { describe, expect, test } from 'vitest';
import { ClusterApiWorld } from '../support/cluster-api-world.ts';
import { type Loose, NOTHING, World } from '../support/world.ts';

const tags = (count: number, prefix: string) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
// A tag of the server's that the port repeats counts once.
const portTags = (count: number) => [...tags(count, 'port'), 'server0'];
const SERVER = tags(30, 'server');

describe.each([
  {
    api: 'OpenShift',
    room: 17,
    field: 'networks[0]',
    applied: (count: number) => {
      const world = new World();
      world.apply('worker-1', {
        tags: SERVER,
        networks: [{ filter: { name: 'machines' }, portTags: portTags(count) }],
      });
      return world;
    },
  },
  ...[0, 5].map((inherited) => ({
    api: `Cluster API with ${inherited} tags of the cluster's`,
    room: 19 - inherited,
    field: 'ports[0]',
    applied: (count: number) => {
      const world = new ClusterApiWorld();
      world.patchInfrastructure({ spec: { tags: tags(inherited, 'cluster') } });
      world.apply('worker-1', { tags: SERVER, ports: [{ tags: portTags(count) }] });
      return world;
    },
  })),
])('$api', ({ room, field, applied }) => {
  test('a port may have 50 tags', async () => {
    const world = applied(room);
    await world.reach('worker-1', 'Provisioned');
    const { request } = world.network.calls.find(({ request }) => /ports\/.*\/tags$/.test(`${request.url}`))!;
    expect(JSON.parse(request.body as string).tags).toHaveLength(50);
  });

  test('one more fails the Machine, on a Neutron that has that limit', async () => {
    const world = applied(room + 1);
    await world.reach('worker-1', 'Failed', 1);
    const status = JSON.stringify((world.machine('worker-1') as Loose).status);
    expect(status).toContain(`${field}: `);
    expect(status).toContain('limit of 50');
    world.delete('worker-1');
    await world.gone('worker-1');
    expect(world.counts()).toEqual(NOTHING);
  });
});
