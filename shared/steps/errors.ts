import { cause, InvalidSpec, Trouble } from '../lifecycle/causes.ts';
import type { Outcome } from '../lifecycle/decision.ts';
import { refText } from '../lifecycle/letters.ts';
import type { Machine } from '../lifecycle/machine.ts';
import type { Runtime } from './runtime.ts';

export type Unsuccessful = Extract<Outcome, { kind: 'retry' | 'fail' }>;

/** Only a spec that can never work fails a Machine. A fault of our own is retried like any other trouble. */
export function outcomeOfError({ log }: Runtime, machine: Machine, error: unknown): Unsuccessful {
  if (error instanceof InvalidSpec) return { kind: 'fail', cause: error.cause };
  if (error instanceof Trouble) return { kind: 'retry', cause: error.cause, retryAfterMs: error.retryAfterMs };
  const { name, frames } = crashOf(error);
  log.error({ machine: refText(machine.ref), error: name, frames }, 'step crashed');
  return { kind: 'retry', cause: cause('InternalError', `machineq crashed with ${name} ${frames[0] ?? ''}`) };
}

/** Without its message, which may quote whatever was being handled. */
export function crashOf(error: unknown): { name: string; frames: string[] } {
  if (!(error instanceof Error)) return { name: typeof error, frames: [] };
  const lines = (error.stack ?? '').split('\n').slice(error.message.split('\n').length);
  return { name: error.name, frames: lines.map((line) => line.trim()).filter((line) => line.startsWith('at ')) };
}
