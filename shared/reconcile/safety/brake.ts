import { type Reason, reason } from '../../errors/reason.ts';
import { isLastingRefusal } from '../../kubernetes/client.ts';
import { afterFailure, brakeReason, cloudKey, cloudLabel, isEngaged } from '../../lifecycle/controls.ts';
import { DEAD_LETTER_VERSION, deadLetterId } from '../../lifecycle/dead-letter.ts';
import { currentRecord, hasJoined, type Machine } from '../../lifecycle/machine.ts';
import type { CloudRecord } from '../../lifecycle/record.ts';
import { eachMachine } from '../../machines/list.ts';
import type { MachineApi } from '../../machines/machine-api.ts';
import { sendDeadLetters } from '../dead-letters.ts';
import type { Runtime } from '../runtime.ts';
import { updateControls } from './controls.ts';

/** Counts the failure of a joined Machine before it happens. Returns why it may not, if too many have or it cannot be counted. */
export function askBrake(
  runtime: Runtime,
  api: MachineApi,
  machine: Machine,
  cloud: CloudRecord,
): Promise<Reason | undefined> {
  return countFailure(runtime, api, machine, cloud).catch((error: unknown) => {
    if (!isLastingRefusal(error)) throw error;
    return reason(error.code, `The failure brake cannot keep count. ${error.message}`);
  });
}

async function countFailure(
  runtime: Runtime,
  api: MachineApi,
  machine: Machine,
  cloud: CloudRecord,
): Promise<Reason | undefined> {
  const { namespace } = machine.ref;
  const key = cloudKey(cloud);
  const now = runtime.clock.now();

  // Those that failed lately still count, even if a health check has deleted them since.
  const countJoined = async (failed: string[]): Promise<number> => {
    const uids = new Set(failed);
    await eachMachine(runtime, api, { namespace }, ({ machine: other }) => {
      const record = currentRecord(other);
      if (record?.cloud && cloudKey(record.cloud) === key && hasJoined(other, record) && !record.failure)
        uids.add(other.uid);
    });
    return uids.size;
  };
  let movedIt = false;
  const { brakes } = await updateControls(runtime, namespace, async (controls) => {
    const before = controls.brakes[key] ?? { cloud: cloudLabel(cloud.credentials), failed: {} };
    const after = await afterFailure(before, machine.uid, now, countJoined);
    movedIt = after !== before;
    return { ...controls, brakes: { ...controls.brakes, [key]: after } };
  });

  const brake = brakes[key];
  if (!brake?.engaged || !isEngaged(brake, now)) return undefined;
  const cause = brakeReason(brake);
  const { since, announced } = brake.engaged;
  // The delivery that engaged it says so. Should it crash first, the next to renew it does.
  if (!announced && movedIt) {
    const { authUrl, region, projectId } = cloud;
    const id = deadLetterId([namespace, key], 'stuck', cause.code);
    const about = { namespace, cloud: { authUrl, region, projectId } };
    await sendDeadLetters(runtime, [
      { v: DEAD_LETTER_VERSION, id, kind: 'stuck', step: 'poll', cause, since, at: now, tries: 0, ...about },
    ]);
    await updateControls(runtime, namespace, (controls) => {
      const latest = controls.brakes[key];
      if (!latest?.engaged) return controls;
      return {
        ...controls,
        brakes: { ...controls.brakes, [key]: { ...latest, engaged: { ...latest.engaged, announced: true } } },
      };
    });
  }
  return cause;
}
