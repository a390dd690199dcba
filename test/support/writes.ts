import type { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';

const PRESENCE_LEASE = /^machineq-controller-[0-9a-f]{8}$/;

export function presenceWrites({ leaseWrites }: SimulatedCluster) {
  return [...leaseWrites].reduce((sum, [name, count]) => sum + (PRESENCE_LEASE.test(name) ? count : 0), 0);
}

/** All writes but those by which the controller shows that it is alive. At rest there are none. */
export const workWrites = (cluster: SimulatedCluster) => cluster.writes - presenceWrites(cluster);
