import * as capi from './cluster-api/kinds.ts';
import {
  ACCESS_REVIEWS,
  CERTIFICATE_REQUESTS,
  CONFIG_MAPS,
  DAEMON_SETS,
  EVENTS,
  type Kind,
  LEASES,
  NAMESPACES,
  NODES,
  PODS,
  SECRETS,
  TOKEN_REVIEWS,
} from '../kubernetes/objects.ts';
import type { MachineApi } from './machine-api.ts';
import { CA_CONFIG_MAP, INFRASTRUCTURES } from './openshift/cluster-config.ts';
import { GROUP } from './openshift/object.ts';

/** `controller` is `machineq run`, or the Lambda functions together. `forwarder` is `machineq forward`. */
export type Mode = 'controller' | 'forwarder';

/** Parts of an installation that not every one has. */
export type Feature =
  | 'openshift-machines'
  | 'capo-machines'
  | 'machineq-machines'
  | 'openshift-config'
  | 'link-nodes'
  | 'protect-secrets'
  | 'take-over'
  | 'console'
  | 'console-changes';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'patch' | 'delete';

export interface Need {
  kind: Kind;
  subresource?: string;
  /** Absent: objects of any name. */
  name?: string;
  verbs: readonly Verb[];
  /**
   * `machines`: where the Machines are. `secrets`: there, and in the allowed Secret namespaces. `identities`: where the
   * Secrets of cluster-wide identities are. `identity-cluster`: the whole cluster, if any of those Secrets can be read.
   */
  where: 'machines' | 'secrets' | 'identities' | 'identity-cluster' | 'cluster' | { namespace: string };
  /** The forwarder needs it too. The controller needs everything. */
  forwarder?: true;
  /** Absent: always needed. Several: needed with any of them. */
  feature?: Feature | readonly Feature[];
  /** It is needed only with this one too. */
  onlyWith?: Feature;
  /** The controller does without it, at some loss. */
  optional?: true;
  /** Completes "needed to ...". */
  why: string;
}

const MACHINES: Kind = { apiVersion: `${GROUP}/v1beta1`, plural: 'machines' };

const MACHINE_SETS: Kind = { ...MACHINES, plural: 'machinesets' };

const MACHINE_FEATURES: readonly { kind: Kind; feature: Feature }[] = [
  { kind: MACHINES, feature: 'openshift-machines' },
  { kind: capi.OPENSTACK_MACHINES, feature: 'capo-machines' },
  { kind: capi.MACHINEQ_MACHINES, feature: 'machineq-machines' },
];

function machineNeeds(kind: Kind, feature: Feature): Need[] {
  const common = { kind, feature, where: 'machines' } as const;
  return [
    { ...common, verbs: ['list', 'watch'], forwarder: true, why: 'notice Machines' },
    { ...common, verbs: ['get', 'patch'], why: 'keep the record, finalizer and provider id' },
    { ...common, subresource: 'status', verbs: ['patch'], why: 'report phases and conditions' },
  ];
}

function readingNeeds(kind: Kind, feature: Need['feature'], why: string): Need[] {
  const common = { kind, feature, why, where: 'machines' } as const;
  return [
    { ...common, verbs: ['list', 'watch'], forwarder: true },
    { ...common, verbs: ['get'] },
  ];
}

const CLUSTER_API: readonly Feature[] = ['capo-machines', 'machineq-machines'];

const FOR_SOME_SPECS = { feature: CLUSTER_API, optional: true } as const;
const REPLACING = {
  verbs: ['delete'],
  where: 'machines',
  onlyWith: 'console-changes',
  why: 'replace Machines from the console',
} as const;

