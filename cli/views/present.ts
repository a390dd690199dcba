import type { Proposal } from '../../shared/operations/fleet.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { actorOf, type Dialogue, type OperatorOptions } from '../operator.ts';
import type { Canvas } from '../terminal/text.ts';
import { dryRunNote, type Page } from './words.ts';

export function pageFor({ width, colour }: Canvas, { namespace, clock }: Runtime, options: OperatorOptions): Page {
  return { width, colour, options, namespace, now: clock.now() };
}

export interface Presentation<Report> {
  question: string;
  /** `done` is false for a preview. */
  view: (page: Page, report: Report, done: boolean) => string[];
  hasProblems?: (report: Report) => boolean;
}

/** Shows what would change, asks, does it, and says what was done. */
export async function present<Report extends object>(
  { runtime, dialogue, options }: { runtime: Runtime; dialogue: Dialogue; options: OperatorOptions },
  { report: planned, carryOut }: Proposal<Report>,
  { question, view, hasProblems }: Presentation<Report>,
): Promise<void> {
  const preview = (canvas: Canvas): string[] => view(pageFor(canvas, runtime, options), planned, false);
  const report =
    carryOut && (await dialogue.approves(question, preview))
      ? await carryOut(await actorOf(runtime, options))
      : planned;
  const dryRun = options.dryRun === true;
  const lines = (canvas: Canvas): string[] => {
    const page = pageFor(canvas, runtime, options);
    return [...view(page, report, !dryRun), ...dryRunNote(page, dryRun)];
  };
  dialogue.report({ dryRun, ...report }, lines, { problems: hasProblems?.(report) });
}
