import { bootFaultText, isConclusive } from '../../lifecycle/boot-faults.ts';
import { faultIn } from '../../lifecycle/console-log.ts';
import { refText } from '../../lifecycle/dead-letter.ts';
import { SECOND } from '../../platform/clock.ts';
import { UserError } from '../../platform/user-error.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { printableLines } from '../../text/plain.ts';
import { locate } from '../explain/locate.ts';
import { ownServer } from './own-server.ts';

export const DEFAULT_LOG_LINES = 1000;
const HOST_TIMEOUT_MS = 20 * SECOND;

export interface ConsoleLog {
  machine: string;
  serverId: string;
  /** The guest's own text, without anything that could drive a terminal. */
  lines: string[];
  /** What machineq recognises in them. */
  finding?: { fault: string; message: string };
}

/** It is read for this one reader, and kept nowhere. */
export async function readConsoleLog(runtime: Runtime, typed: string, lines = DEFAULT_LOG_LINES): Promise<ConsoleLog> {
  const located = await locate(runtime, typed);
  if ('life' in located)
    throw new UserError(
      `Machine ${refText(located.life)} is gone, and its console log with it. "machineq explain" shows what was found in it.`,
    );
  const machine = refText(located.member.machine.ref);
  const own = await ownServer(runtime, located.member);
  if ('why' in own) throw new UserError(`Machine ${machine} has no console log. ${own.why}`);
  const log = await own.cloud.compute.consoleLog(own.server.id, lines, HOST_TIMEOUT_MS);
  const fault = faultIn(log);
  const finding = isConclusive(fault) || fault === 'empty' ? { fault, message: bootFaultText(fault) } : undefined;
  return { machine, serverId: own.server.id, lines: printableLines(log), finding };
}
