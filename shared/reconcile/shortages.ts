import { TransientError } from '../errors/errors.ts';
import { isLastingRefusal } from '../kubernetes/client.ts';
import { cloudLabel, kept } from '../lifecycle/controls.ts';
import type { Decision } from '../lifecycle/decision.ts';
import { currentShortages, probeDueAt, type Shortages, withRefusal } from '../lifecycle/shortages.ts';
import type { Context } from './context.ts';
import { readControls, updateControls } from './safety/controls.ts';
import { takeOverStateIn } from './safety/take-over.ts';

/** A Machine that has had no trouble makes do with what was read a moment ago. */
export async function readShortages(context: Context): Promise<Shortages> {
  const { runtime, situation } = context;
  const { machine, record } = situation;
  const troubled = record.failedBuilds ?? record.waitingOn;
  const stored = troubled
    ? (await readControls(runtime, machine.ref.namespace)).shortages
    : await recentShortages(context);
  return currentShortages(stored, runtime.clock.now());
}

/** False if another Machine has just become the probe. */
export async function claimProbe(context: Context, key: string): Promise<boolean> {
  const machine = context.situation.machine.ref.name;
  try {
    const stored = await changeShortages(context, (shortages, at) => {
      const shortage = shortages[key];
      if (!shortage || at < probeDueAt(shortage, machine)) return shortages;
      return { ...shortages, [key]: { ...shortage, probe: { machine, at } } };
    });
    return !stored[key] || stored[key].probe?.machine === machine;
  } catch (error) {
    if (isLastingRefusal(error)) return true;
    throw error;
  }
}

/** Tells the other Machines that a build found no room, or found some again. Best effort: they can find out too. */
export async function shareEndOfBuild(context: Context, { record, outcome }: Decision<unknown>): Promise<void> {
  const { machine, record: before } = context.situation;
  const { candidate, bootAt = 0 } = record.attempt ?? {};
  if (!candidate || !record.cloud || before.provisionedAt !== undefined) return;
  const isDisproven = ({ [candidate.key]: shortage }: Shortages): boolean => !!shortage && bootAt > shortage.lastAt;
  try {
    if (outcome.kind === 'retry' && outcome.cause.code === 'NoCapacity') {
      const about = { cloud: cloudLabel(record.cloud.credentials), cause: outcome.cause };
      await changeShortages(context, (shortages, lastAt) =>
        withRefusal(shortages, candidate, { ...about, lastAt, lastMachine: machine.ref.name }),
      );
    } else if (record.provisionedAt !== undefined && isDisproven(await recentShortages(context))) {
      await changeShortages(context, (all) => kept(all, (_, key) => key !== candidate.key || !isDisproven(all)));
    }
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    context.runtime.log.warn(
      { namespace: machine.ref.namespace, code: error.code },
      `Shortage not shared: ${error.message}`,
    );
  }
}

async function recentShortages({ runtime, api, situation }: Context): Promise<Shortages> {
  return (await takeOverStateIn(runtime, api, situation.machine.ref.namespace)).controls.shortages ?? {};
}

async function changeShortages(
  { runtime, situation }: Context,
  change: (shortages: Shortages, now: number) => Shortages | undefined,
): Promise<Shortages> {
  const stored = await updateControls(runtime, situation.machine.ref.namespace, (controls) => {
    const now = runtime.clock.now();
    return { ...controls, shortages: kept(change(currentShortages(controls.shortages, now), now), () => true) };
  });
  return stored.shortages ?? {};
}
