import { DEFAULT_POLICY } from '../../shared/lifecycle/policy.ts';
import { durationText } from '../../shared/text/duration.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { type Canvas, paragraph, type Text } from '../terminal/text.ts';
import { CheckFailed, type Checks } from './checks.ts';
import { type Act, FALL_BACK, INCIDENTS, SCALE_DOWN, SCALE_UP, SECRET_GOES_FIRST } from './script.ts';
import { BOOT_GRACE_MS, type Stage, STUCK_AFTER_MS } from './stage.ts';
import { LATE_IMAGE } from './troubles.ts';
import { fleetTable, functionsTable, INDENT, leftoversTable, lettersTable } from './views.ts';

const REDRAW_MS = 100;
const PIPED_WIDTH = 100;
const IN_ONE_PROCESS = {
  simulated: 'The cloud and the cluster',
  controller:
    'The controller is the real one: five functions and a durable queue, calling both over HTTP on this computer.',
};
const AS_ON_AWS = {
  simulated: 'AWS, the cloud and the cluster',
  controller:
    "The controller is the bundle that the CDK stack deploys, with the stack's settings: five handlers that share no " +
    "process, and meet through the AWS SDK's SQS client. Nothing leaves this computer.",
};

/** Plays the script on a stage, and tells what happens. */
export class Show {
  private readonly terminal: Terminal;
  private readonly stage: Stage;
  private readonly checks: Checks;

  constructor(terminal: Terminal, stage: Stage, checks: Checks) {
    this.terminal = terminal;
    this.stage = stage;
    this.checks = checks;
  }

  /** Throws CheckFailed at the first claim that is not true: the later acts build on the earlier ones. */
  async play({ keep = false }): Promise<void> {
    const { terminal, stage } = this;
    const { simulated, controller } = stage.stack ? AS_ON_AWS : IN_ONE_PROCESS;
    this.say({ text: `machineq demo. ${simulated} are simulated.`, tone: 'strong' });
    this.say(
      `${controller} To keep the show short, a "stuck" letter is sent after ${durationText(STUCK_AFTER_MS)} ` +
        `instead of ${durationText(DEFAULT_POLICY.stuckAfterMs)}, and a create that may be on its way is given ` +
        `${durationText(BOOT_GRACE_MS)} instead of ${durationText(DEFAULT_POLICY.bootGraceMs)}.`,
    );

    await this.perform(SCALE_UP, SCALE_UP.title, 'done:');
    await this.perform(FALL_BACK, FALL_BACK.title, 'done:');
    if (!terminal.live) this.showFleet();
    for (const [index, act] of INCIDENTS.entries()) {
      await this.perform(act, `Promise ${index + 1} of ${INCIDENTS.length}: ${act.title}`, 'kept:');
    }
    this.heading('The fleet after the incidents');
    terminal.print(fleetTable(this.canvas, stage));
    this.heading('Dead letters, read from the queue');
    terminal.print(lettersTable(this.canvas, await stage.letters()));
    if (stage.stack) {
      this.heading('The functions so far');
      terminal.print(functionsTable(this.canvas, stage.stack));
      this.heading('Published to the alarm topic');
      for (const subject of stage.stack.account.published) this.say(subject, INDENT);
    }
    if (keep) return this.perform(LATE_IMAGE, LATE_IMAGE.title, 'done:');

    try {
      const last = stage.stack ? SECRET_GOES_FIRST : SCALE_DOWN;
      await this.perform(last, last.title, 'done:');
    } finally {
      this.heading('Left in the cloud, counted from the cloud');
      terminal.print(leftoversTable(this.canvas, stage));
    }
  }

  private async perform(act: Act, title: string, verdict: string): Promise<void> {
    this.heading(title);
    this.say(act.story, INDENT);
    try {
      const outcome = await this.whileDrawingFleet(() => act.play(this.stage, this.checks));
      this.say(outcome, { ...INDENT, label: { text: verdict, tone: 'good' } });
    } catch (error) {
      if (error instanceof CheckFailed) {
        this.say(error.message, { ...INDENT, label: { text: 'FAILED:', tone: 'bad' } });
        this.showFleet();
      }
      throw error;
    }
  }

  private async whileDrawingFleet<T>(work: () => Promise<T>): Promise<T> {
    const { terminal, stage } = this;
    if (!terminal.live) return work();
    const timer = setInterval(() => terminal.showPanel(['', ...fleetTable(terminal, stage)]), REDRAW_MS);
    try {
      return await work();
    } finally {
      clearInterval(timer);
      terminal.showPanel([]);
    }
  }

  private showFleet(): void {
    this.terminal.print(['', ...fleetTable(this.canvas, this.stage)]);
  }

  private heading(text: string): void {
    this.terminal.print(['']);
    this.say({ text, tone: 'strong' });
  }

  private say(text: Text, options?: Parameters<typeof paragraph>[2]): void {
    this.terminal.print(paragraph(this.terminal, text, options));
  }

  /** Piped output is read by people too, in a pager or a CI log. */
  private get canvas(): Canvas {
    const { width, colour } = this.terminal;
    return { width: Number.isFinite(width) ? width : PIPED_WIDTH, colour };
  }
}
