import { reason } from '../../shared/errors/reason.ts';
import { absenceUnproven, EMPTY_INVENTORY, type Inventory, resourcesIn } from '../../shared/inventory/inventory.ts';
import type { NodeFacts } from '../../shared/kubernetes/nodes.ts';
import { refText } from '../../shared/lifecycle/dead-letter.ts';
import { again, type Decision, retry, type Situation, wait } from '../../shared/lifecycle/decision.ts';
import { bootForbidden } from '../../shared/lifecycle/machine.ts';
import { type MachineRecord, withAttempt } from '../../shared/lifecycle/record.ts';
import { withServer, withServerGone } from '../../shared/lifecycle/transitions.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { decideTeardown } from './decide-teardown.ts';

export interface DeleteObservation {
  inventory: Inventory;
  node: NodeFacts | undefined;
}

/** Stands in for a look at the cloud, where none is needed. */
export function clearedInventory({ cleared, attempt, server }: MachineRecord): Inventory {
  const id = cleared && server?.status === 'DELETED' ? attempt?.serverId : undefined;
  return id === undefined ? EMPTY_INVENTORY : { ...EMPTY_INVENTORY, pointer: { kind: 'gone', id } };
}

/** Deletes a Machine's resources, or those of an attempt that was given up. */
export function decideDelete(situation: Situation, { inventory, node }: DeleteObservation): Decision {
  const { machine, now } = situation;
  const { pointer } = inventory;
  let { record } = situation;
  if (!machine.deleting && pointer?.kind === 'found' && bootForbidden(machine, record)) {
    return again(withAttempt(record, { stage: 'booted' }), `Keep server ${pointer.id}: it came into use after all.`);
  }
  if (pointer?.kind === 'unproven') return retry(record, absenceUnproven(pointer.id));
  // It was ours once, or looks as if it is, so letting go would leak it. Nor can it be proven ours and deleted.
  const doubtful =
    pointer?.kind === 'foreign' &&
    (record.server || (pointer.server.name === machine.ref.name && !pointer.server.stamp));
  if (doubtful) {
    const message = `Server ${pointer.id} seems to be this Machine's, but does not carry its mark.`;
    return retry(record, reason('ServerNotOwned', message));
  }
  if (pointer?.kind === 'found') record = withServer(situation, record, pointer.server);
  if (pointer?.kind === 'gone') record = withServerGone(record);

  const teardown = decideTeardown(record, inventory);
  if (teardown) {
    // Neutron deletes a port at once, and with nothing else left or on its way, another look could show nothing new.
    const { effect } = teardown;
    const last =
      effect?.kind === 'remove' &&
      machine.deleting &&
      record.openUntil === undefined &&
      resourcesIn(inventory).every(({ kind }) => kind === 'port');
    return last ? { ...teardown, effect: { ...effect, last } } : teardown;
  }
  if (!machine.deleting) return again(withoutAttempt(record), 'The attempt is cleared away: start another.');

  const open = (record.openUntil ?? 0) - now;
  if (open > 0) {
    const message = 'A create got no clear answer and could still take effect. Looking once more before letting go.';
    return wait(record, reason('BootUnconfirmed', message), Math.min(open, 30 * SECOND));
  }
  const ours = node && ownsNode({ ...situation, record }, pointer, node) ? node : undefined;
  const summary = `Nothing is left in the cloud: ${ours ? `delete Node ${ours.name} and ` : ''}remove the finalizer.`;
  return { summary, record, effect: { kind: 'release', node: ours }, outcome: { kind: 'done' } };
}

/** A provider id or a nodeRef is only a pointer: the Node is ours only if its server was proven to be. */
export function ownsNode({ machine, record }: Situation, pointer: Inventory['pointer'], node: NodeFacts): boolean {
  if (!pointer || pointer.kind === 'foreign' || pointer.kind === 'unproven') return false;
  if (node.serverId === undefined ? node.name !== machine.nodeName : node.serverId !== pointer.id) return false;
  return node.linkedTo === undefined
    ? pointer.kind === 'found' || record.server !== undefined
    : node.linkedTo === refText(machine.ref);
}

function withoutAttempt(record: MachineRecord): MachineRecord {
  // With nothing left and nothing on its way, the next attempt is free to use another cloud.
  const unpinned = record.openUntil === undefined ? { cloud: undefined, footprint: undefined } : {};
  return { ...record, ...unpinned, attempt: undefined, server: undefined };
}
