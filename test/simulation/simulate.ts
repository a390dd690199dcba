import { fork } from 'node:child_process';
import { Command, Option } from 'commander';
import { wholeNumber } from '../../cli/options.ts';
import { Campaign, type Plan, type Totals } from './campaign.ts';
import { DIALECTS } from './dialects.ts';
import { THEMES } from './themes/themes.ts';

const countFrom = (least: number) => wholeNumber(least, 999_999_999);

const plan = new Command('npm run simulate --')
  .description('Plays seeded histories against the real functions, and checks the promises after every event.')
  .option('--seed <n>', 'the first seed', countFrom(0), 1)
  .option('--runs <n>', 'how many seeds, counting up', countFrom(1), 1)
  .option('--singles', 'instead: one fault at each call of a create and delete, for each API and shape')
  .addOption(
    new Option('--pairs [api]', 'instead: every pair of such faults, for a plain Machine')
      .choices(Object.keys(DIALECTS))
      .preset('openshift'),
  )
  .option('--script <text>', 'instead: one script, as a failure of --singles or --pairs prints it')
  .addOption(new Option('--theme <name>', 'give every seed that can have it this theme').choices(Object.keys(THEMES)))
  .option('--lambda', 'run every seed in the shape of the Lambda stack')
  .option('--trace', 'print all that happens')
  .addOption(
    new Option('--jobs <n>', 'how many processes share the work')
      .argParser(countFrom(1))
      .default(1)
      .conflicts(['script', 'trace']),
  )
  .parse()
  .opts<Plan>();

// Thrown errors are routine here, and their stacks would take a tenth of the time.
if (!plan.trace) Error.stackTraceLimit = 0;

function inAnotherProcess(job: number) {
  return new Promise<Totals>((resolve, reject) => {
    fork(import.meta.filename, process.argv.slice(2), { env: { ...process.env, SIMULATION_JOB: String(job) } })
      .once('message', (totals) => resolve(totals as Totals))
      .once('error', reject)
      .once('close', (code, signal) => reject(new Error(`job ${job + 1} ended with ${signal ?? code}, and no counts`)));
  });
}

async function runAndReport() {
  const started = performance.now();
  const others = Array.from({ length: plan.jobs - 1 }, (_, index) => inAnotherProcess(index + 1));
  const shares = await Promise.all([new Campaign(plan, 0).run(), ...others]);
  const total = (name: keyof Totals) => shares.reduce((sum, share) => sum + share[name], 0);
  const counts = (['histories', 'calls', 'faults', 'violations'] as const).map((name) => `${total(name)} ${name}`);
  console.log(`${counts.join(', ')}, in ${Math.round((performance.now() - started) / 1000)} s`);
  process.exitCode = total('violations') > 0 ? 1 : 0;
}

const job = process.env['SIMULATION_JOB'];
if (job && process.send) process.send(await new Campaign(plan, Number(job)).run());
else await runAndReport();
