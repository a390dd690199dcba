import { type DeadLetter, refText } from '../lifecycle/dead-letter.ts';
import { outgoingDeadLetter } from './messages.ts';
import type { Runtime } from './runtime.ts';

export async function sendDeadLetters({ queues, meter, log }: Runtime, letters: readonly DeadLetter[]): Promise<void> {
  if (letters.length > 0) await queues.send(letters.map(outgoingDeadLetter));
  for (const { id, kind, cause, machine, step } of letters) {
    meter.letterSent(kind, cause.code);
    log.warn(
      { machine: machine && refText(machine), step, letter: id, kind, code: cause.code },
      `Dead letter: ${cause.message}`,
    );
  }
}
