import { TransientError } from '../../shared/errors/errors.ts';
import type { Inventory } from '../../shared/inventory/inventory.ts';
import type { Decision } from '../../shared/lifecycle/decision.ts';
import { isUnmarked, searchTag } from '../../shared/lifecycle/marks.ts';
import type { Acting } from '../../shared/reconcile/step.ts';

export interface Mark {
  kind: 'mark';
  serverId: string;
}

/** Tags a server that was adopted from CAPO, so that no other Machine can adopt it too, and a new name cannot lose it. */
export function decideMark(
  { pointer }: Inventory,
  { record, outcome, action }: Decision<unknown>,
): Decision<Mark> | undefined {
  const server = pointer?.kind === 'found' && pointer.id === record.adopted ? pointer.server : undefined;
  if (!server || !isUnmarked(server) || !/^(ACTIVE|SHUTOFF)$/.test(server.status) || action || outcome.kind !== 'done')
    return undefined;
  return {
    summary: `Tag server ${server.id} as this Machine's.`,
    record,
    action: { kind: 'mark', serverId: server.id },
    outcome,
  };
}

export async function mark({ cloud, record, runtime }: Acting, { serverId }: Mark): Promise<void> {
  try {
    await (await cloud()).compute.addTag(serverId, searchTag(record.owner));
  } catch (error) {
    const isRefusal = error instanceof TransientError && ['CloudRejected', 'CloudForbidden'].includes(error.code);
    if (!isRefusal) throw error;
    // As with 50 tags already. The record still knows the server.
    runtime.log.warn({ code: error.code }, error.message);
  }
}
