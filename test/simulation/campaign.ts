import { type DialectName, DIALECTS, type Shape } from './dialects.ts';
import { extensionsOf, parseScript, runScript, type Script, scriptText } from './exhaustive.ts';
import { runSeed } from './random.ts';
import { failureReport, shortened } from './report.ts';
import type { ThemeName } from './themes/themes.ts';

const MAX_REPORTS = 3;
const PROGRESS_EVERY = 5000;

export interface Plan {
  seed: number;
  runs: number;
  singles?: boolean;
  pairs?: DialectName;
  script?: string;
  theme?: ThemeName;
  lambda?: boolean;
  trace?: boolean;
  jobs: number;
}

export interface Totals {
  histories: number;
  calls: number;
  faults: number;
  violations: number;
}

type Played = Pick<Awaited<ReturnType<typeof runSeed>>, 'violation' | 'trace'>;

/** One job's share of a plan. The shares of all its jobs hold each history once. */
export class Campaign {
  private readonly totals: Totals = { histories: 0, calls: 0, faults: 0, violations: 0 };
  private readonly plan: Plan;
  private readonly job: number;

  constructor(plan: Plan, job: number) {
    this.plan = plan;
    this.job = job;
  }

  async run() {
    const { script, pairs, singles } = this.plan;
    if (script) await this.explore(parseScript(script), 0);
    else if (pairs) await this.exploreShare({ dialect: pairs, shape: 'plain', faults: [] }, 2);
    else if (singles) {
      for (const dialect of Object.keys(DIALECTS) as DialectName[]) {
        // What the full shape adds is the same code for every kind of Cluster API.
        const shapes: Shape[] = dialect.startsWith('openstack-machine') ? ['plain'] : ['plain', 'full'];
        for (const shape of shapes) await this.exploreShare({ dialect, shape, faults: [] }, 1);
      }
    } else await this.playSeeds();
    return this.totals;
  }

  private async playSeeds() {
    const { seed: first, runs, jobs, theme, lambda } = this.plan;
    const flags = `${theme ? ` --theme ${theme}` : ''}${lambda ? ' --lambda' : ''}`;
    for (let seed = first + this.job; seed < first + runs; seed += jobs) {
      const { calls, faults } = await this.play(
        (traced) => runSeed(seed, { traced, theme, lambda }),
        `--seed ${seed}${flags}`,
      );
      this.totals.calls += calls;
      this.totals.faults += faults;
    }
  }

  /** Every job needs the clean history's calls, but only the first counts it. */
  private async exploreShare(clean: Script, depth: number) {
    const result = this.job === 0 ? await this.playScript(clean) : await runScript(clean);
    if (result.violation) return;
    const share = extensionsOf(clean, result).filter((_, index) => index % this.plan.jobs === this.job);
    for (const script of share) await this.explore(script, depth - 1);
  }

  private async explore(script: Script, depth: number) {
    const result = await this.playScript(script);
    if (depth === 0 || result.violation) return;
    for (const next of extensionsOf(script, result)) await this.explore(next, depth - 1);
  }

  private async playScript(script: Script) {
    const result = await this.play((traced) => runScript(script, { traced }), `--script ${scriptText(script)}`);
    this.totals.calls += result.calls.length;
    this.totals.faults += script.faults.length;
    return result;
  }

  private async play<T extends Played>(run: (traced?: boolean) => Promise<T>, replayFlags: string) {
    const { totals, plan } = this;
    const result = await run(plan.trace);
    if (plan.trace) console.log(result.trace!.map(shortened).join('\n'));
    if (result.violation) {
      const brief = ++totals.violations > MAX_REPORTS || plan.trace;
      const { promise, detail } = result.violation;
      console.log(
        brief
          ? `${replayFlags}: "${promise}": ${shortened(detail)}`
          : `${failureReport(result.violation, (await run(true)).trace!, replayFlags)}\n`,
      );
    }
    if (++totals.histories % PROGRESS_EVERY === 0)
      console.error(`Job ${this.job + 1}: ${totals.histories} histories so far, ${totals.violations} violations`);
    return result;
  }
}
