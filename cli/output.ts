import { SECOND } from '../shared/platform/clock.ts';
import { EXIT } from './exit-codes.ts';

/** What a reader that has stopped may leave us holding. */
const MAX_BACKLOG_BYTES = 2 ** 20;
const LAST_WORDS_MS = 2 * SECOND;

const ignore = (): void => undefined;

function giveUp(error: NodeJS.ErrnoException): never {
  // A reader such as `head` may close the pipe before we have finished.
  if (error.code === 'EPIPE') process.exit(EXIT.ok);
  process.stderr.write(`machineq: cannot write to standard output: ${error.message}\n`);
  process.exit(EXIT.usage);
}

/** A command is there for its output, and ends without it. Without standard error, the exit code still tells. */
export function guardOutput(): void {
  process.stdout.on('error', giveUp);
  process.stderr.on('error', ignore);
}

/** Standard output for a log, which is never worth stopping for. `resumed` is told how many lines were dropped. */
export function lossyOutput(resumed: (dropped: number) => void): (line: string) => void {
  const { stdout } = process;
  stdout.off('error', giveUp).on('error', ignore);
  let dropped = 0;
  const written = (error?: Error | null): void => {
    if (error) dropped++;
    else if (dropped > 0 && stdout.writableLength === 0) {
      const count = dropped;
      dropped = 0;
      resumed(count);
    }
  };
  return (line) => {
    if (stdout.writableLength > MAX_BACKLOG_BYTES) dropped++;
    else stdout.write(line, written);
  };
}

/** Lines that nobody reads would keep the process alive. */
export function abandonOutputSoon(): void {
  if (process.stdout.writableLength > 0) setTimeout(() => process.exit(), LAST_WORDS_MS).unref();
}
