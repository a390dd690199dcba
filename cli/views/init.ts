import type { InitResult } from '../../shared/operations/init/init.ts';
import { textAt } from '../../shared/operations/validate/problems.ts';
import { type Canvas, paragraph } from '../terminal/text.ts';
import { shellWord, unbroken, warnings } from './words.ts';

export function initLines(canvas: Canvas, { objects, short, notes }: InitResult, file?: string): string[] {
  const made = objects.map((one) => `${textAt(one, ['kind'])} ${textAt(one, ['metadata', 'name'])}`).join(', ');
  const lacks = short.map(
    ({ service, quota, need, used, limit }) =>
      `${service}'s quota of ${quota} is too small: it needs ${need}, and ${used} of ${limit} are in use.`,
  );
  return [
    ...paragraph(canvas, `${file === undefined ? 'Printed' : `Wrote ${file}`}: ${made}.`),
    ...warnings(canvas, ["It holds the cloud's credentials. Keep it out of version control.", ...notes, ...lacks]),
    ...(file === undefined
      ? []
      : [
          ...unbroken(canvas, 'Check', `machineq validate --cloud ${shellWord(file)}`),
          ...unbroken(canvas, 'Then', `kubectl apply -f ${shellWord(file)}`),
        ]),
  ];
}
