import { isObjectName } from '../../kubernetes/objects.ts';
import { refText } from '../../lifecycle/dead-letter.ts';
import { currentRecord, type Machine } from '../../lifecycle/machine.ts';
import { timestamp } from '../../platform/clock.ts';
import { UserError } from '../../platform/user-error.ts';
import { MachineStore } from '../../reconcile/machine-store.ts';
import { QueuesInPod } from '../../reconcile/queue-address.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { unique } from '../../text/json.ts';
import { quoted } from '../../text/plain.ts';
import { type Member, names, noSuchMachine, readFleet, refuseAmbiguous, scopeText } from '../fleet.ts';
import { historyTrouble, machineQuery, serverNameIn } from '../history.ts';
import { findLives, type Life, uidsOf } from './lives.ts';

const MOST_CHOICES = 10;
const LIKE_AN_ID = /^[0-9a-f]{8}[0-9a-f-]*$/;
const ID_HINT = ` Give a server's id in full, or a letter's or problem's to "machineq dlq show".`;

export type Located = { member: Member; note?: string } | { life: Life };

/** By its name or its server's. A living Machine comes first, and then one that only the history knows. */
export async function locate(runtime: Runtime, typed: string): Promise<Located> {
  const direct = await openDirectly(runtime, typed);
  if (direct) return { member: direct };

  const fleet = await readFleet(runtime);
  const server = serverNameIn(typed);
  const named = fleet.filter(({ machine }) => names(typed, refText(machine.ref)));
  const living = named.length > 0 || !server ? named : fleet.filter(({ machine }) => hasServer(machine, server));
  refuseAmbiguous(
    typed,
    living.map(({ machine }) => refText(machine.ref)),
  );
  if (living[0]) return { member: living[0] };

  const missing = server
    ? `No Machine in ${scopeText(runtime)} has a server with the id or address ${quoted(server)}.`
    : noSuchMachine(runtime, fleet, typed) + (LIKE_AN_ID.test(typed) ? ID_HINT : '');
  const find = (query: Parameters<typeof findLives>[1]): Promise<Life[]> =>
    findLives(runtime, query).catch((error: unknown) => {
      const message = `${missing} Deleted Machines were not searched. ${historyTrouble(error)}`;
      // That one brings the line that searches them.
      throw error instanceof QueuesInPod ? Object.assign(error, { message }) : new UserError(message);
    });
  const [had, ...hadToo] = server ? await find({ server }) : [];
  if (!had) {
    const lives = await find(machineQuery(typed));
    refuseAmbiguous(typed, unique(lives.map(refText)));
    if (lives[0]) return { life: lives[0] };
    throw new UserError(missing);
  }
  // A Machine that was moved has a second UID, and the same server.
  const choices = unique([had, ...hadToo].map((life) => `${refText(life)} with server ${life.serverId}`));
  if (choices.length > 1) {
    const more = choices.length > MOST_CHOICES ? `, or ${choices.length - MOST_CHOICES} more` : '';
    throw new UserError(
      `${quoted(typed)} could be ${choices.slice(0, MOST_CHOICES).join(' or ')}${more}, the latest first. Give the server's id.`,
    );
  }
  const member = fleet.find(({ machine }) => uidsOf(machine).includes(had.uid));
  if (!member) return { life: had };
  return {
    member,
    note: `${server} is no longer its own. The history last has it at ${timestamp(had.entries[0].at)}.`,
  };
}

/** Spares the list of the fleet where the name is enough. */
async function openDirectly(runtime: Runtime, typed: string): Promise<Member | undefined> {
  const { namespace, apis } = runtime;
  const name = typed.slice(typed.indexOf('/') + 1);
  if (namespace === undefined || apis.length > 1 || !isObjectName(name) || !names(typed, `${namespace}/${name}`))
    return undefined;
  const store = apis[0] && (await MachineStore.open(runtime, apis[0], { namespace, name }));
  return store && { api: store.api, view: store.view, machine: store.machine };
}

function hasServer(machine: Machine, server: string): boolean {
  const record = currentRecord(machine);
  const addresses = record?.server?.addresses.map(({ ip }) => ip) ?? [];
  return [machine.providerServerId, record?.attempt?.serverId, ...addresses].some(
    (name) => name !== undefined && (serverNameIn(name) ?? name) === server,
  );
}