/** Every call that machineq makes to a cluster. The lab's controllers run with these rights and no others. */
export const NEEDS: readonly Need[] = [
  ...MACHINE_FEATURES.flatMap(({ kind, feature }) => machineNeeds(kind, feature)),
  { kind: SECRETS, verbs: ['get'], where: 'secrets', why: 'read cloud credentials and user data' },
  {
    kind: SECRETS,
    verbs: ['patch'],
    where: 'machines',
    feature: 'protect-secrets',
    why: 'keep credentials until their Machines are gone',
  },
  { kind: EVENTS, verbs: ['create'], where: 'machines', why: 'record events' },
  { kind: LEASES, verbs: ['get'], where: 'machines', forwarder: true, why: 'see a freeze or another controller' },
  {
    kind: LEASES,
    verbs: ['list'],
    where: 'machines',
    forwarder: true,
    why: 'see the freezes and problems of every namespace',
  },
  {
    kind: LEASES,
    verbs: ['create', 'patch'],
    where: 'machines',
    why: 'take turns at what Machines share, and show that it is alive',
  },
  {
    kind: LEASES,
    verbs: ['create', 'patch'],
    where: 'machines',
    forwarder: true,
    feature: 'take-over',
    why: "hold the stock controller's Lease",
  },
  {
    kind: NODES,
    verbs: ['get', 'list', 'patch', 'delete'],
    where: 'cluster',
    feature: 'openshift-machines',
    why: "find, cordon and remove a Machine's Node",
  },
  {
    kind: NODES,
    verbs: ['list', 'watch'],
    where: 'cluster',
    forwarder: true,
    feature: 'link-nodes',
    why: 'notice new Nodes',
  },
  { kind: PODS, verbs: ['list'], where: 'cluster', feature: 'openshift-machines', why: 'drain a Node' },
  {
    kind: PODS,
    subresource: 'eviction',
    verbs: ['create'],
    where: 'cluster',
    feature: 'openshift-machines',
    why: 'drain a Node',
  },
  {
    kind: DAEMON_SETS,
    verbs: ['get'],
    where: 'cluster',
    feature: 'openshift-machines',
    why: "leave a DaemonSet's pods alone in a drain",
  },
  {
    kind: MACHINE_SETS,
    verbs: ['list', 'watch'],
    where: 'machines',
    forwarder: true,
    feature: 'openshift-machines',
    why: 'notice MachineSets',
  },
  {
    kind: MACHINE_SETS,
    verbs: ['get', 'patch'],
    where: 'machines',
    feature: 'openshift-machines',
    why: 'report capacity for scaling from zero',
  },
  {
    // On plain Kubernetes too: only a caller with this right is told that there is no such kind.
    kind: INFRASTRUCTURES,
    name: 'cluster',
    verbs: ['get'],
    where: 'cluster',
    feature: 'openshift-machines',
    why: "read the cluster's virtual IPs",
  },
  {
    kind: CONFIG_MAPS,
    name: CA_CONFIG_MAP.name,
    verbs: ['get'],
    where: { namespace: CA_CONFIG_MAP.namespace },
    feature: 'openshift-config',
    optional: true,
    why: "read the cloud's CA, where the Secret has none",
  },
  {
    kind: CERTIFICATE_REQUESTS,
    verbs: ['list'],
    where: 'cluster',
    feature: 'openshift-machines',
    optional: true,
    why: "see that a Node's certificate request waits for approval",
  },
  ...readingNeeds(capi.CORE_MACHINES, CLUSTER_API, "follow each owner Machine's bootstrap data and Node"),
  ...readingNeeds(capi.CLUSTERS, CLUSTER_API, 'see that a Cluster is paused'),
  ...readingNeeds(capi.OPENSTACK_CLUSTERS, CLUSTER_API, "take the cluster's network and other defaults"),
  { ...FOR_SOME_SPECS, kind: capi.ORC_IMAGES, verbs: ['get'], where: 'machines', why: 'follow image.imageRef' },
  {
    ...FOR_SOME_SPECS,
    kind: capi.ADDRESS_CLAIMS,
    verbs: ['get', 'create', 'patch', 'delete'],
    where: 'machines',
    why: 'ask a floatingIPPoolRef for an address',
  },
  { ...FOR_SOME_SPECS, kind: capi.ADDRESSES, verbs: ['get'], where: 'machines', why: "read a pool's answer" },
  {
    ...FOR_SOME_SPECS,
    kind: capi.CLUSTER_IDENTITIES,
    verbs: ['get'],
    where: 'identity-cluster',
    why: 'use a ClusterIdentity',
  },
  {
    ...FOR_SOME_SPECS,
    kind: NAMESPACES,
    verbs: ['get'],
    where: 'identity-cluster',
    why: "apply a ClusterIdentity's namespace selector",
  },
  {
    kind: SECRETS,
    verbs: ['get'],
    where: 'identities',
    feature: CLUSTER_API,
    why: 'read the Secret of a ClusterIdentity',
  },
  ...readingNeeds(capi.OPENSTACK_SERVERS, 'capo-machines', "leave CAPO's own servers alone"),
  ...readingNeeds(capi.MACHINEQ_TEMPLATES, 'machineq-machines', 'notice templates'),
  {
    kind: capi.MACHINEQ_TEMPLATES,
    subresource: 'status',
    verbs: ['patch'],
    where: 'machines',
    feature: 'machineq-machines',
    why: 'report capacity for scaling from zero',
  },
  {
    kind: TOKEN_REVIEWS,
    verbs: ['create'],
    where: 'cluster',
    feature: 'console',
    why: 'learn who signs in to the console',
  },
  {
    kind: ACCESS_REVIEWS,
    verbs: ['create'],
    where: 'cluster',
    feature: 'console',
    why: "learn what the console's users may do",
  },
  { kind: EVENTS, verbs: ['list'], where: 'machines', feature: 'console', why: "show a Machine's timeline" },
  { ...REPLACING, kind: MACHINES, feature: 'openshift-machines' },
  { ...REPLACING, kind: capi.CORE_MACHINES, feature: CLUSTER_API },
];

