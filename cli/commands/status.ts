import type { Command } from 'commander';
import { TransientError } from '../../shared/errors/errors.ts';
import { fleetStatus, type FleetStatus, needsAttention } from '../../shared/operations/fleet-status.ts';
import { SECOND, timestamp } from '../../shared/platform/clock.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { withNotes } from '../help.ts';
import { type Dialogue, jsonText, operate, type OperatorOptions, withOperatorOptions } from '../operator.ts';
import { duration, wholeNumber } from '../options.ts';
import { paragraph } from '../terminal/text.ts';
import { pageFor } from '../views/present.ts';
import { statusLines } from '../views/status.ts';

const INTERVAL_MS = 2 * SECOND;

type Options = OperatorOptions & { watch?: boolean; interval?: number; limit: number };

export function addStatus(program: Command): void {
  const command = program
    .command('status')
    .description('show the fleet by phase, what each unsettled Machine waits for, and the queues')
    .option('-w, --watch', 'keep it up to date until Ctrl-C; with --json, a line for each change')
    .option('--interval <duration>', 'the pause between looks of --watch (default: 2s)', duration(SECOND))
    .option('--limit <rows>', 'how many Machines to print; --json has all', wholeNumber(1, 1_000_000), 20);
  withNotes(command, {
    exits: {
      1: 'a Machine is in trouble; the controller is gone, frozen, braked or standing by; or the queues cannot be read',
    },
  });
  withOperatorOptions(command).action((options: Options) =>
    operate(options, 'reads', async ({ runtime }, dialogue) => {
      dialogue.progress('Reading the Machines');
      const status = await fleetStatus(runtime);
      if (options.watch) return watch(runtime, dialogue, options, status);
      const problems = needsAttention(status) || (status.queueError !== undefined && !status.queueCommand);
      dialogue.report(status, (out) => statusLines(pageFor(out, runtime, options), status, options.limit), {
        problems,
      });
    }),
  );
}

/** Once the first look has worked, an outage is shown and outlasted. */
async function watch(runtime: Runtime, dialogue: Dialogue, options: Options, first: FleetStatus): Promise<never> {
  const { out } = dialogue;
  const { clock } = runtime;
  dialogue.progress();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(0));
  let said: string | undefined;
  for (let look: FleetStatus | { at: string; error: string } = first; ;) {
    const page = pageFor(out, runtime, options);
    const lines = [
      ...paragraph(page, { text: look.at, tone: 'faint' }),
      ...('error' in look
        ? paragraph(page, { text: look.error, tone: 'bad' })
        : statusLines(page, look, options.limit)),
    ];
    const news = gistOf(look);
    if (out.live && !options.json) out.showPanel(lines);
    else if (news !== said) out.print(options.json ? [jsonText(look, 0)] : [...lines, '']);
    said = news;

    await clock.sleep(options.interval ?? INTERVAL_MS);
    look = await fleetStatus(runtime).catch((error: unknown) => {
      if (!(error instanceof TransientError)) throw error;
      return { at: timestamp(clock.now()), error: error.message };
    });
  }
}

/** The time and the work queues' depths move all the time, and are no news by themselves. */
function gistOf(look: FleetStatus | { error: string }): string {
  if ('error' in look) return look.error;
  const unsettled = look.unsettled.map((one) => ({ ...one, until: undefined }));
  const ageless = {
    controllers: look.controllers.map(({ state }) => state),
    unattendedSets: look.unattendedSets.length,
  };
  return JSON.stringify({ ...look, ...ageless, unsettled, at: undefined, queues: look.queues?.['dead-letter'] });
}
