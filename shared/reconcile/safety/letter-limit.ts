import { isLastingRefusal } from '../../kubernetes/client.ts';
import type { DeadLetter } from '../../lifecycle/dead-letter.ts';
import { CLOUD_WIDE, problemId } from '../../lifecycle/problem.ts';
import type { Runtime } from '../runtime.ts';
import { updateControls } from './controls.ts';

const MAX_LETTERS = 10;

/** Lets a few `stuck` letters stand for a problem of many Machines, and one for an outage. Returns the letter to send, if any. */
export async function withinLetterLimit(
  runtime: Runtime,
  namespace: string,
  letter: DeadLetter,
): Promise<DeadLetter | undefined> {
  const { id, kind, cause } = letter;
  // Each Failed Machine has a letter of its own. It is the sets that keep those few.
  if (kind !== 'stuck') return letter;
  const key = letter.problem ?? problemId(kind, cause, letter.machine?.name);
  const isOutage = CLOUD_WIDE.includes(cause.code);
  const stored = await updateControls(runtime, namespace, (controls) => {
    const { ids = [] } = controls.letters?.[key] ?? {};
    if (ids.includes(id) || ids.length >= (isOutage ? 1 : MAX_LETTERS)) return controls;
    return { ...controls, letters: { ...controls.letters, [key]: { ids: [...ids, id], at: runtime.clock.now() } } };
  }).catch((error: unknown) => {
    if (!isLastingRefusal(error)) throw error;
  });
  // Where the Machines cannot agree, as in a namespace that is being deleted, each sends its own.
  if (!stored) return letter;
  if (!stored.letters?.[key]?.ids.includes(id)) return undefined;
  const message = `${cause.message} Other Machines that meet this send no letter of their own.`;
  return isOutage ? { ...letter, cause: { ...cause, message } } : letter;
}
