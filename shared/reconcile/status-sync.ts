import { currentRecord, hasJoined } from '../lifecycle/machine.ts';
import type { MachineRecord } from '../lifecycle/record.ts';
import { isMerelyPaused, isOursToTouch } from '../lifecycle/route.ts';
import { changes } from '../machines/conditions.ts';
import type { MachineApi, MachineView } from '../machines/machine-api.ts';
import type { Json } from '../text/json.ts';
import { showsLoss } from './lost-writes.ts';

export interface IdentityPatch {
  metadata: { labels?: Json; annotations?: Json; finalizers?: string[] };
  spec?: Json;
}

/** What the object's metadata and spec lack, given this record. Undefined when they lack nothing. */
export function identityPatch(api: MachineApi, view: MachineView, record: MachineRecord): IdentityPatch | undefined {
  const { object, machine } = view;
  const { labels, annotations, providerID } = view.identity(record);
  const metadata = {
    labels: changes(object.metadata.labels, labels),
    annotations: changes(object.metadata.annotations, annotations),
    finalizers:
      machine.hasFinalizer || machine.deleting ? undefined : [...(object.metadata.finalizers ?? []), api.finalizer],
  };
  const spec = providerID && !machine.providerId ? { providerID } : undefined;
  return spec || Object.values(metadata).some(Boolean) ? { metadata, spec } : undefined;
}

/** Whether the object shows less than its record knows, or a dead letter is still in its outbox. Mending that needs no cloud. */
export function isBehind(api: MachineApi, view: MachineView, now: number): boolean {
  const { machine } = view;
  if (isMerelyPaused(machine)) return view.pausedStatusChanges(now) !== undefined;
  const record = currentRecord(machine);
  if (!record || !isOursToTouch(machine)) return false;
  return (
    Boolean(record.outbox?.length) ||
    hasJoined(machine, record) !== Boolean(record.joined) ||
    identityPatch(api, view, record) !== undefined ||
    view.statusChanges(record, now) !== undefined ||
    awaitsProof(view, record)
  );
}

/** It says that writes are lost, and no step is coming whose write would show that this is over. */
export function awaitsProof({ object }: MachineView, record: MachineRecord): boolean {
  return record.notBefore === undefined && showsLoss(object);
}
