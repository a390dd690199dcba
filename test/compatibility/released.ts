import { readdirSync, readFileSync } from 'node:fs';
import { join, parse as parsePath } from 'node:path';
import { parse } from 'yaml';
import type { Loose } from '../support/world.ts';

export const RELEASED = join(import.meta.dirname, 'released');

export const released = (name: string): Loose => parse(readFileSync(join(RELEASED, `${name}.yaml`), 'utf8'));

/** Each Machine that the release left in mid-life, by the name of its stage. */
export function releasedStages(): Record<string, Loose> {
  const names = readdirSync(join(RELEASED, 'machines')).map((file) => parsePath(file).name);
  return Object.fromEntries(names.map((name) => [name, released(`machines/${name}`)]));
}
