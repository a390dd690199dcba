import { type DeadLetter, refText } from '../lifecycle/dead-letter.ts';
import { letterEntry } from './history-entries.ts';
import { outgoingDeadLetter } from './messages.ts';
import type { Runtime } from './runtime.ts';

export async function sendDeadLetters(runtime: Runtime, letters: readonly DeadLetter[]): Promise<void> {
  const { queues, recorder, meter, log } = runtime;
  if (letters.length > 0) await queues.send(letters.map(outgoingDeadLetter));
  recorder.add(letters.map((letter) => letterEntry(letter, runtime.namespace)));
  for (const { id, kind, cause, machine, step } of letters) {
    meter.letterSent(kind, cause.code);
    log.warn(
      { machine: machine && refText(machine), step, letter: id, kind, code: cause.code },
      `Dead letter: ${cause.message}`,
    );
  }
}
