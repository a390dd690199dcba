import { Command, InvalidArgumentError } from 'commander';
import { DIALECTS, type DialectName } from './dialects.ts';
import { extensionsOf, parseScript, runScript, type Script, scriptText } from './exhaustive.ts';
import { runSeed } from './random.ts';
import { failureReport, shortened } from './report.ts';

const MAX_REPORTS = 3;

function count(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

const options = new Command('npm run simulate --')
  .description('Plays seeded histories against the real functions, and checks the promises after every event.')
  .option('--seed <n>', 'the first seed', count, 1)
  .option('--runs <n>', 'how many seeds, counting up', count, 1)
  .option('--singles', 'instead: one fault at each call of a create and delete, for each API and shape')
  .option('--pairs', 'instead: every pair of such faults, for a plain Machine')
  .option('--script <text>', 'instead: one script, as a failure of --singles or --pairs prints it')
  .option('--trace', 'print all that happens')
  .parse()
  .opts();

const totals = { histories: 0, calls: 0, faults: 0, violations: 0 };
const started = performance.now();
// Thrown errors are routine here, and their stacks would take a tenth of the time.
if (!options.trace) Error.stackTraceLimit = 0;

type Played = Pick<Awaited<ReturnType<typeof runSeed>>, 'violation' | 'trace'>;

async function play<T extends Played>(run: (traced: boolean) => Promise<T>, replayFlags: string) {
  const result = await run(options.trace);
  if (options.trace) console.log(result.trace!.map(shortened).join('\n'));
  if (result.violation) {
    const brief = ++totals.violations > MAX_REPORTS || options.trace;
    const { promise, detail } = result.violation;
    console.log(
      brief
        ? `${replayFlags}: "${promise}": ${shortened(detail)}`
        : `${failureReport(result.violation, (await run(true)).trace!, replayFlags)}\n`,
    );
  }
  if (++totals.histories % 5000 === 0)
    console.error(`${totals.histories} histories so far, ${totals.violations} violations`);
  return result;
}

async function explore(script: Script, depth: number) {
  const result = await play((traced) => runScript(script, { traced }), `--script ${scriptText(script)}`);
  totals.calls += result.calls.length;
  totals.faults += script.faults.length;
  if (depth > 0 && !result.violation) for (const next of extensionsOf(script, result)) await explore(next, depth - 1);
}

if (options.script) await explore(parseScript(options.script), 0);
else if (options.pairs) await explore({ dialect: 'openshift', shape: 'plain', faults: [] }, 2);
else if (options.singles) {
  for (const dialect of Object.keys(DIALECTS) as DialectName[]) {
    for (const shape of ['plain', 'full'] as const) await explore({ dialect, shape, faults: [] }, 1);
  }
} else {
  for (let seed = options.seed; seed < options.seed + options.runs; seed++) {
    const { calls, faults } = await play((traced) => runSeed(seed, { traced }), `--seed ${seed}`);
    totals.calls += calls;
    totals.faults += faults;
  }
}

const seconds = Math.round((performance.now() - started) / 1000);
console.log(
  `${totals.histories} histories, ${totals.calls} calls, ${totals.faults} faults, ${totals.violations} violations, in ${seconds} s`,
);
process.exitCode = totals.violations > 0 ? 1 : 0;
