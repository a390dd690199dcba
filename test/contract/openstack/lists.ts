import { beforeAll, expect, test } from 'vitest';
import { type Json, microversion, succeeded } from './session.ts';
import { expectFault, idsOf, MISSING, type Tenant, unique } from './tenant.ts';

export function listCases(t: Tenant) {
  const [name, tag] = [unique('worker'), unique('tag')];
  let one: Json, ten: Json, deleted: Json;
  const found = async (query: string) => idsOf(await t.listServers(query));

  beforeAll(async () => {
    const start = async (suffix: string, tags: string[]) => {
      const id = await t.boot({ name: `${name}-${suffix}`, tags, description: 'kept', metadata: { role: 'worker' } });
      // Lists are ordered by a creation time in whole seconds.
      await t.cloud.pass(1000);
      return t.built(id);
    };
    one = await start('1', [tag, 'extra']);
    deleted = await start('2', [tag]);
    ten = await start('10', [tag]);
    await t.destroy(deleted.id);
  });

  test('a name is an unanchored regular expression that ignores case', async () => {
    expect(await found(`name=${name}-1`)).toEqual([ten.id, one.id]);
    expect(await found(`name=${encodeURIComponent(`^${name.toUpperCase()}-1$`)}`)).toEqual([one.id]);
    expect(await found(`name=${name}.10`)).toEqual([ten.id]);
    expectFault(await t.nova.get('/servers?name=('), 400, "is not a 'regex'");
  });

  test('tags filter from 2.26, and metadata never does', async () => {
    expect(await found(`tags=${tag.toUpperCase()},extra`)).toEqual([one.id]);
    expect(await found(`tags-any=${tag},none`)).toEqual([ten.id, one.id]);
    expect(await found(`tags=${tag}&not-tags=extra`)).toEqual([ten.id]);
    expect(await found(`tags=${tag}&metadata=x&description=x&uuid=x&colour=red`)).toEqual([ten.id, one.id]);
    expect((await t.nova.get(`/servers?name=${name}&tags=none`, microversion('2.25'))).body.servers).toHaveLength(2);
    expect((await t.nova.get('/servers?colour=red', microversion('2.75'))).status).toBe(400);
    expect((await t.nova.get('/servers?tags=')).status).toBe(400);
  });

  test('a full page links to the next, and a deleted server serves as marker', async () => {
    const page = async (query: string) => succeeded(await t.nova.get(`/servers?name=${name}&limit=1${query}`));
    const next = (id: string) => [{ rel: 'next', href: expect.stringContaining(`marker=${id}`) }];
    expect(await page('')).toMatchObject({ servers: [{ id: ten.id }], servers_links: next(ten.id) });
    expect(await page(`&marker=${deleted.id}`)).toMatchObject({
      servers: [{ id: one.id }],
      servers_links: next(one.id),
    });
    expect(await page(`&marker=${one.id}`)).toEqual({ servers: [] });
    expectFault(await t.nova.get(`/servers?marker=${MISSING}`), 400, `marker [${MISSING}] not found`);
  });

  test('changes-since shows a deleted server and that it ran, but not its tags and metadata', async () => {
    const since = `changes-since=${deleted.updated}`;
    const [row] = await t.listServers(`${since}&name=${deleted.name}`);
    expect(row).toMatchObject({ id: deleted.id, status: 'DELETED', name: deleted.name, description: 'kept', tags: [] });
    expect(row.metadata).toEqual({});
    expect(row['OS-SRV-USG:launched_at']).toEqual(expect.any(String));
    expect(await found(`${since}&tags=${tag}`)).not.toContain(deleted.id);
  });

  test('changes-since can reach back to 1970', async () => {
    expect(await found(`changes-since=1970-01-01T00:00:00Z&name=${name}`)).toEqual([ten.id, deleted.id, one.id]);
  });

  test('changes-since includes its own second, and sees a reset state', async () => {
    const { updated } = succeeded(await t.nova.get(`/servers/${one.id}`)).server;
    expect(await found(`changes-since=${updated}`)).toContain(one.id);
    const later = `changes-since=${updated.replace('Z', '.5Z')}`;
    expect(await found(later)).not.toContain(one.id);
    await t.cloud.putInError(one.id);
    expect(await t.listServers(later)).toContainEqual(expect.objectContaining({ id: one.id, status: 'ERROR' }));
  });
}
