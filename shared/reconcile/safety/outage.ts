import { isLastingRefusal } from '../../kubernetes/client.ts';
import { KubeObject } from '../../kubernetes/objects.ts';
import { cloudLabel } from '../../lifecycle/controls.ts';
import type { DeadLetter } from '../../lifecycle/dead-letter.ts';
import { currentRecord, type Machine } from '../../lifecycle/machine.ts';
import { NOTHING_RELATED } from '../../machines/related.ts';
import type { Runtime } from '../runtime.ts';
import { updateControls } from './controls.ts';

/** These befall every Machine on a cloud alike. */
export const CLOUD_WIDE = ['CloudUnavailable', 'CloudThrottled', 'LoginFailed', 'CellDown'];

/**
 * Lets one `stuck` letter stand for a cloud's outage. The first Machine to notice sends it, and the others stay quiet
 * for as long as that one is still held up. Returns the letter to send, if any.
 */
export async function oncePerOutage(
  runtime: Runtime,
  machine: Machine,
  letter: DeadLetter,
): Promise<DeadLetter | undefined> {
  const credentials = currentRecord(machine)?.cloud?.credentials ?? machine.credentials;
  if (letter.kind !== 'stuck' || !CLOUD_WIDE.includes(letter.cause.code) || !credentials) return letter;
  const { api, namespace, name } = machine.ref;
  const key = `${cloudLabel(credentials)}/${letter.cause.code}`;

  const stillHeldUp = async (speaker: { api: string; name: string; letter: string }): Promise<boolean> => {
    const its = runtime.apis.find((candidate) => candidate.name === speaker.api);
    const object = its && (await runtime.kube.get({ ...its.resource, namespace, name: speaker.name }, KubeObject));
    return Boolean(
      object && currentRecord(its.read(object, NOTHING_RELATED).machine)?.notified?.includes(speaker.letter),
    );
  };
  const stored = await updateControls(runtime, namespace, async (controls) => {
    const speaker = controls.outages[key];
    if (speaker && (speaker.letter === letter.id || (await stillHeldUp(speaker)))) return controls;
    return { ...controls, outages: { ...controls.outages, [key]: { api, name, letter: letter.id } } };
  }).catch((error: unknown) => {
    if (!isLastingRefusal(error)) throw error;
  });
  // Where the Machines cannot agree on one letter, as in a namespace that is being deleted, each sends its own.
  if (!stored) return letter;
  if (stored.outages[key]?.letter !== letter.id) return undefined;
  const message = `${letter.cause.message} Other Machines that meet this on the same cloud send no letter of their own.`;
  return { ...letter, cause: { ...letter.cause, message } };
}
