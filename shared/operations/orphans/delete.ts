import { TransientError } from '../../errors/errors.ts';
import { EMPTY_INVENTORY } from '../../inventory/inventory.ts';
import { nextInTeardown, removeResource, type TeardownMove } from '../../inventory/teardown.ts';
import type { Resource } from '../../openstack/resources.ts';
import { MINUTE, SECOND } from '../../platform/clock.ts';
import { mapPooled } from '../../platform/concurrency.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { groupedBy } from '../../text/grouped.ts';
import { findInProjects, type Look, type Orphan, type Sweep } from './find.ts';
import type { Project } from './scope.ts';

export const DEFAULT_PATIENCE_MS = 5 * MINUTE;
const ROUND_MS = 3 * SECOND;
const MAX_REFUSALS = 3;
const AT_ONCE = 8;
/** So that no request rests on a reading of the Machines that has grown old. */
const MAX_PER_ROUND = 48;

export interface Swept extends Orphan {
  /** The cloud no longer has it. Otherwise `kept` says why it does. */
  deleted: boolean;
}

export interface DeleteOptions {
  patienceMs?: number;
  onProgress?: (deleted: number, total: number) => void;
}

/** Deletes what the sweep did not keep, and nothing that has turned up since. Each round judges everything afresh. */
export async function deleteOrphans(runtime: Runtime, sweep: Sweep, options: DeleteOptions = {}): Promise<Swept[]> {
  const { patienceMs = DEFAULT_PATIENCE_MS, onProgress } = options;
  const { clock } = runtime;
  const all = sweep.orphans.map((orphan) => ({ ...orphan, deleted: false }));
  const chosen = all.filter(({ kept }) => kept === undefined);
  const isOpen = ({ deleted, kept }: Swept): boolean => !deleted && kept === undefined;
  const open = (): Swept[] => chosen.filter(isOpen);
  const refusals = new Map<Swept, number>();
  const refused = (orphans: readonly Swept[], why: string): void => {
    for (const orphan of orphans) {
      refusals.set(orphan, (refusals.get(orphan) ?? 0) + 1);
      if (refusals.get(orphan) === MAX_REFUSALS) orphan.kept = why;
    }
  };

  const deadline = clock.now() + patienceMs;
  while (open().length > 0) {
    const late = clock.now() >= deadline;
    for (const share of sharesOf(open())) {
      const looks = await lookAt(runtime, sweep, share);
      for (const [project, here] of share) {
        try {
          const look = looks instanceof TransientError ? looks : looks.get(project)!;
          if (look instanceof TransientError) throw look;
          refresh(here, look);
          if (!late) await deleteNext(project, here.filter(isOpen), look.orphans, refused);
        } catch (error) {
          if (!(error instanceof TransientError)) throw error;
          refused(here.filter(isOpen), error.message);
        }
      }
    }
    onProgress?.(chosen.filter(({ deleted }) => deleted).length, chosen.length);
    if (late) for (const orphan of open()) orphan.kept = 'The cloud has not deleted it yet. Run this again later.';
    if (open().length > 0) await clock.sleep(ROUND_MS);
  }
  return all;
}

/** Projects with little to delete share one reading of the Machines. */
function sharesOf(open: readonly Swept[]): Map<Project, Swept[]>[] {
  const shares: Map<Project, Swept[]>[] = [];
  let size = Infinity;
  for (const [project, here] of groupedBy(open, (orphan) => orphan.project)) {
    if ((size += here.length) > MAX_PER_ROUND) {
      shares.push(new Map());
      size = here.length;
    }
    shares.at(-1)?.set(project, here);
  }
  return shares;
}

async function lookAt(
  runtime: Runtime,
  sweep: Sweep,
  share: ReadonlyMap<Project, Swept[]>,
): Promise<Map<Project, Look | TransientError> | TransientError> {
  const serversOf = (open: Swept[]): string[] =>
    open.flatMap(({ resource }) => (resource.kind === 'server' ? resource.id : []));
  try {
    return await findInProjects(
      runtime,
      sweep,
      new Map([...share].map(([project, open]) => [project, serversOf(open)])),
    );
  } catch (error) {
    if (error instanceof TransientError) return error;
    throw error;
  }
}

/** Brings the open orphans up to date. */
function refresh(open: readonly Swept[], { orphans, present }: Look): void {
  const fresh = new Map(orphans.map((orphan) => [orphan.resource.id, orphan]));
  for (const orphan of open) {
    const { id } = orphan.resource;
    if (present.has(id)) Object.assign(orphan, fresh.get(id) ?? { kept: 'A Machine has claimed it since.' });
    else orphan.deleted = true;
  }
}

async function deleteNext(
  { cloud }: Project,
  open: readonly Swept[],
  remaining: readonly Orphan[],
  refused: (orphans: readonly Swept[], why: string) => void,
): Promise<void> {
  const byId = new Map(open.map((orphan) => [orphan.resource.id, orphan]));
  const strangers = remaining.filter(({ resource }) => resource.kind === 'server' && !byId.has(resource.id));
  const strangersOf = groupedBy(strangers, ({ mark }) => mark);
  const due = [...groupedBy(open, ({ mark }) => mark)].flatMap(([mark, own]) => {
    const staying = strangersOf.get(mark)?.[0];
    if (staying) {
      for (const orphan of own) orphan.kept = `Server ${staying.resource.id} has to go first.`;
      return [];
    }
    const next = nextStep(own.map(({ resource }) => resource));
    if (next?.kind === 'blocked') refused(own, next.why.message);
    return next?.kind === 'remove' ? next.resources : [];
  });

  const remove = async (resource: Resource): Promise<void> => {
    try {
      await removeResource(cloud, resource);
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      refused([byId.get(resource.id)!], error.message);
    }
  };
  // A server that Nova is deleting already is asked for again, but must not hold up the others.
  const isGoing = (resource: Resource): number => Number(resource.kind === 'server' && resource.going);
  const batch = due.toSorted((a, b) => isGoing(a) - isGoing(b)).slice(0, MAX_PER_ROUND);
  await mapPooled(batch, AT_ONCE, remove);
}

function nextStep(resources: readonly Resource[]): TeardownMove | undefined {
  return nextInTeardown({
    ...EMPTY_INVENTORY,
    otherServers: resources.filter((one) => one.kind === 'server'),
    floatingIps: resources.filter((one) => one.kind === 'floating-ip'),
    trunks: resources.filter((one) => one.kind === 'trunk'),
    ports: resources.filter((one) => one.kind === 'port'),
    volumes: resources.filter((one) => one.kind === 'volume'),
  });
}
