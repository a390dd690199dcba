import { DEFAULT_MAX_CALLS } from '../openstack/cloud.ts';
import type { PciAliases } from '../openstack/gpus.ts';
import { MINUTE } from '../platform/clock.ts';

export const SOFT_DELETE_CHOICES = ['force', 'keep'] as const;

/** What an operator may tune about the lifecycle. Programs know it as `Policy`, so a key added here is optional. */
export interface PublicPolicy {
  /** How long one problem may last before a `stuck` letter is sent. */
  stuckAfterMs: number;
  /** How long a create that got no clear answer is given to show up in the cloud. */
  bootGraceMs: number;
  /** How long builds may keep failing before the Machine does, after at least two tries. With 0 it fails at the first. */
  buildDeadlineMs?: number;
  /** The most calls that one process has in flight to one cloud. As many deletions, and half as many other steps, run at once. */
  maxCloudCalls: number;
  /** Fails a Machine that has not joined this long after it was provisioned. */
  joinDeadlineMs?: number;
  /** Namespaces whose Secrets a Machine in any namespace may use. */
  allowedSecretNamespaces: readonly string[];
  /** Deletes a Machine whose Node is not drained after this long. */
  drainDeadlineMs?: number;
  /** A label selector. Other Machines are left alone. */
  selector?: string;
  /** Takes and holds the stock controller's Lease, so that it idles. */
  takeOver?: boolean;
  /** Sets `nodeRef`, where OpenShift's link controller is absent. */
  linkNodes?: boolean;
  /** Puts a finalizer on credentials Secrets, until no Machine needs them. */
  protectSecrets?: boolean | 'if-allowed';
  /** Starts a joined Machine's server that Nova stopped, and reboots one in ERROR whose Node has stopped reporting. */
  repair?: boolean;
  /** Where the cloud soft-deletes servers: whether to force them out, which is the default, or leave them to Nova. */
  softDelete?: (typeof SOFT_DELETE_CHOICES)[number];
  /** The Kubernetes resource that each PCI alias of a flavor stands for, for scaling from zero. */
  pciAliases?: PciAliases;
}

/** With the defaults filled in. */
export interface Policy extends PublicPolicy {
  buildDeadlineMs: number;
}

export const DEFAULT_POLICY: Policy = {
  stuckAfterMs: 8 * MINUTE,
  bootGraceMs: 2 * MINUTE,
  buildDeadlineMs: 5 * MINUTE,
  maxCloudCalls: DEFAULT_MAX_CALLS,
  allowedSecretNamespaces: [],
};
