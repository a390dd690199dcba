import { noneIfTransient } from '../errors/errors.ts';
import { isLastingRefusal } from '../kubernetes/client.ts';
import type { BootFault } from '../lifecycle/boot-faults.ts';
import { faultIn } from '../lifecycle/console-log.ts';
import { type ConsoleReadings, type Controls, kept } from '../lifecycle/controls.ts';
import { specDigest } from '../lifecycle/machine.ts';
import type { Diagnosis } from '../lifecycle/record.ts';
import { MINUTE, SECOND } from '../platform/clock.ts';
import { updateControls } from './safety/controls.ts';
import type { Acting } from './step.ts';

const LOG_LINES = 1000;
/** All that a dead host can cost a step. */
const HOST_TIMEOUT_MS = 4 * SECOND;
/** So many servers speak for a set, and as many again if theirs cannot be read. */
const SPEAKERS = 3;
const SPEAKS_FOR_MS = 5 * MINUTE;
/** A reader that has said nothing by then has crashed. */
const READING_MS = 15 * SECOND;

type Finding = Pick<Diagnosis, 'fault' | 'from'>;

/** Finds out why no Node has joined from the server. It has no fault while only others of the set are being read. */
export async function diagnose(acting: Acting, serverId: string): Promise<Finding> {
  const { runtime, store, machine } = acting;
  if (await store.api.awaitsApproval?.(runtime, machine.ref.name).catch(noneIfTransient))
    return { fault: 'certificate-request' satisfies BootFault };
  if (machine.set === undefined) return { fault: await readConsole(acting, serverId) };

  const { name } = machine.ref;
  const at = runtime.clock.now();
  // Where the cluster will not keep count, each reads its own.
  const readings = await changeReadings(acting, (all) =>
    name in all || !hasRoom(all) ? all : { ...all, [name]: { at } },
  ).catch((error: unknown) => (isLastingRefusal(error) ? { [name]: { at } } : (noneIfTransient(error) ?? {})));
  if (!(name in readings)) return commonest(readings);
  const fault = await readConsole(acting, serverId);
  await changeReadings(acting, (all) => ({ ...all, [name]: { at, fault } })).catch(noneIfTransient);
  return { fault };
}

async function readConsole({ cloud }: Acting, serverId: string): Promise<BootFault> {
  const log = await (await cloud()).compute.consoleLog(serverId, LOG_LINES, HOST_TIMEOUT_MS).catch(noneIfTransient);
  return log === undefined ? 'unreadable' : faultIn(log);
}

function hasRoom(readings: ConsoleReadings): boolean {
  const all = Object.values(readings);
  return all.length < 2 * SPEAKERS && all.filter(({ fault }) => fault !== 'unreadable').length < SPEAKERS;
}

function commonest(readings: ConsoleReadings): Finding {
  const all = Object.entries(readings).map(([from, { fault }]) => ({ from, fault }));
  const votes = ({ fault }: Finding): number =>
    fault === 'unreadable' ? 0 : all.filter((other) => other.fault === fault).length;
  if (all.some(({ fault }) => fault === undefined)) return {};
  return all.sort((a, b) => votes(b) - votes(a))[0] ?? {};
}

async function changeReadings(
  { runtime, machine }: Acting,
  change: (readings: ConsoleReadings) => ConsoleReadings,
): Promise<ConsoleReadings> {
  // A set's new spec may be the very thing that mends the fault.
  const key = `${machine.set}/${specDigest(machine)}`;
  const stored = await updateControls(runtime, machine.ref.namespace, (controls) => {
    const consoles = current(controls, runtime.clock.now());
    return { ...controls, consoles: { ...consoles, [key]: change(consoles[key] ?? {}) } };
  });
  return stored.consoles?.[key] ?? {};
}

function current({ consoles = {} }: Controls, now: number): Record<string, ConsoleReadings> {
  return Object.fromEntries(
    Object.entries(consoles).flatMap(([key, readings]) => {
      const fresh = kept(readings, ({ at, fault }) => Math.abs(now - at) < (fault ? SPEAKS_FOR_MS : READING_MS));
      return fresh ? [[key, fresh]] : [];
    }),
  );
}
