import { HOUR, SECOND, steady } from '../platform/clock.ts';
import { NoAnswer } from '../platform/transport.ts';
import { plain } from '../text/plain.ts';
import type { Cloud } from './cloud.ts';
import type { Compute } from './compute.ts';
import { isForbidden } from './faults.ts';
import type { Session } from './session.ts';
import type { Wire } from './wire.ts';

const KEEP_SIGHT_MS = 5 * SECOND;
/** A Placement that has never answered, and turns us away for longer than this, is taken to be closed to us. */
const BENEFIT_OF_DOUBT_MS = HOUR;

/** By wire, which all the users of one set of credentials share. */
const placementHistory = new WeakMap<Wire, { firstAskedAt: number; hasAnswered: boolean }>();

/**
 * Nova says "No valid host" whether it is full or broken. This names the part behind its scheduler that a project
 * member can see to be down, if any. It throws only if Nova or Keystone cannot be asked.
 */
export function seenOutage({ session, compute }: Cloud): Promise<string | undefined> {
  const look = async (): Promise<string | undefined> => (await placementOutage(session)) ?? (await novaOutage(compute));
  return session.share('Nova', 'outage', look, KEEP_SIGHT_MS);
}

/** A dead compute host cannot be seen: its zone counts as available until an operator disables the host. */
async function novaOutage(compute: Compute): Promise<string | undefined> {
  if (await compute.hidesServers()) return 'A cell of Nova is down.';
  try {
    // The only sign of a cell in which the project has no servers.
    if ((await compute.zones()).some(({ zoneState }) => zoneState.available)) return undefined;
    return 'Nova has no available zone: its cells are down, or all its hosts are disabled.';
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

async function placementOutage(session: Session): Promise<string | undefined> {
  const url = await session.placementUrl();
  if (!url) return undefined;
  const now = steady(session.clock).now();
  const history = placementHistory.get(session.wire) ?? { firstAskedAt: now, hasAnswered: false };
  placementHistory.set(session.wire, history);

  const answer = await session.wire.knock('Placement', url);
  const silent = answer instanceof NoAnswer;
  if (!silent && answer < 500) {
    history.hasAnswered = true;
    return undefined;
  }
  // Many clouds list Placement and keep it behind a firewall, which shows as a time-out or an unknown name.
  const looksStopped = !silent || answer.message.includes('ECONNREFUSED');
  if (!history.hasAnswered && !(looksStopped && now < history.firstAskedAt + BENEFIT_OF_DOUBT_MS)) return undefined;
  return silent ? `Placement does not answer: ${plain(answer.message, 200)}.` : `Placement answers HTTP ${answer}.`;
}
