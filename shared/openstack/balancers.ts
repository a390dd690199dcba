import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import { type Balancer, type Member, memberName } from '../inventory/api-endpoint.ts';
import { clusterMarkOf, readStamp } from '../lifecycle/marks.ts';
import type { Owner } from '../lifecycle/record.ts';
import type { Json } from '../text/json.ts';
import { plain } from '../text/plain.ts';
import type { Call, Session } from './session.ts';

const Named = z.object({ id: z.string(), name: z.string() });
const LoadBalancer = Named.extend({ provisioning_status: z.string() });
const Pool = Named.extend({});
const OctaviaMember = Named.extend({ address: z.string(), tags: z.array(z.string()).nullish() });

/** Octavia. */
export class Balancers {
  private readonly session: Session;
  private readonly sendBefore: number | undefined;

  constructor(session: Session, sendBefore?: number) {
    this.session = session;
    this.sendBefore = sendBefore;
  }

  async named(name: string): Promise<z.infer<typeof LoadBalancer> | undefined> {
    const listed = await this.session.list(
      { ...this.call('list load balancers', 'loadbalancers'), query: { name } },
      'loadbalancers',
      LoadBalancer,
    );
    const [balancer, rival] = listed.filter((candidate) => candidate.name === name);
    if (balancer && rival)
      throw new TransientError(
        'CloudConflict',
        `Load balancers ${balancer.id} and ${rival.id} are both named ${name}.`,
      );
    return balancer;
  }

  /** A member is the Machine's if it has its exact name in one of the cluster's own pools, and no other cluster's mark. */
  async find(name: string, owner: Owner): Promise<Balancer | undefined> {
    const balancer = await this.named(name);
    if (!balancer) return undefined;

    const pools = await this.session.list(
      { ...this.call('list pools', 'pools'), query: { loadbalancer_id: balancer.id } },
      'pools',
      Pool,
    );
    const members: Member[] = [];
    for (const pool of pools.filter((candidate) => candidate.name.startsWith(`${name}-`))) {
      const query = { name: memberName(pool.name, owner.name) };
      const found = await this.session.list(
        { ...this.call('list members', 'pools', pool.id, 'members'), query },
        'members',
        OctaviaMember,
      );
      for (const { id, name: named, address, tags } of found) {
        const stamp = tags?.map(readStamp).find(Boolean);
        if (named === query.name && (!stamp || stamp.cluster === clusterMarkOf(owner.cluster)))
          members.push({ poolId: pool.id, id, name: named, address });
      }
    }
    return { name, status: plain(balancer.provisioning_status, 40), pools, members };
  }

  async addMember(poolId: string, member: Json): Promise<void> {
    await this.session.send({
      ...this.call('add a member', 'pools', poolId, 'members'),
      method: 'POST',
      body: { member },
    });
  }

  removeMember({ poolId, id }: Member): Promise<void> {
    return this.session.remove(this.call(`delete member ${id}`, 'pools', poolId, 'members', id), { type: 'Client' });
  }

  private call(doing: string, ...path: string[]): Call {
    return { service: 'Octavia', doing, path: ['lbaas', ...path], sendBefore: this.sendBefore };
  }
}
