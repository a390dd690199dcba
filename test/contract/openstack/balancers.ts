import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Answer, type Json, signIn, succeeded } from './session.ts';
import { idsOf, MISSING, type Tenant, unique } from './tenant.ts';

function expectRefusal({ status, body }: Answer, code: number, text: string) {
  const fault = { faultcode: 'Client', faultstring: expect.stringContaining(text) };
  expect.soft({ status, body }).toMatchObject({ status: code, body: fault });
}

export function balancerCases(t: Tenant) {
  const name = unique('balancer');
  let id: string;
  let [pool, sibling, broken] = ['', '', ''];

  const balancers = () => t.octavia.get(`/loadbalancers?name=${name}`);
  const pools = async (): Promise<Json[]> => succeeded(await t.octavia.get(`/pools?loadbalancer_id=${id}`)).pools;
  const settled = () => t.until(balancers, ({ body }) => body.loadbalancers[0].provisioning_status === 'ACTIVE');
  const ask = (fields: object, poolId = pool) =>
    t.octavia.post(`/pools/${poolId}/members`, { member: { protocol_port: 6443, ...fields } });
  const listed = async (memberId: string): Promise<Json> =>
    succeeded(await t.octavia.get(`/pools/${pool}/members`)).members.find((one: Json) => one.id === memberId);
  const remove = (memberId: string) => t.octavia.delete(`/pools/${pool}/members/${memberId}`);
  async function add(fields: object) {
    const { member } = succeeded(await ask(fields));
    await settled();
    return listed(member.id);
  }

  beforeAll(async () => {
    id = await t.cloud.addBalancer(name, { working: [6443, 22_623], inError: [8443] });
    const all = await pools();
    const idFor = (port: number): string => all.find((one) => one.name === `${name}-${port}`).id;
    [pool, sibling, broken] = [idFor(6443), idFor(22_623), idFor(8443)];
  });
  afterAll(async () => {
    await t.cloud.removeBalancer(id);
  });

  test('a load balancer is found by its whole name, with its address and its pools', async () => {
    const { loadbalancers } = succeeded(await balancers());
    expect(loadbalancers).toMatchObject([
      { id, name, provisioning_status: 'ACTIVE', vip_address: expect.stringMatching(/^10\.0\./) },
    ]);
    expect(idsOf(loadbalancers[0].pools).sort()).toEqual([pool, sibling, broken].sort());
    expect((await t.octavia.get(`/loadbalancers?name=${name.slice(0, -1)}`)).body.loadbalancers).toEqual([]);
    expect((await t.octavia.get(`/pools?loadbalancer_id=${MISSING}`)).body.pools).toEqual([]);
  });

  test('another project sees none of it', async () => {
    const { octavia } = await signIn(t.cloud.transport, t.cloud.strangersCloudsYaml);
    expect((await octavia.get(`/loadbalancers?name=${name}`)).body.loadbalancers).toEqual([]);
    expectRefusal(await octavia.get(`/pools/${pool}/members`), 403, 'Policy does not allow');
  });

  test('a change locks its pool and the whole load balancer until it is done', async () => {
    const fields = { name: 'first', address: '10.0.9.1', tags: ['machineq1:a/b'] };
    const next = { address: '10.0.9.2' };
    const [{ status, body }, same, other] = await t.cloud.withSlowBalancers(
      async () => [await ask(fields), await ask(next), await ask(next, sibling)] as const,
    );
    expect([status, body.member]).toMatchObject([201, { ...fields, provisioning_status: 'PENDING_CREATE' }]);
    expectRefusal(same, 409, `Pool ${pool} is immutable`);
    expectRefusal(other, 409, `Load Balancer ${id} is immutable`);
    await settled();
    expect(await listed(body.member.id)).toMatchObject({ ...fields, subnet_id: null, provisioning_status: 'ACTIVE' });

    await t.cloud.withSlowBalancers(async () => {
      expect((await remove(body.member.id)).status).toBe(204);
      expect(await listed(body.member.id)).toMatchObject({ provisioning_status: 'PENDING_DELETE' });
    });
    await settled();
    expect(await listed(body.member.id)).toBeUndefined();
    expectRefusal(await remove(body.member.id), 404, 'not found');
  });

  test('a member is refused for a taken address, a bad one or a missing subnet', async () => {
    await add({ address: '10.0.9.3' });
    expectRefusal(await ask({ address: '10.0.9.3' }), 409, 'already using ip 10.0.9.3');
    expectRefusal(await ask({ address: 'nowhere' }), 400, 'Invalid input for field/attribute address');
    expectRefusal(await ask({ address: '10.0.9.4', subnet_id: MISSING }), 400, `Subnet ${MISSING} not found`);
  });

  test("a missing pool is a 404 that is not in Octavia's usual form", async () => {
    const { status, body } = await t.octavia.get(`/pools/${MISSING}/members`, { accept: 'application/json' });
    expect([status, body]).toEqual([
      404,
      { code: 404, title: 'Bad Request', description: `Pool ${MISSING} not found.` },
    ]);
  });

  test("nothing checks a member's address against the balancer's family, or against its own subnet", async () => {
    const fields = { address: 'fd00::9', subnet_id: t.storage.subnets[0] };
    expect(await add(fields)).toMatchObject({ ...fields, provisioning_status: 'ACTIVE' });
  });

  test('a member in ERROR leaves its balancer ACTIVE, and keeps its address until it is deleted', async () => {
    const fields = { name: unique('failing'), address: '10.0.9.5' };
    let member: Json;
    await t.cloud.withFailingMembers(id, fields.name, async () => void (member = await add(fields)));
    expect(member.provisioning_status).toBe('ERROR');
    expectRefusal(await ask(fields), 409, 'already using ip');
    expect((await remove(member.id)).status).toBe(204);
    await settled();
    expect(await add(fields)).toMatchObject({ provisioning_status: 'ACTIVE' });
  });

  test('a pool in ERROR takes no member, though its balancer is ACTIVE', async () => {
    expect((await pools()).find((one) => one.id === broken).provisioning_status).toBe('ERROR');
    expectRefusal(await ask({ address: '10.0.9.6' }, broken), 409, `Pool ${broken} is immutable`);
  });
}
