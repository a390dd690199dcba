import { noneIfTransient } from '../../shared/errors/errors.ts';
import { currentRecord, type Machine } from '../../shared/lifecycle/machine.ts';
import { managedGroupName } from '../../shared/lifecycle/managed-group.ts';
import { eachMachine } from '../../shared/machines/list.ts';
import type { Group } from '../../shared/openstack/compute.ts';
import type { Context } from '../../shared/reconcile/context.ts';
import { unique } from '../../shared/text/json.ts';

export interface RemoveGroups {
  kind: 'removeGroups';
  groups: Group[];
}

/** The Machine's managed server groups that have no member left, and that no other Machine is about to join. */
export async function abandonedGroups(context: Context): Promise<Group[]> {
  const { runtime, api, situation } = context;
  const { machine, record } = situation;
  const names = record.cleared ? [] : groupsOf(machine);
  if (names.length === 0) return [];
  const list = async (): Promise<Group[]> => (await context.cloud()).compute.serverGroups();
  // Others may have left the group standing for its sake. But one that made nothing must go even without credentials.
  const groups = (await (record.createdNames ? list() : list().catch(noneIfTransient))) ?? [];
  const empty = groups.filter(({ name, members }) => names.includes(name) && members?.length === 0);
  if (empty.length === 0) return [];
  const wanted = new Set<string | undefined>();
  await eachMachine(runtime, api, { namespace: machine.ref.namespace }, ({ machine: other }) => {
    if (!other.deleting) wanted.add(managedGroupName(other));
  });
  return empty.filter(({ name }) => !wanted.has(name));
}

export function groupsOf(machine: Machine): string[] {
  return unique([...(currentRecord(machine)?.createdNames?.groups ?? []), ...[managedGroupName(machine) ?? []].flat()]);
}
