import type { Balancer, PoolMember } from '../model.ts';
import type { CloudState } from '../state.ts';
import { byIdOrName, projectNamed, required } from './lookup.ts';

/** What the owner of a load balancer does to it. It takes effect at once. */
export class Balancers {
  private readonly state: CloudState;

  constructor(state: CloudState) {
    this.state = state;
  }

  /** With a pool `NAME-PORT` for each port, as CAPO makes them. */
  add(name: string, ports: readonly number[], project?: string): string {
    const cloud = this.state.catchUp();
    const pools = ports.map((port) => ({ id: cloud.uuid(), name: `${name}-${port}`, members: [] }));
    const project_id = projectNamed(cloud, project).id;
    return cloud.balancers.add({ id: cloud.uuid(), name, project_id, provisioning_status: 'ACTIVE', pools }).id;
  }

  remove(idOrName: string): void {
    this.state.balancers.remove(this.named(idOrName));
  }

  setStatus(idOrName: string, status: string): void {
    this.named(idOrName).provisioning_status = status;
  }

  addMember(idOrName: string, port: number, given: Pick<PoolMember, 'name' | 'address'> & { tags?: string[] }): void {
    const { name, pools } = this.named(idOrName);
    const pool = pools.find((candidate) => candidate.name === `${name}-${port}`);
    required(pool, `pool for port ${port}`).members.push({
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

  private named(idOrName: string): Balancer {
    return byIdOrName(this.state.catchUp().balancers.all(), idOrName, 'load balancer');
  }
}
