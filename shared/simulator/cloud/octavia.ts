import { z } from 'zod';
import type { HttpResponse } from '../../platform/transport.ts';
import { type Call, empty, json, Refusal, type SignedCall, wrongUrl } from './http.ts';
import { signed } from './keystone.ts';
import type { Balancer, Pool, PoolMember } from './model.ts';
import type { CloudState } from './state.ts';

const MEMBERS = /^\/v2\/lbaas\/pools\/([^/]+)\/members(?:\/([^/]+))?$/;

const NewMember = z.object({
  member: z.strictObject({
    name: z.string().max(255).default(''),
    address: z.union([z.ipv4(), z.ipv6()]),
    protocol_port: z.int().min(1).max(65_535),
    subnet_id: z.guid().nullable().default(null),
    tags: z.array(z.string().max(255)).default([]),
  }),
});

/** Only what a pool's members need. Load balancers and pools come from the controls. */
export function octavia(unsigned: Call): HttpResponse {
  const call = signed(unsigned);
  const { method, path, query } = call;
  const balancers = call.cloud.balancers.all().filter(({ project_id }) => project_id === call.project.id);
  if (method === 'GET' && path === '/v2/lbaas/loadbalancers') {
    const views = balancers.map((balancer) => ({
      ...balancer,
      failingMembers: undefined,
      pools: balancer.pools.map(({ id }) => ({ id })),
    }));
    return listOf(call, 'loadbalancers', views);
  }
  if (method === 'GET' && path === '/v2/lbaas/pools') {
    const pools = balancers.filter(({ id }) => id === (query.get('loadbalancer_id') ?? id)).flatMap((one) => one.pools);
    const views = pools.map((pool) => ({ ...pool, members: pool.members.map(({ id }) => ({ id })) }));
    return listOf(call, 'pools', views);
  }

  const [, poolId, memberId] = MEMBERS.exec(path) ?? [];
  if (!poolId) return wrongUrl(call);
  const balancer = call.cloud.balancers.all().find(({ pools }) => pools.some(({ id }) => id === poolId));
  const pool = balancer?.pools.find(({ id }) => id === poolId);
  if (!balancer || !pool)
    return json(404, { code: 404, title: 'Bad Request', description: `Pool ${poolId} not found.` });
  if (!balancers.includes(balancer)) throw refusal(403, 'Policy does not allow this request to be performed.');
  if (memberId) return method === 'DELETE' ? removeMember(call, balancer, pool, memberId) : wrongUrl(call);
  if (method === 'POST') return addMember(call, balancer, pool);
  return method === 'GET' ? listOf(call, 'members', pool.members) : wrongUrl(call);
}

function listOf({ query }: Call, key: string, rows: { name: string }[]): HttpResponse {
  return json(200, { [key]: rows.filter(({ name }) => name === (query.get('name') ?? name)), [`${key}_links`]: [] });
}

function addMember({ cloud, body }: SignedCall, balancer: Balancer, pool: Pool): HttpResponse {
  const parsed = NewMember.safeParse(body);
  if (!parsed.success)
    throw refusal(400, `Invalid input for field/attribute ${String(parsed.error.issues[0]?.path.at(-1))}.`);
  const order = parsed.data.member;
  const { address, protocol_port: port, subnet_id: subnetId } = order;
  if (subnetId && !cloud.subnets.get(subnetId)) throw refusal(400, `Subnet ${subnetId} not found.`);
  requireMutable(balancer, pool);
  if (pool.members.some((other) => other.address === address && other.protocol_port === port))
    throw refusal(409, `Another member on this pool is already using ip ${address} on protocol_port ${port}`);

  const member: PoolMember = { id: cloud.uuid(), ...order, provisioning_status: 'PENDING_CREATE' };
  pool.members.push(member);
  const fails = balancer.failingMembers !== undefined && member.name.includes(balancer.failingMembers);
  update(cloud, balancer, pool, () => (member.provisioning_status = fails ? 'ERROR' : 'ACTIVE'));
  return json(201, { member });
}

function removeMember({ cloud }: SignedCall, balancer: Balancer, pool: Pool, id: string): HttpResponse {
  const member = pool.members.find((candidate) => candidate.id === id);
  if (!member) throw refusal(404, `Member ${id} not found.`);
  requireMutable(balancer, pool);
  member.provisioning_status = 'PENDING_DELETE';
  update(cloud, balancer, pool, () => (pool.members = pool.members.filter((other) => other !== member)));
  return empty(204);
}

/** A load balancer takes one change at a time, and none while it or the pool is in ERROR. */
function requireMutable({ id, provisioning_status: status }: Balancer, pool: Pool): void {
  if (pool.provisioning_status !== 'ACTIVE') throw refusal(409, `Pool ${pool.id} is immutable and cannot be updated.`);
  if (status !== 'ACTIVE') throw refusal(409, `Load Balancer ${id} is immutable and cannot be updated.`);
}

function update(cloud: CloudState, balancer: Balancer, pool: Pool, complete: () => void): void {
  balancer.provisioning_status = pool.provisioning_status = 'PENDING_UPDATE';
  const finish = (): void => {
    complete();
    if (pool.provisioning_status === 'PENDING_UPDATE') pool.provisioning_status = 'ACTIVE';
    if (balancer.provisioning_status === 'PENDING_UPDATE') balancer.provisioning_status = 'ACTIVE';
  };
  cloud.after(cloud.timings.updateBalancer, finish, () => cloud.down.has('octavia'));
}

function refusal(status: number, faultstring: string): Refusal {
  return new Refusal(json(status, { faultcode: 'Client', faultstring, debuginfo: null }));
}
