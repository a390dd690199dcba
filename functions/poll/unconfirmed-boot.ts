import { reason } from '../../shared/errors/reason.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import { again, type Decision, type Situation, wait } from '../../shared/lifecycle/decision.ts';
import { type Attempt, withAttempt } from '../../shared/lifecycle/record.ts';
import { abandon, withServer } from '../../shared/lifecycle/transitions.ts';
import { describe } from '../../shared/openstack/resources.ts';
import { SECOND } from '../../shared/platform/clock.ts';

/**
 * Settles a boot that got no clear answer. Nova has no idempotency key, and a second boot on the same port would
 * break the first. So: adopt the server if it shows up, and otherwise delete its port so that it can never work.
 */
export function decideOpenBoot(situation: Situation, attempt: Attempt, inventory: Inventory): Decision {
  const { record, now, policy } = situation;
  const ports = attempt.ports.flatMap(({ id }) => inventory.ports.find((port) => port.id === id) ?? []);
  const [firstPort] = ports;
  const trunk = inventory.trunks.find(({ portId }) => portId === firstPort?.id);
  const intact =
    firstPort !== undefined && ports.length === attempt.ports.length && (trunk !== undefined || !attempt.trunkFenced);

  const bound = inventory.otherServers.find(({ id }) => ports.some(({ deviceId }) => deviceId === id));
  // Once a fence may be on its way, only a binding protects the server from it.
  const stamped = inventory.otherServers.find(
    ({ stamp }) => attempt.stage === 'booting' && stamp?.attempt === attempt.id,
  );
  const server = bound ?? stamped;
  if (server && (intact || attempt.stage === 'booting')) {
    const adopted = withAttempt(record, {
      id: server.stamp?.attempt ?? attempt.id,
      stage: 'booted',
      serverId: server.id,
    });
    return again(withServer(situation, adopted, server), `Adopt server ${server.id}, which the boot did make.`);
  }
  if (inventory.vanishedServerId) {
    const lost = withAttempt(record, { stage: 'booted', serverId: inventory.vanishedServerId });
    return again(lost, `The boot made server ${inventory.vanishedServerId}, which was deleted since.`);
  }

  const unseen = { ...record, unseenBoot: true } as const;
  const why = record.setback?.cause ?? reason('BootUnconfirmed', 'A boot got no answer, and no server showed up.');
  if (!intact) return abandon(unseen, why);

  const left = (attempt.bootAt ?? 0) + policy.bootGraceMs - now;
  if (attempt.stage === 'booting' && left > 0) {
    const message = 'It is not known whether Nova took the boot. Watching for the server before trying again.';
    return wait(record, reason('BootUnconfirmed', message), Math.min(left, 15 * SECOND));
  }
  if (inventory.strangerIds.includes(firstPort.deviceId)) {
    const message = `Port ${firstPort.id} is in use by server ${firstPort.deviceId}, which is not this Machine's.`;
    return wait(record, reason('ResourceInUse', message), 60 * SECOND);
  }
  // Neutron keeps a trunk's parent, so the trunk goes first. It is refused if a server has bound the port.
  const target = trunk ?? firstPort;
  return again(
    withAttempt(unseen, { stage: 'fencing', trunkFenced: trunk && true }),
    `No server showed up: delete ${describe([target])}, so that a late one can never join.`,
    { kind: 'fence', target },
  );
}
