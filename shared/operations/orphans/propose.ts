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
      if (own.length > 0) for (const namespace of namespaces) did({ namespace, message: outcomeText(own) });
    }
    return done;
  });
  return report.orphans.some(({ state }) => state === 'deletable') ? { report, carryOut } : { report };
}

/** Servers come first, since a long list is cut. */
function outcomeText(tried: readonly OrphanLine[]): string {
  const deleted = tried.filter(({ state }) => state === 'deleted');
  const list = deleted
    .toSorted((a, b) => Number(b.kind === 'server') - Number(a.kind === 'server'))
    .map(({ kind, name, id }) => `${kind} ${name} (${id})`);
  return plain(`Deleted ${deleted.length} of ${counted(tried.length, 'orphan')}: ${list.join(', ') || 'none'}.`, 2000);
}
