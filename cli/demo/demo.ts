import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { destination, pino, stdTimeFunctions } from 'pino';
import { UserError } from '../../shared/platform/user-error.ts';
import { messageOf, plain } from '../../shared/text/plain.ts';
import { EXIT } from '../exit-codes.ts';
import { Terminal } from '../terminal/terminal.ts';
import { paragraph, type Tone } from '../terminal/text.ts';
import { type RunningConsole, startConsole } from '../ui/server/console.ts';
import { CheckFailed, Checks } from './checks.ts';
import { consoleLines, handOver } from './keep.ts';
import { INCIDENTS } from './script.ts';
import { Show } from './show.ts';
import { openStage } from './stage.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const LOG_LINES_ON_FAILURE = 15;

/** Returns the exit code. */
export async function runDemo({ aws = false, keep = false }): Promise<number> {
  // Everything here is on loopback, where a proxy could not reach it.
  for (const name of Object.keys(process.env)) if (/^https?_proxy$/i.test(name)) delete process.env[name];
  const stop = new AbortController();
  for (const name of STOP_SIGNALS) process.on(name, () => stop.abort(name));

  const terminal = new Terminal();
  const simulated = aws ? 'AWS, the cloud and the cluster' : 'The cloud and the cluster';
  const conclude = (text: string, tone: Tone): void =>
    terminal.print(['', ...paragraph(terminal, { text: `${text} ${simulated} were simulated.`, tone })]);
  const folder = temporaryFolder();
  const logFile = join(folder, 'controller.log');
  const log = pino<never>({ base: undefined, timestamp: stdTimeFunctions.isoTime }, destination(logFile));
  const stage = await openStage(folder, log, { aws });
  stage.running.catch((crash: unknown) => stop.abort(crash));

  let ui: RunningConsole | undefined;
  try {
    await new Show(terminal, stage, new Checks(stop.signal)).play({ keep });
    if (keep) {
      ui = await startConsole(stage.runtime, { server: stage.wires.cluster.origin });
      terminal.print([...handOver(terminal, stage, logFile), ...consoleLines(terminal, stage, ui.url)]);
    }
    conclude(`All ${INCIDENTS.length} promises were kept.`, 'good');
    if (keep && !stop.signal.aborted) await once(stop.signal, 'abort');
    if (stop.signal.reason instanceof Error) throw stop.signal.reason;
    return EXIT.ok;
  } catch (error) {
    const signal = STOP_SIGNALS.find((name) => name === error);
    if (signal) {
      conclude('Stopped before the end.', 'warning');
      return 128 + constants.signals[signal];
    }
    if (!(error instanceof CheckFailed)) throw error;
    const lines = readFileSync(logFile, 'utf8').trimEnd().split('\n').slice(-LOG_LINES_ON_FAILURE);
    terminal.print(['', "The end of the controller's log:", ...lines.map((line) => plain(line))]);
    conclude('A check failed.', 'bad');
    return EXIT.problems;
  } finally {
    await ui?.close();
    await stage.close();
  }
}

/** Removed however the process exits, as when a reader closes the pipe. */
function temporaryFolder(): string {
  try {
    const folder = mkdtempSync(join(tmpdir(), 'machineq-demo-'));
    process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
    return folder;
  } catch (error) {
    throw new UserError(`The demo needs a temporary folder (set TMPDIR): ${messageOf(error)}`);
  }
}
