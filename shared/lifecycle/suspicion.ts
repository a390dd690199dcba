import { same } from '../text/json.ts';
import { carriesMark } from './marks.ts';
import type { MachineRecord } from './record.ts';
import { orderedAddresses, type Server } from './resources.ts';

/** Whether a listed server is worth a read by id. A list never decides anything by itself. */
export function disagrees(record: MachineRecord, listed: Server): boolean {
  const { attempt, server } = record;
  // The delivery that sent the boot is about to record it.
  if (attempt?.stage === 'booting' && listed.status === 'BUILD') return false;
  if (listed.id !== attempt?.serverId) return listed.status !== 'DELETED' && carriesMark(listed, record.owner);
  if (listed.status !== server?.status) return true;
  if (listed.status === 'BUILD' || listed.status === 'DELETED' || listed.going) return false;
  const macs = attempt.ports.map(({ mac }) => mac);
  return listed.zone !== server.zone || !same(orderedAddresses(listed, macs), server.addresses);
}

/** Whether a full list should show the Machine's server. */
export function expectsServer({ attempt, server }: MachineRecord): boolean {
  return attempt?.serverId !== undefined && server !== undefined && !/DELETED$/.test(server.status);
}
