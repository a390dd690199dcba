import { reason } from '../errors/reason.ts';
import { widened, withMade } from '../lifecycle/created-names.ts';
import { again, type Decision, retry } from '../lifecycle/decision.ts';
import { bootForbidden } from '../lifecycle/machine.ts';
import { carriesMark } from '../lifecycle/marks.ts';
import type { Attempt, MachineRecord } from '../lifecycle/record.ts';
import { withServer } from '../lifecycle/server-facts.ts';
import type { Situation } from '../lifecycle/situation.ts';
import { isAbandoned, mayHaveBooted } from '../lifecycle/state.ts';
import {
  abandon,
  adopt,
  type AttemptParts,
  beginAttempt,
  confirmBoot,
  portPointers,
  startBoot,
} from '../lifecycle/transitions.ts';
import type { Port, Server } from '../openstack/resources.ts';
import { type Inventory, serversIn } from './inventory.ts';

/** Rebuilds a lost or outdated record from the cloud. It changes nothing there. */
export function decideAdoption(situation: Situation, inventory: Inventory): Decision {
  const decision = rebuild(situation, inventory);
  if (!decision.record.condemned || decision.record.search) return decision;
  return { ...decision, record: abandon({ ...decision.record, condemned: undefined }) };
}

function rebuild(situation: Situation, inventory: Inventory): Decision {
  const { machine, now, policy } = situation;
  const { pointer, otherServers, ports, trunks, volumes } = inventory;
  // A lost record may have known of a create that is still on its way. Beside another controller's server, it cannot.
  const forgotten =
    situation.record.inherited && !serversIn(inventory).some(({ stamp }) => !stamp) && !situation.record.createdNames;
  const record: MachineRecord = {
    ...situation.record,
    search: undefined,
    openUntil: situation.record.openUntil ?? now + (forgotten ? policy.bootGraceMs : 0),
    createdNames: widened(widened(situation.record.createdNames, machine.createdNames()), {
      ports: ports.map(({ name }) => name),
      volumes: volumes.map(({ name }) => name),
      trunks: trunks.length > 0,
    }),
  };
  const begun = beginAttempt({ ...situation, record });
  const abandoned = isAbandoned(record);
  const found = { ...situation, record: begun };

  if (pointer?.kind === 'found' && (!abandoned || machine.providerId))
    return adoptServer(found, inventory, pointer.server);
  if (pointer && machine.providerId)
    return again(confirmBoot(begun, pointer.id), `Server ${pointer.id} cannot be adopted.`);

  const candidates = otherServers.filter(({ stamp }) => !abandoned || stamp?.attempt !== begun.attempt.id);
  const attached = candidates.filter((server) => ports.some(({ deviceId }) => deviceId === server.id));
  const [chosen, ...others] = attached.length > 0 ? attached : candidates;
  if (chosen && others.length === 0) return adoptServer(found, inventory, chosen);
  if (chosen && !(machine.deleting && candidates.every((server) => carriesMark(server, record.owner)))) {
    const ids = [chosen, ...others].map(({ id }) => id).join(', ');
    return retry(situation.record, reason('DuplicateServers', `Servers ${ids} could each be this Machine's.`));
  }
  if (pointer) return again(record, `Server ${pointer.id} was not found.`);
  if (ports.length === 0) {
    const rest = volumes.length > 0 ? abandon(begun) : { ...record, attempt: undefined };
    return again(rest, 'The cloud holds no server or port of this Machine.');
  }
  // Nothing says whether a boot was sent on these ports, so they are settled as if one was.
  const id = ports[0]?.stamp?.attempt ?? begun.attempt.id;
  return again(startBoot(found, { id, ports: inSpecOrder(record, ports) }), 'Ports exist, but no server so far.');
}

function adoptServer(
  situation: Situation & { record: { attempt: Attempt } },
  { ports, volumes, trunks, floatingIps }: Inventory,
  server: Server,
): Decision {
  const { machine, record } = situation;
  const id = server.stamp?.attempt ?? record.attempt.id;
  const bound = ports.filter((port) => port.deviceId === server.id || (server.stamp && port.stamp?.attempt === id));
  const attached = volumes.filter((volume) => volume.serverIds.includes(server.id) || volume.stamp?.attempt === id);
  const parts: AttemptParts =
    record.attempt.id === id && mayHaveBooted(record)
      ? record.attempt
      : { ports: inSpecOrder(record, bound), portsLost: undefined, volumeIds: attached.map((volume) => volume.id) };
  const portless = parts.ports.length === 0 && !parts.portsLost;
  // Once it is gone, a search would find nothing and start afresh. Published now, it would count as lost.
  if (server.going && server.stamp && portless && !bootForbidden(machine, record))
    return again(abandon(adopt(record, server, parts)), `Server ${server.id} is on its way out.`);
  const portsLost = portless && carriesMark(server, record.owner) ? true : parts.portsLost;
  return again(
    withServer(
      situation,
      withMade(adopt(record, server, { ...parts, portsLost }), [...trunks, ...floatingIps]),
      server,
    ),
    `Adopt server ${server.id}.`,
  );
}

function inSpecOrder({ createdNames }: MachineRecord, ports: Port[]): Attempt['ports'] {
  const names = createdNames?.ports ?? [];
  return portPointers(ports.toSorted((a, b) => names.indexOf(a.name) - names.indexOf(b.name)));
}
