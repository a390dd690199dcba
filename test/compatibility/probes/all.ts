import { exported } from './exports.ts';
import { flags } from './flags.ts';
import { jsonOutput } from './json-output.ts';
import { metrics } from './metrics.ts';
import { reasons } from './reasons.ts';
import { stack } from './stack.ts';

type Listing = Record<string, string[]>;

/** Each lists one public interface of this checkout, as lines under headings. */
export const PROBES: Record<string, () => Listing | Promise<Listing>> = {
  exports: exported,
  flags,
  'json-output': jsonOutput,
  metrics,
  reasons,
  stack,
};
