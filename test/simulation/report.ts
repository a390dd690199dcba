import type { Violation } from './checker.ts';

const SHOWN_LINES = 40;

/** The end of the trace, and the command that plays all of it again. */
export function failureReport({ promise, detail }: Violation, trace: string[], replayFlags: string) {
  const end = trace.findIndex((line) => line.includes('VIOLATION')) + 1;
  const lines = trace.slice(Math.max(0, end - SHOWN_LINES), end).map(shortened);
  return [
    `"${promise}" was broken: ${shortened(detail)}`,
    ...lines,
    `Replay: npm run simulate -- ${replayFlags} --trace`,
  ].join('\n');
}

export function shortened(line: string) {
  return line
    .replace(/([0-9a-f]{8})-[0-9a-f-]{27}/g, '$1')
    .replace(/cluster\.test\/\S*namespaces\/[^/]+\//, 'cluster ')
    .slice(0, 220);
}
