import type { Runtime } from '../../reconcile/runtime.ts';
import { counted } from '../../text/counted.ts';
import { plain } from '../../text/plain.ts';
import { audited } from '../audit.ts';
import type { Proposal } from '../fleet.ts';
import { type DeleteOptions, deleteOrphans } from './delete.ts';
import type { Sweep } from './find.ts';
import { type OrphanLine, type OrphanReport, orphanReport } from './report.ts';

export function proposeDeletion(runtime: Runtime, sweep: Sweep, options?: DeleteOptions): Proposal<OrphanReport> {
  const report = orphanReport(sweep);
  const carryOut = audited(runtime, 'delete-orphans', async (did) => {
    const done = orphanReport(sweep, await deleteOrphans(runtime, sweep, options));
    const tried = done.orphans.filter((_, at) => report.orphans[at]?.state === 'deletable');
    for (const [cluster, namespaces] of sweep.clusters) {
      const own = tried.filter((orphan) => orphan.cluster === cluster);
      const servers = own.filter(({ kind, state }) => kind === 'server' && state === 'deleted');
      for (const namespace of own.length > 0 ? namespaces : []) {
        did({ namespace, message: outcomeText(own) });
        // So that its id finds who deleted a server.
        for (const { id, name } of servers)
          did({ namespace, serverId: id, message: plain(`Deleted server ${name} (${id}).`) });
      }
    }
    return done;
  });
  return report.orphans.some(({ state }) => state === 'deletable') ? { report, carryOut } : { report };
}

function outcomeText(tried: readonly OrphanLine[]): string {
  const deleted = tried.filter(({ state }) => state === 'deleted');
  const list = deleted.map(({ kind, name, id }) => `${kind} ${name} (${id})`);
  return plain(`Deleted ${deleted.length} of ${counted(tried.length, 'orphan')}: ${list.join(', ') || 'none'}.`, 2000);
}
