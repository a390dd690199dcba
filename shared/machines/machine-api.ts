import type { KubeClient } from '../kubernetes/client.ts';
import type { Kind, KubeObject } from '../kubernetes/objects.ts';
import type { ReadSecret } from '../kubernetes/secrets.ts';
import type { Blueprint } from '../lifecycle/blueprint.ts';
import type { Machine } from '../lifecycle/machine.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import type { SharedLookups } from '../platform/shared-lookups.ts';
import type { Json } from '../text/json.ts';

export interface ClusterReader {
  kube: KubeClient;
  lookups: SharedLookups;
}

/** One object, as the cluster gave it and as the lifecycle sees it. */
export interface Reading {
  object: KubeObject;
  machine: Machine;
  /** Throws InvalidSpec for a spec that can never work. */
  blueprint(cluster: ClusterReader): Promise<Blueprint>;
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
}

/** All that differs between Machine APIs. */
export interface MachineApi {
  /** Stored in messages and letters. */
  name: string;
  resource: Kind & { kind: string };
  finalizer: string;
  read(object: KubeObject): Reading;
  /** For credentials that bring no CA of their own. */
  defaultCa(cluster: ClusterReader): Promise<string | undefined>;
}
