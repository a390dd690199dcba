import { TransientError } from '../errors/errors.ts';
import { Conflict } from '../kubernetes/client.ts';
import { isObjectName, KubeObject, type Target } from '../kubernetes/objects.ts';
import { retryOnConflict } from '../kubernetes/retry-on-conflict.ts';
import { phaseOf } from '../lifecycle/conditions.ts';
import { type DeadLetter, type MachineRef, refText } from '../lifecycle/dead-letter.ts';
import { eventsBetween, type MachineEvent } from '../lifecycle/events.ts';
import { currentRecord, hasJoined, type Machine } from '../lifecycle/machine.ts';
import { recordText } from '../lifecycle/record-format.ts';
import { type MachineRecord, RECORD_ANNOTATION } from '../lifecycle/record.ts';
import { isOursToTouch } from '../lifecycle/route.ts';
import { readWithRelated } from '../machines/list.ts';
import type { MachineApi, MachineView } from '../machines/machine-api.ts';
import { MINUTE } from '../platform/clock.ts';
import type { Json } from '../text/json.ts';
import { announce } from './announce.ts';
import { sendDeadLetters } from './dead-letters.ts';
import { entriesBetween } from './history-entries.ts';
import { conditionsShowing, isRefusedWrite, lostFields, NotStored } from './lost-writes.ts';
import type { Runtime } from './runtime.ts';
import { updateControls } from './safety/controls.ts';
import { withinLetterLimit } from './safety/letter-limit.ts';
import { awaitsProof, identityPatch, isBehind } from './status-sync.ts';

/** Events expire after an hour, so a loss that lasts is announced again before that. */
const ANNOUNCE_LOSS_MS = 30 * MINUTE;
const NOTE_LOSS_MS = 5 * MINUTE;

/**
 * One Machine during one delivery. Every write is conditional on the version that was last read, and is checked
 * against its answer, because admission may change a write without refusing it.
 */
export class MachineStore {
  readonly api: MachineApi;
  view: MachineView;
  private readonly runtime: Runtime;
  private readonly pendingEvents: MachineEvent[] = [];
  /** The fields that were written and not stored. */
  private readonly lost = new Set<string>();
  private changedRecord = false;

  constructor(runtime: Runtime, api: MachineApi, view: MachineView) {
    this.runtime = runtime;
    this.api = api;
    this.view = view;
  }

  static async open(
    runtime: Runtime,
    api: MachineApi,
    { namespace, name }: Omit<MachineRef, 'api'>,
  ): Promise<MachineStore | undefined> {
    const { kube, policy } = runtime;
    // With a selector, the API server is the judge of it.
    const query = { labelSelector: policy.selector, fieldSelector: `metadata.name=${name}` };
    const [object] =
      policy.selector && isObjectName(name)
        ? await kube.list({ ...api.resource, namespace }, KubeObject, query)
        : [await kube.get({ ...api.resource, namespace, name }, KubeObject)];
    return object && new MachineStore(runtime, api, await readWithRelated(runtime, api, object));
  }

  get machine(): Machine {
    return this.view.machine;
  }

  get record(): MachineRecord | undefined {
    return currentRecord(this.machine);
  }

  /** False if the Machine is gone, or is no longer the same one, or no longer ours to write to. */
  async reload(): Promise<boolean> {
    const latest = await MachineStore.open(this.runtime, this.api, this.machine.ref);
    if (latest?.machine.uid !== this.machine.uid) return false;
    this.view = latest.view;
    return isOursToTouch(this.machine);
  }

  /**
   * Saves the record, with the finalizer, labels and provider id that go with it. Throws Conflict if it lost a race,
   * and NotStored without the record or the finalizer: nothing may be done then. Other losses are only reported.
   */
  async save(record: MachineRecord): Promise<void> {
    const before = this.record;
    const { metadata, spec } = identityPatch(this.api, this.view, record) ?? { metadata: {} };
    const sameStep = before?.chain === record.chain && before.claim === record.claim;
    const decidedAt = sameStep ? before.scheduledAt : this.runtime.clock.now();
    const scheduledAt = record.notBefore === undefined ? undefined : decidedAt;
    const ofRecord = { [RECORD_ANNOTATION]: recordText({ ...record, scheduledAt }) };
    const isChange = lostFields(ofRecord, this.view.object.metadata.annotations).length > 0;
    await this.write({ metadata: { ...metadata, annotations: { ...metadata.annotations, ...ofRecord } }, spec });

    const { object, machine } = this.view;
    // Others may add finalizers of their own.
    for (const field of lostFields({ metadata: { ...metadata, finalizers: undefined }, spec }, object))
      this.lost.add(field);
    await this.require([
      ...lostFields({ metadata: { annotations: ofRecord } }, object),
      ...(machine.hasFinalizer || machine.deleting ? [] : ['metadata.finalizers']),
    ]);
    this.changedRecord ||= isChange;
    this.pendingEvents.push(...eventsBetween(before, record));
  }

  /** Brings the status, events and dead letters level with the record. */
  async syncStatus(): Promise<void> {
    await retryOnConflict(async (repeated) => {
      if (repeated && !(await this.reload())) return;
      if (isBehind(this.api, this.view, this.runtime.clock.now())) await this.catchUp();
      if (this.lost.size > 0) await this.reportLoss();
      else if (this.changedRecord) await this.showLoss(undefined);
    });
    await Promise.all(this.pendingEvents.splice(0).map((event) => this.announce(event)));
  }