/** The features that serving these Machine APIs takes. */
export function featuresOfApis(apis: readonly MachineApi[]): Feature[] {
  const isServed = ({ apiVersion, plural }: Kind): boolean =>
    apis.some(({ resource }) => resource.apiVersion === apiVersion && resource.plural === plural);
  return MACHINE_FEATURES.filter(({ kind }) => isServed(kind)).map(({ feature }) => feature);
}

export interface Installation {
  mode: Mode;
  features: readonly Feature[];
  /** Absent: Machines in every namespace. */
  namespace?: string;
  allowedSecretNamespaces?: readonly string[];
  /** Where the Secrets of cluster-wide identities are. Machines may not name those themselves. */
  identityNamespaces?: readonly string[];
}

/** In the terms of an RBAC rule and of a SelfSubjectAccessReview. */
export interface Permission {
  /** Absent: in the whole cluster. */
  namespace?: string;
  group: string;
  resource: string;
  subresource?: string;
  name?: string;
  verbs: readonly Verb[];
  why: string;
  optional?: true;
}

export function permissionsOf(installation: Installation): Permission[] {
  const { mode, features } = installation;
  return NEEDS.filter(
    ({ forwarder, feature, onlyWith }) =>
      (mode === 'controller' || forwarder) &&
      (!onlyWith || features.includes(onlyWith)) &&
      (!feature || [feature].flat().some((one) => features.includes(one))),
  ).flatMap((need) =>
    namespacesOf(need.where, installation).map((namespace) => ({ namespace, ...permissionOf(need) })),
  );
}

export function permissionOf({ kind, subresource, name, verbs, why, optional }: Need): Permission {
  const group = kind.apiVersion.includes('/') ? kind.apiVersion.split('/')[0]! : '';
  return { group, resource: kind.plural, subresource, name, verbs, why, optional };
}

function namespacesOf(
  where: Need['where'],
  { namespace, allowedSecretNamespaces = [], identityNamespaces = [] }: Installation,
): (string | undefined)[] {
  if (typeof where === 'object') return [where.namespace];
  if (where === 'identities') return namespace === undefined ? [] : [...identityNamespaces];
  if (where === 'cluster' || namespace === undefined) return [undefined];
  if (where === 'identity-cluster') return identityNamespaces.length > 0 ? [undefined] : [];
  return where === 'secrets' ? [...new Set([namespace, ...allowedSecretNamespaces])] : [namespace];
}
