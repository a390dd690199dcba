import { Conflict } from '../kubernetes/client.ts';
import { EVENTS, KubeObject, type Target } from '../kubernetes/objects.ts';
import { Trouble } from '../lifecycle/causes.ts';
import { eventsBetween, type MachineEvent } from '../lifecycle/events.ts';
import { type MachineRef, refText } from '../lifecycle/letters.ts';
import { currentRecord, hasJoined, type Machine } from '../lifecycle/machine.ts';
import { type MachineRecord, RECORD_ANNOTATION } from '../lifecycle/record.ts';
import { phaseOf } from '../lifecycle/report.ts';
import { isOursToTouch } from '../lifecycle/route.ts';
import type { MachineApi, Reading } from '../machines/machine-api.ts';
import { timestamp } from '../platform/clock.ts';
import { outgoingLetter } from '../queue/messages.ts';
import type { Json } from '../text/json.ts';
import { messageOf } from '../text/plain.ts';
import { identityPatch, isBehind } from './projection.ts';
import type { Runtime } from './runtime.ts';

const MAX_CONFLICTS = 5;

/** One Machine during one delivery. Every write is conditional on the version that was last read. */
export class MachineHandle {
  readonly api: MachineApi;
  reading: Reading;
  private readonly runtime: Runtime;
  private readonly pendingEvents: MachineEvent[] = [];
  private readonly sentLetters = new Set<string>();

  constructor(runtime: Runtime, api: MachineApi, reading: Reading) {
    this.runtime = runtime;
    this.api = api;
    this.reading = reading;
  }

  static async open(
    runtime: Runtime,
    api: MachineApi,
    { namespace, name }: Omit<MachineRef, 'api'>,
  ): Promise<MachineHandle | undefined> {
    const object = await runtime.kube.get({ ...api.resource, namespace, name }, KubeObject);
    return object && new MachineHandle(runtime, api, api.read(object));
  }

  get machine(): Machine {
    return this.reading.machine;
  }

  get record(): MachineRecord | undefined {
    return currentRecord(this.machine);
  }

  /** False if the Machine is gone, or is no longer the same one, or no longer ours to write to. */
  async reload(): Promise<boolean> {
    const latest = await MachineHandle.open(this.runtime, this.api, this.machine.ref);
    if (latest?.machine.uid !== this.machine.uid) return false;
    this.reading = latest.reading;
    return isOursToTouch(this.machine);
  }

  /** Saves the record, with the finalizer, labels and provider id that go with it. Throws Conflict if it lost a race. */
  async save(record: MachineRecord): Promise<void> {
    const before = this.record;
    const { metadata, spec } = identityPatch(this.api, this.reading, record) ?? { metadata: {} };
    const annotations = { ...metadata.annotations, [RECORD_ANNOTATION]: JSON.stringify(record) };
    await this.patch({ metadata: { ...metadata, annotations }, spec });
    this.pendingEvents.push(...eventsBetween(before, record));
  }

  /** Brings the status, events and dead letters level with the record. */
  async publish(): Promise<void> {
    for (let conflicts = 0; isBehind(this.api, this.reading, this.runtime.clock.now()); conflicts++) {
      try {
        await this.catchUp();
        break;
      } catch (error) {
        if (!(error instanceof Conflict) || conflicts === MAX_CONFLICTS) throw error;
        if (!(await this.reload())) break;
      }
    }
    await Promise.all(this.pendingEvents.splice(0).map((event) => this.announce(event)));
  }

  /** Lets the Machine go. */
  async removeFinalizer(): Promise<void> {
    const finalizers = this.reading.object.metadata.finalizers?.filter((name) => name !== this.api.finalizer);
    await this.patch({ metadata: { finalizers } });
  }

  /** Best effort: an event repeats what a condition or a log line says. */
  async announce({ type, reason, message }: MachineEvent): Promise<void> {
    const { kube, clock, random, log } = this.runtime;
    const { ref, uid } = this.machine;
    const { apiVersion, kind } = this.api.resource;
    const now = timestamp(clock.now());
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace: ref.namespace, name: `${ref.name.slice(0, 200).replace(/[.-]+$/, '')}.${random.hex(16)}` },
      involvedObject: { apiVersion, kind, namespace: ref.namespace, name: ref.name, uid },
      source: { component: 'machineq' },
      ...{ type, reason, message, firstTimestamp: now, lastTimestamp: now, count: 1 },
    };
    await kube
      .create({ ...EVENTS, namespace: ref.namespace }, event, KubeObject)
      .catch((error: unknown) =>
        log.debug({ machine: refText(ref), reason, error: messageOf(error) }, 'event not recorded'),
      );
  }

  async patch({ metadata, ...rest }: { metadata?: Json } & Json, subresource?: string): Promise<void> {
    const { ref, resourceVersion } = this.machine;
    const target: Target = { ...this.api.resource, namespace: ref.namespace, name: ref.name, subresource };
    this.reading = this.api.read(
      await this.runtime.kube.patch(target, { ...rest, metadata: { ...metadata, resourceVersion } }),
    );
  }

  private async catchUp(): Promise<void> {
    const { queues, meter, log } = this.runtime;
    const { record } = this;
    if (!record) return;
    await this.writeStatus(record);
    const owed = record.owed ?? [];
    // Clearing the debt may lose a race and bring us back here.
    const unsent = owed.filter(({ id }) => !this.sentLetters.has(id));
    if (unsent.length > 0) await queues.send(unsent.map(outgoingLetter));
    for (const { id, kind, cause } of unsent) {
      this.sentLetters.add(id);
      meter.letterSent(kind, cause.code);
      log.warn({ machine: refText(this.machine.ref), letter: id, kind, code: cause.code }, 'dead letter sent');
    }
    const joined = hasJoined(this.machine, record) || undefined;
    if (owed.length > 0 || joined !== record.joined || identityPatch(this.api, this.reading, record)) {
      await this.save({ ...record, joined, owed: undefined });
    }
  }

  private async writeStatus(record: MachineRecord): Promise<void> {
    const { clock, meter, log } = this.runtime;
    const status = this.reading.statusChanges(record, clock.now());
    if (!status) return;
    const { machine } = this;
    const phase = phaseOf(machine, record);
    try {
      await this.patch({ status }, 'status');
    } catch (error) {
      // A status that the cluster will never take must not hold up the work itself.
      if (!(error instanceof Trouble) || error.code !== 'ClusterRejected') throw error;
      return log.error({ machine: refText(machine.ref), error: error.message }, 'status not written');
    }
    if (phase === machine.shownPhase) return;
    meter.phaseReached(phase, clock.now() - machine.createdAt);
    log.info({ machine: refText(machine.ref), phase }, `Machine is ${phase}`);
  }
}
