export interface Member {
  poolId: string;
  id: string;
  name: string;
  address: string;
}

/** One load balancer, with this Machine's members only. */
export interface Balancer {
  name: string;
  status: string;
  pools: { id: string; name: string }[];
  members: Member[];
}

export function memberName(pool: string, machine: string): string {
  return `${pool}-${machine}`;
}