  /** Lets the Machine go. */
  async removeFinalizer(): Promise<void> {
    const finalizers = this.view.object.metadata.finalizers?.filter((name) => name !== this.api.finalizer);
    await this.write({ metadata: { finalizers } });
    await this.require(this.machine.hasFinalizer ? ['metadata.finalizers'] : []);
  }

  announce(event: MachineEvent): Promise<void> {
    return announce(this.runtime, this.api.resource, this.view.object, event);
  }

  /** Throws NotStored unless all of it was stored. */
  async patch(patch: { metadata?: Json } & Json, subresource?: string): Promise<void> {
    await this.write(patch, subresource);
    await this.require(lostFields(patch, this.view.object));
  }

  private async write({ metadata, ...rest }: { metadata?: Json } & Json, subresource?: string): Promise<void> {
    const { ref, resourceVersion } = this.machine;
    const target: Target = { ...this.api.resource, namespace: ref.namespace, name: ref.name, subresource };
    const object = await this.runtime.kube
      .patch(target, { ...rest, metadata: { ...metadata, resourceVersion } })
      .catch(async (error: unknown) => {
        if (isRefusedWrite(error)) await this.reportLoss(error, { inStatus: subresource === undefined });
        throw error;
      });
    const before = this.machine;
    this.view = this.api.read(object, this.view.related);
    this.runtime.recorder.add(entriesBetween(before, this.machine, this.runtime.clock.now()));
  }

  private async require(lost: readonly string[]): Promise<void> {
    if (lost.length === 0) return;
    for (const field of lost) this.lost.add(field);
    await this.reportLoss();
    throw new NotStored(lost);
  }

  /** Best effort: whatever loses our writes may refuse this one. */
  private async reportLoss(loss: TransientError = new NotStored(this.lost), { inStatus = true } = {}): Promise<void> {
    const { log, lookups, clock } = this.runtime;
    const { ref, uid } = this.machine;
    const { code, message, cause } = loss;
    const tell = (): Promise<void> => {
      log.error({ machine: refText(ref), code }, message);
      return this.announce({ type: 'Warning', reason: code, message });
    };
    const note = (): Promise<unknown> =>
      updateControls(this.runtime, ref.namespace, (controls) => ({ ...controls, refusal: { cause, at: clock.now() } }));
    const ignoreRefusal = (error: unknown): void => {
      if (!(error instanceof TransientError || error instanceof Conflict)) throw error;
    };
    await lookups.share([code, uid, message], tell, ANNOUNCE_LOSS_MS);
    await lookups.share(['refusal', ref.namespace], () => note().catch(ignoreRefusal), NOTE_LOSS_MS);
    if (inStatus) await this.showLoss(loss).catch(ignoreRefusal);
  }

  private async showLoss(loss: TransientError | undefined): Promise<void> {
    const conditions = conditionsShowing(this.view.object, loss, this.runtime.clock.now());
    if (conditions) await this.write({ status: { conditions } }, 'status');
  }

  /** Only the adapter knows which fields every version of the CRD must keep, so it is asked again. */
  private async writeChanges(changes: () => Json | undefined): Promise<void> {
    await this.write({ status: changes() }, 'status');
    for (const field of Object.keys(changes() ?? {})) this.lost.add(`status.${field}`);
  }

  /** Emptying the outbox may lose a race, and the next step may find it not yet empty. Neither sends a letter again. */
  private send(letter: DeadLetter): Promise<void> {
    const { runtime } = this;
    const send = async (): Promise<void> => {
      const allowed = await withinLetterLimit(runtime, this.machine.ref.namespace, letter);
      if (allowed) await sendDeadLetters(runtime, [allowed]);
    };
    return runtime.lookups.share(['letter', letter.id, `${letter.at}`], send, MINUTE);
  }

  private async catchUp(): Promise<void> {
    const { record } = this;
    if (this.machine.paused) return this.writeChanges(() => this.view.pausedStatusChanges(this.runtime.clock.now()));
    if (!record) return;
    await this.writeStatus(record);
    const outbox = record.outbox ?? [];
    await Promise.all(outbox.map((letter) => this.send(letter)));
    const joined = hasJoined(this.machine, record) || undefined;
    if (outbox.length > 0 || joined !== record.joined || identityPatch(this.api, this.view, record)) {
      await this.save({ ...record, joined, outbox: undefined });
    }
    if (this.lost.size > 0 || this.changedRecord || !awaitsProof(this.view, record)) return;
    // At rest there is no continuation, so a new chain number changes the record and nothing else.
    await this.save({ ...record, chain: record.chain + 1 });
  }

  private async writeStatus(record: MachineRecord): Promise<void> {
    const { clock, meter, log } = this.runtime;
    const changes = (): Json | undefined => this.view.statusChanges(record, clock.now());
    if (!changes()) return;
    const { machine } = this;
    const phase = phaseOf(machine, record);
    try {
      await this.writeChanges(changes);
    } catch (error) {
      // A status that the cluster will never take must not hold up the work itself.
      if (!(error instanceof TransientError) || error.code !== 'ClusterRejected') throw error;
      return log.error({ machine: refText(machine.ref), error: error.message }, 'status not written');
    }
    if (this.machine.shownPhase === machine.shownPhase) return;
    meter.phaseReached(phase, clock.now() - machine.createdAt);
    log.info({ machine: refText(machine.ref), phase }, `Machine is ${phase}`);
  }
}
