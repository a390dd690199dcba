import type { Reason } from '../errors/reason.ts';
import type { NodeFacts } from '../kubernetes/nodes.ts';
import { digest } from '../text/json.ts';
import type { MachineRef } from './dead-letter.ts';
import type { Fallbacks } from './fallbacks.ts';
import type { CredentialsRef, CreatedNames, MachineRecord, StoredRecord } from './record.ts';

export const PAUSED_ANNOTATION = 'machineq.io/paused';
export const RELEASED_ANNOTATION = 'machineq.io/released';
export const NO_REPAIR_ANNOTATION = 'machineq.io/no-repair';

/** A Machine of any API, in the lifecycle's own words. */
export interface Machine {
  ref: MachineRef;
  uid: string;
  resourceVersion: string;
  createdAt: number;
  /** Names the cluster in the cloud's marks. Empty when the Machine does not say. */
  cluster: string;
  /** The MachineSet, MachineDeployment or control plane that would replace it, as `Kind/name`. */
  set?: string;
  controlPlane?: boolean;
  /** The annotation that forbids repairs, if it has one. */
  noRepair?: string;
  deleting: boolean;
  hasFinalizer: boolean;
  stored: StoredRecord;
  /** Why nothing may be done to it for now, not even deletion. */
  paused?: string;
  /** It was handed to another controller. */
  released: boolean;
  /** What another controller must supply before a server can be made. */
  awaiting?: Reason;
  /** How old it may be and still get a Node that is let in. */
  joinWindowMs?: number;

  /** The phase that its status shows, if any controller has reported on it. */
  shownPhase?: string;
  /** The failure that its status shows. */
  shownFailure?: Reason;
  providerId?: string;
  /** The server that the provider id names, if it is OpenStack's. */
  providerServerId?: string;
  hasAddresses: boolean;
  nodeName?: string;
  /** Present where the Node is in another cluster, and is known only at second hand. */
  remoteNodes?(serverId: string | undefined): NodeFacts[];

  credentials?: CredentialsRef;
  /** What the spec calls them. */
  credentialsField: string;
  /** The spec's fields that shape the server, by name. */
  fields: Record<string, unknown>;
  /** Before numbers became text. A record from an earlier release has the digests of these. */
  fieldsAsTyped?: Record<string, unknown>;
  flavorName?: string;
  fallbacks: Fallbacks;
  /** The affinity that it asks for among the servers of its set, as it was typed. */
  groupPolicy?: string;
  /** CAPO serves this kind too, so the server may be its work. */
  mayBeCapos?: boolean;
  /** Keys of the spec that have no effect. */
  warnings: string[];
  /** What the present spec would make. Used only to search for resources that no record names. */
  createdNames(): CreatedNames;
  apiEndpoint?: ApiEndpoint;
  /** Hooks that hold up each part of deletion, as "name (owner)". */
  hooks: { preDrain: string[]; preTerminate: string[] };
  skipDrain: boolean;
}

/** The stored record, unless it was written for another object. */
export function currentRecord({ stored, ref, uid }: Machine): MachineRecord | undefined {
  if (stored.kind !== 'read') return undefined;
  const { owner } = stored.record;
  return owner.namespace === ref.namespace && owner.name === ref.name && stored.record.uid === uid
    ? stored.record
    : undefined;
}

export function hasJoined(machine: Machine, record: MachineRecord): boolean {
  return record.joined === true || machine.nodeName !== undefined;
}

/** Any sign that the Machine once had a working server. A second one could never join in its place. */
export function bootForbidden(machine: Machine, record: MachineRecord): boolean {
  return (
    machine.providerId !== undefined ||
    machine.hasAddresses ||
    record.provisionedAt !== undefined ||
    hasJoined(machine, record)
  );
}

export function serverIdOf(machine: Machine, record: MachineRecord): string | undefined {
  const recorded = record.attempt?.serverId;
  // An old copy of the record may name an attempt that was given up since.
  return record.search ? (machine.providerServerId ?? recorded) : (recorded ?? machine.providerServerId);
}

// Machines with equal specs share one `fields` object.
const digestsOf = new WeakMap<Machine['fields'], Record<string, string>>();

export function fieldDigests({ fields }: Pick<Machine, 'fields'>): Record<string, string> {
  const digests =
    digestsOf.get(fields) ??
    Object.fromEntries(
      Object.keys(fields)
        .sort()
        .map((name) => [name, digest(fields[name], 8)]),
    );
  digestsOf.set(fields, digests);
  return digests;
}

/** The same for all Machines that ask for the same server. */
export function specDigest(machine: Pick<Machine, 'fields'>): string {
  return digest(fieldDigests(machine), 12);
}

export function editedFields(machine: Machine, record: MachineRecord): string[] {
  if (!record.attempt) return [];
  const [before, after] = [record.attempt.fields, fieldDigests(machine)];
  const { fieldsAsTyped = {} } = machine;
  return Object.keys({ ...before, ...after })
    .filter((name) => before[name] !== after[name])
    .filter((name) => !Object.hasOwn(fieldsAsTyped, name) || before[name] !== digest(fieldsAsTyped[name], 8))
    .sort();
}

/** Covers everything whose change should be acted on at once, and nothing that machineq writes itself. */
export function inputsOf(machine: Machine): string {
  const { credentials, cluster, deleting, hooks, skipDrain, awaiting, apiEndpoint } = machine;
  const { flavors, zones } = machine.fallbacks;
  const inputs = [
    fieldDigests(machine),
    credentials,
    cluster,
    deleting && [hooks, skipDrain],
    awaiting?.code,
    apiEndpoint,
    // Left out where there are none, so that the digests of earlier releases still match.
    ...(flavors.length + zones.length > 0 ? [flavors, zones] : []),
  ];
  return digest(JSON.stringify(inputs), 12);
}

/** How a control-plane machine gets the cluster's API traffic. */
export type ApiEndpoint = { networkName: string } & (
  | {
      kind: 'balancer';
      balancer: string;
      ports: number[];
      /** Set if the balancer is on another network. A member then names the subnet of its address, or else this one. */
      subnetId?: string;
      tags: string[];
      /** A query for the subnet whose addresses members prefer. */
      primarySubnet?: Record<string, string>;
    }
  | { kind: 'floating-ip'; address: string; externalNetworkId?: string }
);
