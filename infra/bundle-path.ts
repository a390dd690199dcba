import { join } from 'node:path';
import { packageRoot } from '../shared/platform/package-root.ts';

/** One file holds all five handlers: they share nearly all their code. */
export const BUNDLE_FILE = join(packageRoot(), 'dist', 'lambda', 'index.mjs');
