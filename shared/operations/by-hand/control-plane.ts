import { shownPhase } from '../../lifecycle/conditions.ts';
import { currentRecord } from '../../lifecycle/machine.ts';
import { findNodes } from '../../machines/nodes.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { Member } from '../fleet.ts';
import { isGoing } from './targets.ts';

/** As far as its Machine shows. */
export function isServing(member: Member): boolean {
  const { machine } = member;
  return shownPhase(machine) === 'Running' && !isGoing(member) && !currentRecord(machine)?.server?.unhealthy;
}

export function inOneControlPlane({ machine: a }: Member, { machine: b }: Member): boolean {
  return Boolean(a.controlPlane && b.controlPlane) && a.ref.namespace === b.ref.namespace && a.cluster === b.cluster;
}

/** Whether it serves, how many others of its control plane do, and the names of those that do not. */
export async function standingIn(
  { kube }: Runtime,
  fleet: readonly Member[],
  member: Member,
): Promise<{ serves: boolean; othersUp: number; othersDown: string[] }> {
  const serves = async (one: Member): Promise<boolean> => {
    const { machine } = one;
    const ids = [machine.providerServerId ?? []].flat();
    return isServing(one) && (await findNodes(kube, machine, ids)).some(({ ready }) => ready);
  };
  const others = fleet.filter((one) => inOneControlPlane(one, member) && one.machine.uid !== member.machine.uid);
  const up = await Promise.all(others.map(serves));
  const othersDown = others.filter((_, index) => !up[index]).map(({ machine }) => machine.ref.name);
  return { serves: await serves(member), othersUp: others.length - othersDown.length, othersDown };
}
