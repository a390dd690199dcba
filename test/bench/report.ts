import { availableParallelism, cpus, loadavg } from 'node:os';

export const secondsSince = (start: number, end = Date.now()) => (end - start) / 1000;
export const rounded = (value: number, digits = 1) => Number(value.toFixed(digits));
export const load = () => rounded(loadavg()[0]!);
export const hardware = () => `${availableParallelism()} x ${cpus()[0]?.model}, Node ${process.versions.node}`;
export const progress = (text: string) => console.error(`${new Date().toISOString().slice(11, 19)} ${text}`);

/** Adds up the samples of one Prometheus metric whose labels match every pattern. */
export function total(metrics: string, name: string, ...labels: RegExp[]) {
  return metrics
    .split('\n')
    .filter((line) => line.startsWith(`${name}{`) && labels.every((label) => label.test(line)))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

export interface Figure {
  name: string;
  /** One for each column. */
  values: (number | undefined)[];
  atLeast?: number;
  atMost?: number;
}

/** Prints the figures beside their targets, and makes the process fail if one is missed. */
export function printFigures(columns: string[], figures: Figure[]) {
  const rows = figures.map(({ name, values, atLeast = -Infinity, atMost = Infinity }) => {
    const missed = values.some((value) => value !== undefined && !(value >= atLeast && value <= atMost));
    if (missed) process.exitCode = 1;
    const cells = values.flatMap((value, index) => (value === undefined ? [] : [[columns[index], rounded(value, 2)]]));
    const target = atMost < Infinity && { 'at most': atMost, target: missed ? 'MISSED' : 'met' };
    return [name, { ...Object.fromEntries(cells), ...target }];
  });
  console.table(Object.fromEntries(rows), [...columns, 'at most', 'target']);
}

export function countOf(text: string, least: number) {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new Error(`Expected a whole number of at least ${least}, not "${text}".`);
}
