import { CORE_GROUP, MACHINEQ_MACHINES, OPENSTACK_MACHINES } from '../../machines/cluster-api/kinds.ts';
import { quoted } from '../../text/plain.ts';
import { fallbackFaults, fallbackPath, fallbacksAt, mentionsFallbacks } from './fallbacks.ts';
import type { Manifest } from './manifests.ts';
import { type Fault, mapAt, type Path, textAt, warning } from './problems.ts';
import { metadataFaults } from './surroundings.ts';

/** Where each of Cluster API's own kinds describes a Machine. */
const BODIES = new Map<string, Path>([
  [`${CORE_GROUP}/Machine`, []],
  [`${CORE_GROUP}/MachineSet`, ['spec', 'template']],
  [`${CORE_GROUP}/MachineDeployment`, ['spec', 'template']],
  [`controlplane.${CORE_GROUP}/KubeadmControlPlane`, ['spec', 'machineTemplate']],
]);
const OUR_KINDS = [MACHINEQ_MACHINES, OPENSTACK_MACHINES].flatMap(({ kind }) => [kind, `${kind}Template`]);

/** One of Cluster API's own objects. It describes no server, but gives annotations and a failure domain to one that does. */
export interface Owner {
  manifest: Manifest;
  /** The metadata that its Machines get. */
  metadata: Path;
  failureDomain?: string;
  /** Whether its `infrastructureRef` names that object. */
  refersTo(other: Manifest): boolean;
}

export function ownerOf(manifest: Manifest): Owner | undefined {
  const { value } = manifest;
  const body = BODIES.get(`${textAt(value, ['apiVersion'])?.split('/')[0]}/${textAt(value, ['kind'])}`);
  if (!body) return undefined;
  // A v1beta1 KubeadmControlPlane has no `spec` around its reference.
  const ref = {
    ...mapAt(value, [...body, 'infrastructureRef']),
    ...mapAt(value, [...body, 'spec', 'infrastructureRef']),
  };
  if (!OUR_KINDS.includes(textAt(ref, ['kind']) ?? '')) return undefined;
  const namespace = textAt(value, ['metadata', 'namespace']);
  return {
    manifest,
    metadata: [...body, 'metadata'],
    failureDomain: textAt(value, [...body, 'spec', 'failureDomain']),
    refersTo: ({ value: other }) =>
      other.kind === ref.kind &&
      textAt(other, ['metadata', 'name']) === ref.name &&
      (namespace === undefined || (textAt(other, ['metadata', 'namespace']) ?? namespace) === namespace),
  };
}

/** Undefined if it says nothing of fallbacks, which is all that is checked in it. */
export function ownerFaults(owner: Owner): Fault[] | undefined {
  const {
    manifest: { value },
    metadata,
  } = owner;
  if (
    !mentionsFallbacks(value, [
      ['metadata', 'annotations'],
      [...metadata, 'annotations'],
      [...metadata, 'labels'],
    ])
  )
    return undefined;
  return [
    ...metadataFaults(value, metadata),
    ...fallbackFaults(value, metadata),
    ...idleZoneFaults(value, metadata, owner.failureDomain),
  ];
}

export function idleZoneFaults(object: unknown, metadata: Path, failureDomain: string | undefined): Fault[] {
  if (failureDomain === undefined || fallbacksAt(object, metadata).zones.length === 0) return [];
  return [
    warning(
      fallbackPath(metadata, 'zones'),
      `has no effect on a Machine with the failure domain ${quoted(failureDomain)}, which is never overridden.`,
    ),
  ];
}
