import type { KubeClient } from '../kubernetes/client.ts';
import type { Kind, KubeObject } from '../kubernetes/objects.ts';
import type { ReadSecret } from '../kubernetes/secrets.ts';
import type { Machine } from '../lifecycle/machine.ts';
import type { CredentialsRef, MachineRecord } from '../lifecycle/record.ts';
import type { PciAliases } from '../openstack/gpus.ts';
import type { ServerSpec, Named } from '../openstack/server-spec.ts';
import type { SharedLookups } from '../platform/shared-lookups.ts';
import type { Json } from '../text/json.ts';
import type { Related } from './related.ts';

export interface ClusterReader {
  kube: KubeClient;
  lookups: SharedLookups;
}

/** A request to a pool for a floating IP, which the pool only lends. */
export interface AddressClaim {
  /** Undefined if the Machine wants none. */
  look(
    kube: KubeClient,
  ): Promise<
    | { is: 'absent' | 'outdated'; name: string }
    | { is: 'pending'; why: string }
    | { is: 'answered'; field: string; address: string }
    | undefined
  >;
  make(kube: KubeClient): Promise<void>;
  /** Does nothing where there is none of this Machine's. */
  release(kube: KubeClient): Promise<void>;
}

/** One object, as the cluster gave it and as the lifecycle sees it. */
export interface MachineView {
  object: KubeObject;
  related: Related;
  machine: Machine;
  /** Throws InvalidSpec for a spec that can never work. */
  serverSpec(cluster: ClusterReader): Promise<ServerSpec>;
  /** Base64, as Nova wants it. */
  userData(readSecret: ReadSecret): Promise<string | undefined>;
  /** The labels, annotations and provider id that the record calls for. */
  identity(record: MachineRecord): {
    labels: Record<string, string>;
    annotations: Record<string, string | null>;
    providerID?: string;
  };
  /** The status fields that the record calls for and the object lacks. Undefined when it is up to date. */
  statusChanges(record: MachineRecord, now: number): Json | undefined;
  /** The same for a paused Machine, whose status says only that. */
  pausedStatusChanges(now: number): Json | undefined;
  addressClaim?: AddressClaim;
  /** The object whose deletion makes its owner make another. Absent where it has no such owner. */
  replaceable?: { kind: Kind; name: string; uid: string; deleting: boolean };
  /** What its Node is given on linking. Absent where another controller always does the linking. */
  nodeSettings?: { labels?: Json; annotations?: Json; taints: { key: string; effect: string }[] };
}

/** What a Node of one flavor offers. */
export interface Size {
  vcpus: number;
  /** MiB. */
  ram: number;
  /** GPUs and their like, by their names in Kubernetes. */
  resources: ReadonlyMap<string, number>;
}

/** The objects that an autoscaler makes Machines from. */
export interface Templates {
  resource: Kind & { kind: string };
  /** Undefined when there is nothing to report. */
  lacksCapacity(
    object: KubeObject,
    aliases?: PciAliases,
  ):
    | {
        flavor: Named;
        credentials(cluster: ClusterReader): Promise<CredentialsRef>;
        report(size: Size): { patch: { metadata?: Json } & Json; subresource?: string };
      }
    | undefined;
}

/** All that differs between Machine APIs. */
export interface MachineApi {
  /** Stored in messages and letters. */
  name: string;
  resource: Kind & { kind: string };
  /** A cluster may have only some of the kinds that are served together. */
  optional?: boolean;
  finalizer: string;
  /** The Lease of the controller that we replace, in the Machines' namespace. */
  stockLease?: string;
  templates?: Templates;
  /** Whether a Machine's `set` still makes Machines with that `specDigest`. Absent where a new spec replaces the old Machines. */
  setAsksFor?(kube: KubeClient, namespace: string, set: string, spec: string): Promise<boolean>;
  /** The kind of `replaceable`, where that is not `resource`. */
  ownerResource?: Kind;
  /** Whether the Machine's kubelet waits for its certificate request to be approved. */
  awaitsApproval?(cluster: ClusterReader, name: string): Promise<boolean>;
  /** For credentials that name no Secret themselves: the one that they lead to. Throws if the namespace may not use it. */
  secretBehind?(
    kube: KubeClient,
    machineNamespace: string,
    ref: CredentialsRef,
  ): Promise<{ namespace: string; name: string } | undefined>;
  /** What `read` may ask for. */
  relatedKinds?: readonly Kind[];
  read(object: KubeObject, related: Related): MachineView;
  /** For credentials that bring no CA of their own. */
  defaultCa(cluster: ClusterReader): Promise<string | undefined>;
}
