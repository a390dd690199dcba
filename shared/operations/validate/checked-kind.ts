import type { KubeObject } from '../../kubernetes/objects.ts';
import type { MachineApi, MachineView } from '../../machines/machine-api.ts';
import type { SpecReading } from '../../machines/spec-reader.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { Fault, Path } from './problems.ts';

/** An object as it is for some of its Machines. */
export interface Placement {
  object: KubeObject;
  /** Where a field of that spec is written. */
  pathOf(field: Path): Path;
}

/** All that `validate`, `doctor` and `orphans` know about a kind of object that describes servers. */
export interface CheckedKind {
  api: MachineApi;
  resource: MachineApi['resource'];
  /** Other providers' kinds are in its group, with specs in the same place, so only its name tells it from them. */
  sharesGroup?: boolean;
  /** It is checked in files, and never listed: that would take a right which the controller does not have. */
  onlyInFiles?: boolean;
  specPath: Path;
  /** Where the metadata that its Machines get is written, if it has any. */
  machineMetadata?: Path;
  readSpec(spec: unknown, object: KubeObject): SpecReading<unknown>;
  /** Faults around the spec. It is given the object as it was written, so nothing in it can be relied on. */
  surroundings(object: unknown): Fault[];
  /** How many Machines it asks for. */
  replicas(object: KubeObject): number;
  /** If those Machines differ from one another, each way that they can be. */
  placements?(object: KubeObject): Placement[];
  /** Whether that object, of the same namespace, is one of those Machines. */
  standsFor(object: KubeObject, machine: KubeObject): boolean;
  /** One of those Machines, as the controller would read it. */
  view(object: KubeObject, cluster: Pick<Runtime, 'kube'>): Promise<MachineView>;
}
