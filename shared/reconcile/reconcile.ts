import { TransientError } from '../errors/errors.ts';
import { Conflict } from '../kubernetes/client.ts';
import { readmit } from '../lifecycle/admit.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import { currentRecord, type Machine } from '../lifecycle/machine.ts';
import { isOursToTouch, nextLook, type Route, route, type StepName, stepOf } from '../lifecycle/route.ts';
import type { MachineApi } from '../machines/machine-api.ts';
import { backoffMs } from '../platform/backoff.ts';
import { SECOND, steady } from '../platform/clock.ts';
import { linkNode } from './link-node.ts';
import { NotStored } from './lost-writes.ts';
import { MachineStore } from './machine-store.ts';
import { outgoing, type WakeUp, wakeUp } from './messages.ts';
import { runStep, type StepResult } from './run-step.ts';
import type { Runtime } from './runtime.ts';
import { takeOverStateIn } from './safety/take-over.ts';
import type { Step } from './step.ts';
import { apiNotServed, leaveForAnother } from './unserved.ts';

const MAX_TRIES_OF_REPEATED = 3;
/** A step that has waited this long for room still has the time to end within its invocation. */
const INVOCATION_PATIENCE_MS = 30 * SECOND;

/**
 * Handles a wake-up. It takes `step` only if that is the one that the Machine needs now, and otherwise passes the
 * wake-up to the function that has it. The retry function has no step of its own.
 */
export async function reconcile(runtime: Runtime, received: WakeUp, step?: Step): Promise<void> {
  const queue = step?.name ?? 'retry';
  const { queues, log, random, meter } = runtime;
  const clock = steady(runtime.clock);
  const started = clock.now();
  const api = runtime.apis.find(({ name }) => name === received.machine.api);
  if (!api) {
    await leaveForAnother(runtime, 'retry', received, apiNotServed(received.machine.api));
    return meter.step(queue, 'passed-on', clock.now() - started);
  }
  const wake = { ...received, passes: undefined };
  let result: string;
  try {
    result = await deliver(runtime, api, wake, step);
  } catch (error) {
    // The Machine could not be read or written, so the message itself has to carry the retry.
    const again = { ...wake, try: wake.try + 1 };
    if (error instanceof Conflict) {
      await queues.send([outgoing(queue, again, Math.min(wake.try, 30) * SECOND)]);
      result = 'conflict';
    } else if (error instanceof TransientError) {
      log.warn({ machine: refText(wake.machine), step: queue, code: error.code }, error.message);
      if (deservesRetry(again, error))
        await queues.send([outgoing('retry', again, backoffMs(again.try, random.fraction(), error.retryAfterMs))]);
      result = 'retry';
    } else throw error;
  }
  meter.step(queue, result, clock.now() - started);
}

/** The forwarder repeats its own wake-ups. Retrying each for good would pile them up behind an outage. */
function deservesRetry({ why, try: tries }: WakeUp, error: TransientError): boolean {
  // The forwarder sees what is missing too, and a full list repeats what a scan found.
  if (error instanceof NotStored) return why === 'survey' && tries <= MAX_TRIES_OF_REPEATED;
  return why === 'continue' || why === 'survey' || tries <= MAX_TRIES_OF_REPEATED;
}

async function deliver(runtime: Runtime, api: MachineApi, wake: WakeUp, step?: Step): Promise<string> {
  const { queues, clock, policy } = runtime;
  const takeOver = await takeOverStateIn(runtime, api, wake.machine.namespace);
  if (!takeOver.acts) return 'dropped';
  const store = await MachineStore.open(runtime, api, wake.machine);
  if (store?.machine.stored.kind === 'newer' && wake.why === 'report') {
    await reportNewer(runtime, store, store.machine.stored.version);
  }
  if (!store || (wake.why === 'overdue' && runtime.limiter.isUnderWay(store.machine))) return 'dropped';
  if (wake.node !== undefined && policy.linkNodes && isOursToTouch(store.machine))
    await linkNode(runtime, store, wake.node);
  // An outdated record must not overwrite what another controller has reported since.
  const outdated =
    store.record && !store.machine.paused && readmit(store.machine, store.record, clock.now(), takeOver.epoch);
  if (!outdated) await store.syncStatus();

  const due = dueFor(outdated ? { ...wake, why: 'survey' } : wake, store.machine, runtime);
  // Only the chain's own continuation may wait for its time. Any other early wake-up would be a second chain.
  if (!due || (due.at > clock.now() && wake.why !== 'continue')) return 'dropped';
  if (due.at > clock.now() || due.step !== step?.name) {
    await queues.send([outgoing(due.step, wake, due.at - clock.now())]);
    return 'passed-on';
  }

  // Admission calls no cloud, so that every new Machine shows a phase however busy its cloud is.
  if (store.record) runtime.stepAside?.();
  const slot = store.record
    ? await runtime.limiter.enter(store.machine, due.step, runtime.signal && INVOCATION_PATIENCE_MS)
    : { waited: false, leave: () => undefined };
  if (!slot) {
    // The forwarder repeats this one. Sent back, it would be a second chain for as long as the pool is full.
    if (wake.why === 'overdue') return 'dropped';
    const delayMs = runtime.limiter.comeBackMs(store.machine, due.step, runtime.random.fraction());
    await queues.send([outgoing(due.step, wake, delayMs)]);
    return 'passed-on';
  }
  let result: StepResult;
  try {
    // Another delivery may have taken the step, or be taking it, by now.
    const latest = !slot.waited ? due : (await store.reload()) ? dueFor(wake, store.machine, runtime) : undefined;
    if (latest?.step !== due.step || latest.at > clock.now()) return 'dropped';
    result = await runStep(runtime, store, step);
  } finally {
    slot.leave();
  }
  if (result === 'released' || result === 'superseded') return result;
  await store.syncStatus();
  await enqueueNext(runtime, store.machine);
  return result;
}

function dueFor(wake: WakeUp, machine: Machine, { policy, clock }: Runtime): Route | undefined {
  if (!isOursToTouch(machine)) return undefined;
  if (wake.why === 'survey') return { step: stepOf(machine), why: 'change', at: 0 };
  const superseded = wake.chain !== undefined && wake.chain !== currentRecord(machine)?.chain;
  return superseded ? undefined : (wake.why === 'continue' ? route : nextLook)(machine, policy, clock.now());
}

async function reportNewer({ log }: Runtime, store: MachineStore, version: number): Promise<void> {
  const message = `The record is of version ${version}, from a newer machineq. This copy leaves the Machine alone.`;
  log.warn({ machine: refText(store.machine.ref), code: 'NewerVersion' }, message);
  await store.announce({ type: 'Warning', reason: 'NewerVersion', message });
}

/** Queues the step that the Machine needs next, if any. */
export async function enqueueNext(runtime: Runtime, machine: Machine): Promise<void> {
  const next = route(machine, runtime.policy, runtime.clock.now());
  const record = currentRecord(machine);
  if (!next) return;
  const queue: StepName | 'retry' = record?.waitingOn?.tries && next.why === 'schedule' ? 'retry' : next.step;
  await runtime.queues.send([
    outgoing(queue, wakeUp(machine.ref, 'continue', record?.chain), next.at - runtime.clock.now()),
  ]);
}
