import type { Resource } from '../../openstack/resources.ts';
import { SECOND } from '../../platform/clock.ts';
import type { Swept } from './delete.ts';
import type { Sweep } from './find.ts';

export interface OrphanLine {
  kind: Resource['kind'];
  id: string;
  /** A floating IP's address. */
  name: string;
  status?: string;
  cloud: string;
  cluster: string;
  mark: string;
  ageSeconds?: number;
  state: 'deletable' | 'kept' | 'deleted';
  why?: string;
}

export interface OrphanReport {
  clusters: string[];
  clouds: string[];
  orphans: OrphanLine[];
  /** What to know before deleting. */
  cautions: string[];
  troubles: Sweep['troubles'];
  warnings: string[];
}

export function orphanReport(sweep: Sweep, swept?: readonly Swept[]): OrphanReport {
  const orphans = (swept ?? sweep.orphans).map((orphan, at): OrphanLine => {
    const { project, cluster, mark, resource, ageMs, kept } = orphan;
    return {
      kind: resource.kind,
      id: resource.id,
      name: resource.kind === 'floating-ip' ? resource.address : resource.name,
      status: 'status' in resource ? resource.status : undefined,
      cloud: project.label,
      cluster,
      mark,
      ageSeconds: ageMs === undefined ? undefined : Math.floor(ageMs / SECOND),
      state: swept?.[at]?.deleted ? 'deleted' : kept === undefined ? 'deletable' : 'kept',
      why: kept,
    };
  });
  return {
    clusters: [...sweep.clusters.keys()],
    clouds: sweep.projects.map(({ label }) => label),
    orphans,
    cautions: cautionsOf(sweep),
    troubles: sweep.troubles,
    warnings: [],
  };
}

function cautionsOf({ orphans, released, unreadKinds }: Sweep): string[] {
  if (!orphans.some(({ resource, kept }) => resource.kind === 'server' && kept === undefined)) return [];
  return [
    'Servers that were kept on purpose, by "machineq release --uninstall" or by removing a finalizer, look just like ' +
      'orphans once their Machines are deleted. So do those of a second cluster with the same namespace and cluster label.',
    ...released.map(
      (namespace) => `Namespace ${namespace} was released, so its servers probably were kept on purpose.`,
    ),
    ...[...unreadKinds].map(
      (kind) => `You may not list ${kind}s. If there are any, their servers may be in this list.`,
    ),
  ];
}
