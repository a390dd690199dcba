import { shownPhase } from '../../lifecycle/conditions.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { Member } from '../fleet.ts';
import { inOneControlPlane, isServing, standingIn } from './control-plane.ts';
import { isGoing } from './targets.ts';

const AT_ONCE = 3;

/** What one replacement has done so far. */
export interface Progression {
  /** The UIDs of all the Machines that there were when it began. */
  known: ReadonlySet<string>;
  chosen: ReadonlySet<string>;
  deleted: Member[];
  atOnce?: number;
}

export interface Hindrance {
  outcome: 'later' | 'refused';
  why: string;
}

/** Why the Machine may not be deleted now, if it may not. */
export async function hindranceTo(
  runtime: Runtime,
  fleet: readonly Member[],
  member: Member,
  { known, chosen, deleted, atOnce }: Progression,
): Promise<Hindrance | undefined> {
  const { ref, set, controlPlane } = member.machine;
  const isSibling = (other: Member): boolean =>
    controlPlane
      ? inOneControlPlane(other, member)
      : other.machine.set === set && other.machine.ref.namespace === ref.namespace;
  const siblings = fleet.filter(isSibling);
  const ours = new Set(deleted.filter(isSibling).map(({ machine }) => machine.uid));
  const fresh = siblings.filter(({ machine }) => !known.has(machine.uid));
  const failed = fresh.find(({ machine }) => shownPhase(machine) === 'Failed');
  if (failed)
    return { outcome: 'refused', why: `The new Machine ${failed.machine.ref.name} has failed, so no more are taken.` };

  const leaving = siblings.filter((one) => isGoing(one) || ours.has(one.machine.uid));
  const unreplaced = Math.max(
    ours.size - fresh.filter(isServing).length,
    leaving.filter(({ machine }) => ours.has(machine.uid)).length,
  );
  if (controlPlane) {
    if (unreplaced + leaving.length > 0) return { outcome: 'later', why: 'Control-plane Machines go one at a time.' };
    return quorumHindrance(await standingIn(runtime, fleet, member));
  }
  // Others' deletions and boots count too, so that running this again after Ctrl-C takes no more at once.
  const coming = siblings.filter(
    ({ machine }) => !chosen.has(machine.uid) && /^(New|Provision)/.test(shownPhase(machine)),
  );
  const size = siblings.length - leaving.length + Math.max(0, unreplaced - coming.length);
  const [busy, most] = isServing(member)
    ? [
        Math.max(unreplaced, leaving.length, coming.length),
        atOnce ?? Math.max(1, Math.min(AT_ONCE, Math.floor(size / 2))),
      ]
    : [unreplaced, atOnce ?? AT_ONCE];
  return busy < most
    ? undefined
    : { outcome: 'later', why: `Its set gives up ${most} at a time, and each waits for a new one to be Running.` };
}

function quorumHindrance({
  serves,
  othersUp,
  othersDown,
}: Awaited<ReturnType<typeof standingIn>>): Hindrance | undefined {
  if (serves && othersDown.length > 0)
    return { outcome: 'later', why: `The control plane needs it while ${othersDown.join(', ')} is down.` };
  if (othersUp >= (serves ? 2 : 1)) return undefined;
  return { outcome: 'refused', why: 'Too few other control-plane Machines work: the cluster could lose etcd.' };
}
