import { reason } from '../errors/reason.ts';
import { again, type Decision, retry, type Situation } from '../lifecycle/decision.ts';
import { bootForbidden } from '../lifecycle/machine.ts';
import { carriesMark } from '../lifecycle/marks.ts';
import { type Attempt, type MachineRecord, withAttempt } from '../lifecycle/record.ts';
import { newAttempt, portPointers, widened, withServer } from '../lifecycle/transitions.ts';
import type { Port, Server } from '../openstack/resources.ts';
import { type Inventory, serversIn } from './inventory.ts';

/** Rebuilds a lost or outdated record from the cloud. It changes nothing there. */
export function decideSearch(situation: Situation, inventory: Inventory): Decision {
  const decision = rebuild(situation, inventory);
  if (!decision.record.condemned || decision.record.search) return decision;
  return { ...decision, record: withAttempt({ ...decision.record, condemned: undefined }, { stage: 'clearing' }) };
}

function rebuild(situation: Situation, inventory: Inventory): Decision {
  const { machine, now, policy } = situation;
  const { pointer, otherServers, ports, trunks, volumes } = inventory;
  // A lost record may have known of a create that is still on its way. Beside another controller's server, it cannot.
  const forgotten =
    situation.record.inherited && !serversIn(inventory).some(({ stamp }) => !stamp) && !situation.record.footprint;
  const record: MachineRecord = {
    ...situation.record,
    search: undefined,
    openUntil: situation.record.openUntil ?? now + (forgotten ? policy.bootGraceMs : 0),
    footprint: widened(widened(situation.record.footprint, machine.footprint()), {
      ports: ports.map(({ name }) => name),
      volumes: volumes.map(({ name }) => name),
      trunks: trunks.length > 0,
    }),
  };
  const known = record.attempt ?? newAttempt(situation);
  const inSpecOrder = (some: Port[]): Attempt['ports'] => {
    const names = record.footprint?.ports ?? [];
    return portPointers(some.toSorted((a, b) => names.indexOf(a.name) - names.indexOf(b.name)));
  };
  const adopt = (server: Server): Decision => {
    const id = server.stamp?.attempt ?? known.id;
    const bound = ports.filter((port) => port.deviceId === server.id || (server.stamp && port.stamp?.attempt === id));
    const attached = volumes.filter((volume) => volume.serverIds.includes(server.id) || volume.stamp?.attempt === id);
    const remembered = record.attempt?.id === id && record.attempt.stage !== 'preparing';
    const parts = remembered ? {} : { ports: inSpecOrder(bound), volumeIds: attached.map((volume) => volume.id) };
    const attempt: Attempt = { ...known, ...parts, id, stage: 'booted', serverId: server.id };
    // Once it is gone, a search would find nothing and start afresh. Published now, it would count as lost.
    if (server.going && server.stamp && attempt.ports.length === 0 && !bootForbidden(machine, record)) {
      return again({ ...record, attempt: { ...attempt, stage: 'clearing' } }, `Server ${server.id} is on its way out.`);
    }
    // A server that outlived its ports was fenced, and must not be taken for a good one.
    if (carriesMark(server, record.owner) && attempt.ports.length === 0) attempt.ports = [{ id: '', mac: '' }];
    return again(withServer(situation, { ...record, attempt }, server), `Adopt server ${server.id}.`);
  };

  if (pointer?.kind === 'found' && (known.stage !== 'clearing' || machine.providerId)) return adopt(pointer.server);
  if (pointer && machine.providerId) {
    const attempt: Attempt = { ...known, stage: 'booted', serverId: pointer.id };
    return again({ ...record, attempt }, `Server ${pointer.id} cannot be adopted.`);
  }

  const candidates = otherServers.filter(({ stamp }) => known.stage !== 'clearing' || stamp?.attempt !== known.id);
  const attached = candidates.filter((server) => ports.some(({ deviceId }) => deviceId === server.id));
  const [chosen, ...rivals] = attached.length > 0 ? attached : candidates;
  if (chosen && rivals.length === 0) return adopt(chosen);
  if (chosen && !(machine.deleting && candidates.every((server) => carriesMark(server, record.owner)))) {
    const ids = [chosen, ...rivals].map(({ id }) => id).join(', ');
    const message = `Servers ${ids} could each be this Machine's.`;
    return retry(situation.record, reason('DuplicateServers', message));
  }
  if (pointer) return again(record, `Server ${pointer.id} was not found.`);
  if (ports.length === 0) {
    const attempt: Attempt | undefined = volumes.length > 0 ? { ...known, stage: 'clearing' } : undefined;
    return again({ ...record, attempt }, 'The cloud holds no server or port of this Machine.');
  }
  // Nothing says whether a boot was sent on these ports, so they are settled as if one was.
  const id = ports[0]?.stamp?.attempt ?? known.id;
  const attempt: Attempt = { ...known, id, stage: 'booting', bootAt: now, ports: inSpecOrder(ports) };
  return again({ ...record, attempt, openUntil: now + policy.bootGraceMs }, 'Ports exist, but no server so far.');
}
