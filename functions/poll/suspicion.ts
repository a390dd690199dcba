import { carriesMark } from '../../shared/lifecycle/marks.ts';
import type { MachineRecord } from '../../shared/lifecycle/record.ts';
import { isBootUnconfirmed } from '../../shared/lifecycle/state.ts';
import { orderedAddresses, type Server } from '../../shared/openstack/resources.ts';
import { same } from '../../shared/text/json.ts';

/** Whether a listed server is worth a read by id. A list never decides anything by itself. */
export function disagrees(record: MachineRecord, listed: Server): boolean {
  const { attempt, server } = record;
  // The delivery that sent the boot is about to record it.
  if (isBootUnconfirmed(record) && listed.status === 'BUILD') return false;
  if (listed.id !== attempt?.serverId) return listed.status !== 'DELETED' && carriesMark(listed, record.owner);
  if (listed.status !== server?.status) return true;
  if (listed.status === 'BUILD' || listed.status === 'DELETED' || listed.going) return false;
  const macs = attempt.ports.map(({ mac }) => mac);
  return listed.zone !== server.zone || !same(orderedAddresses(listed, macs), server.addresses);
}
