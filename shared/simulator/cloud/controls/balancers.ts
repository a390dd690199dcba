import type { Balancer, Pool, PoolMember } from '../model.ts';
import type { CloudState } from '../state.ts';
import { byIdOrName, projectNamed, required } from './lookup.ts';

/** What the owner of a load balancer does to it. It takes effect at once. */
export class Balancers {
  private readonly state: CloudState;

  constructor(state: CloudState) {
    this.state = state;
  }

  /** With a pool `NAME-PORT` for each port, as CAPO makes them. */
  add(
    name: string,
    ports: readonly number[],
    { project, vip = '10.0.0.9' }: { project?: string; vip?: string } = {},
  ): string {
    const cloud = this.state.catchUp();
    const pools = ports.map((port): Pool => ({
      id: cloud.uuid(),
      name: `${name}-${port}`,
      provisioning_status: 'ACTIVE',
      members: [],
    }));
    const project_id = projectNamed(cloud, project).id;
    return cloud.balancers.add({
      id: cloud.uuid(),
      name,
      project_id,
      provisioning_status: 'ACTIVE',
      vip_address: vip,
      pools,
    }).id;
  }

  remove(idOrName: string): void {
    this.state.balancers.remove(this.named(idOrName));
  }

  setStatus(idOrName: string, status: string): void {
    this.named(idOrName).provisioning_status = status;
  }

  setPoolStatus(idOrName: string, port: number, status: Pool['provisioning_status']): void {
    this.pool(idOrName, port).provisioning_status = status;
  }

  /** New members whose names contain `part` end in ERROR. Without it, none does. */
  failMembers(idOrName: string, part?: string): void {
    this.named(idOrName).failingMembers = part;
  }

  addMember(idOrName: string, port: number, given: Pick<PoolMember, 'name' | 'address'> & Partial<PoolMember>): void {
    this.pool(idOrName, port).members.push({
      id: this.state.uuid(),
      protocol_port: port,
      subnet_id: null,
      tags: [],
      provisioning_status: 'ACTIVE',
      ...given,
    });
  }

  removeMember(name: string): void {
    for (const pool of this.state
      .catchUp()
      .balancers.all()
      .flatMap(({ pools }) => pools))
      pool.members = pool.members.filter((member) => member.name !== name);
  }

  /** Copies, from every pool of every load balancer. */
  members(): PoolMember[] {
    const pools = this.state
      .catchUp()
      .balancers.all()
      .flatMap((balancer) => balancer.pools);
    return pools.flatMap(({ members }) => members.map((member) => ({ ...member })));
  }

  private pool(idOrName: string, port: number): Pool {
    const { name, pools } = this.named(idOrName);
    const pool = pools.find((candidate) => candidate.name === `${name}-${port}`);
    return required(pool, `pool for port ${port}`);
  }

  private named(idOrName: string): Balancer {
    return byIdOrName(this.state.catchUp().balancers.all(), idOrName, 'load balancer');
  }
}
