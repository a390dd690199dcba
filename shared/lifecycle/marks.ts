import type { Port, Resource, Server, Trunk } from '../openstack/resources.ts';
import type { ServerSpec } from '../openstack/server-spec.ts';
import { formatStamp, MARK_PREFIX } from '../openstack/stamp.ts';
import { digest, unique } from '../text/json.ts';
import type { Owner } from './record.ts';
const STOCK_TAG = 'cluster-api-provider-openstack';
export const MAX_TAG_LENGTH = 60;
const MAX_DESCRIPTION_LENGTH = 255;

/** Derived, never stored: a record copied to another name cannot claim the original's resources. */
export function markOf({ namespace, name, uid }: Owner): string {
  return digest([namespace, name, uid], 24);
}

export function clusterMarkOf(cluster: string): string {
  return digest(cluster, 12);
}

/** The same for every attempt, so that one query finds them all. */
export function searchTag(owner: Owner): string {
  return `${MARK_PREFIX}:${markOf(owner)}`;
}

export function stampText(owner: Owner, attempt: string): string {
  return formatStamp({ cluster: clusterMarkOf(owner.cluster), mark: markOf(owner), attempt });
}

export function looksLikeMark(tag: string): boolean {
  return /^machineq\d+:/i.test(tag);
}

/** Neutron drops tags from a create request, so only the description marks a resource from its first moment. */
export function stampedDescription(owner: Owner, attempt: string, text = stockDescription(owner.cluster)): string {
  const suffix = ` [${stampText(owner, attempt)}]`;
  return [...text].slice(0, MAX_DESCRIPTION_LENGTH - suffix.length).join('') + suffix;
}

/** What OpenShift's own controller puts on its resources. Keeping them lets it take ours back. */
export function stockTags(cluster: string): string[] {
  return cluster.length > MAX_TAG_LENGTH ? [STOCK_TAG] : [STOCK_TAG, cluster];
}

function stockDescription(cluster: string): string {
  return `Created by cluster-api-provider-openstack cluster ${cluster}`;
}

/** The search tag holds the mark too, and speaks where the stamp is gone. */
export function carriesMark({ stamp, tags }: Resource, owner: Owner): boolean {
  return stamp ? stamp.mark === markOf(owner) : tags.includes(searchTag(owner));
}

/** The value of the Machine's cluster label, which on OpenShift is the installer's infrastructure id. */
export function clusterLabelOf({ cluster, namespace }: Owner): string {
  return cluster.slice(namespace.length + 1);
}

/**
 * Made for this cluster: by machineq, by the stock controller, or by OpenShift's installer, which makes the control
 * plane. With an exact name, that identifies a Machine.
 */
export function madeForCluster(resource: Server | Port | Trunk, owner: Owner): boolean {
  const { cluster } = owner;
  if (resource.stamp) return resource.stamp.cluster === clusterMarkOf(cluster);
  if (cluster === '') return false;
  // The stock controller's marks also name the namespace, so where they are present they alone decide.
  if (resource.tags.includes(STOCK_TAG)) return resource.tags.includes(cluster);
  if (resource.tags.includes(`openshiftClusterID=${clusterLabelOf(owner)}`)) return true;
  return resource.kind === 'server'
    ? resource.installerId === clusterLabelOf(owner)
    : resource.description === stockDescription(cluster);
}

/** CAPO's description of a port names the cluster, but since it has had OpenStackServers, not the namespace. */
export function describedByCapo({ description }: Port | Trunk, owner: Owner): boolean {
  return owner.cluster !== '' && [clusterLabelOf(owner), owner.cluster].map(stockDescription).includes(description);
}

/** It bears no Machine's mark. */
export function isUnmarked({ stamp, tags }: Resource): boolean {
  return !stamp && !tags.some(looksLikeMark);
}

export function commonTags(owner: Owner, { tags, withoutStockTags }: ServerSpec): string[] {
  return unique([...tags, ...(withoutStockTags ? [] : stockTags(owner.cluster)), searchTag(owner)]);
}
