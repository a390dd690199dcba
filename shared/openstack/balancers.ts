import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import type { Json } from '../text/json.ts';
import type { Call, Session } from './session.ts';
import { readStamp, type Stamp } from './stamp.ts';

const Provisioned = z.object({ id: z.string(), name: z.string(), provisioning_status: z.string() });
const LoadBalancer = Provisioned.extend({ vip_address: z.string().nullish() });
const Pool = Provisioned.extend({});
export type Pool = z.infer<typeof Pool>;
const OctaviaMember = Provisioned.extend({ address: z.string(), tags: z.array(z.string()).nullish() });

export interface Member {
  poolId: string;
  id: string;
  name: string;
  address: string;
  /** Whether Octavia has set it up, not whether it answers. It can be ERROR while its load balancer is ACTIVE. */
  status: string;
  stamp?: Stamp;
}

/** Octavia. */
export class Balancers {
  private readonly session: Session;

  constructor(session: Session) {
    this.session = session;
  }

  async named(name: string): Promise<z.infer<typeof LoadBalancer> | undefined> {
    const listed = await this.session.list(
      { ...this.call('list load balancers', 'loadbalancers'), query: { name } },
      'loadbalancers',
      LoadBalancer,
    );
    const [balancer, namesake] = listed.filter((candidate) => candidate.name === name);
    if (balancer && namesake)
      throw new TransientError(
        'CloudConflict',
        `Load balancers ${balancer.id} and ${namesake.id} are both named ${name}.`,
      );
    return balancer;
  }

  pools(balancerId: string): Promise<Pool[]> {
    return this.session.list(
      { ...this.call('list pools', 'pools'), query: { loadbalancer_id: balancerId } },
      'pools',
      Pool,
    );
  }

  async members(poolId: string): Promise<Member[]> {
    const members = await this.session.list(
      this.call('list members', 'pools', poolId, 'members'),
      'members',
      OctaviaMember,
    );
    return members.map(({ id, name, address, provisioning_status: status, tags }) => ({
      poolId,
      id,
      name,
      address,
      status,
      stamp: tags?.map(readStamp).find(Boolean),
    }));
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
    return { service: 'Octavia', doing, path: ['lbaas', ...path] };
  }
}
