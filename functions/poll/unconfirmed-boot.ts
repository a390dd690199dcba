import { reason } from '../../shared/errors/reason.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import { takenByStranger } from '../../shared/inventory/teardown.ts';
import { act, again, type Decision, startOver, wait } from '../../shared/lifecycle/decision.ts';
import { withServer } from '../../shared/lifecycle/server-facts.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import type { State } from '../../shared/lifecycle/state.ts';
import { adopt, confirmBoot, fence } from '../../shared/lifecycle/transitions.ts';
import { describe, type Port, type Trunk } from '../../shared/openstack/resources.ts';
import { SECOND } from '../../shared/platform/clock.ts';

export interface Fence {
  kind: 'fence';
  target: Port | Trunk;
}

/**
 * Settles a boot that got no clear answer. Nova has no idempotency key, and a second boot on the same port would
 * break the first. So: adopt the server if it shows up, and otherwise delete its port so that it can never work.
 */
export function decideUnconfirmedBoot(
  situation: Situation,
  { is, attempt }: Extract<State, { is: 'bootUnconfirmed' | 'fencing' }>,
  inventory: Inventory,
): Decision<Fence> {
  const unfenced = is === 'bootUnconfirmed';
  const { record, now, policy } = situation;
  const ports = attempt.ports.flatMap(({ id }) => inventory.ports.find((port) => port.id === id) ?? []);
  const [firstPort] = ports;
  const trunk = inventory.trunks.find(({ portId }) => portId === firstPort?.id);
  const intact =
    firstPort !== undefined && ports.length === attempt.ports.length && (trunk !== undefined || !attempt.trunkFenced);

  const bound = inventory.otherServers.find(({ id }) => ports.some(({ deviceId }) => deviceId === id));
  // Once a fence may be on its way, only a binding protects the server from it.
  const stamped = inventory.otherServers.find(({ stamp }) => unfenced && stamp?.attempt === attempt.id);
  const server = bound ?? stamped;
  if (server && (intact || unfenced)) {
    return again(
      withServer(situation, adopt(record, server), server),
      `Adopt server ${server.id}, which the boot did make.`,
    );
  }
  if (inventory.vanishedServerId) {
    const lost = confirmBoot(record, inventory.vanishedServerId);
    return again(lost, `The boot made server ${inventory.vanishedServerId}, which was deleted since.`);
  }

  const unseen = { ...record, unseenBoot: true } as const;
  const why =
    record.lastAttemptError?.cause ?? reason('BootUnconfirmed', 'A boot got no answer, and no server showed up.');
  if (!intact) return startOver(unseen, why);

  const left = (attempt.bootAt ?? 0) + policy.bootGraceMs - now;
  // Once Nova has answered, any server that it made is already there to see.
  if (unfenced && left > 0 && !attempt.rejected) {
    const message = 'It is not known whether Nova took the boot. Watching for the server before trying again.';
    return wait(record, reason('BootUnconfirmed', message), Math.min(left, 15 * SECOND));
  }
  if (inventory.strangerIds.some((id) => id === firstPort.deviceId))
    return wait(record, takenByStranger(firstPort), 60 * SECOND);
  // Neutron keeps a trunk's parent, so the trunk goes first. It is refused if a server has bound the port.
  const target = trunk ?? firstPort;
  return act(
    fence(unseen, target),
    `No server showed up: delete ${describe([target])}, so that a late one can never join.`,
    { kind: 'fence', target },
  );
}
