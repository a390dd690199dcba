import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** By the path at which each is served. */
export type Assets = Record<string, { type: string; body: string }>;

/** The console's pages. Only a build has them beside this file. From source they are bundled now, so never stale. */
export async function loadAssets(): Promise<Assets> {
  const built = join(import.meta.dirname, 'assets.json');
  if (existsSync(built)) return JSON.parse(readFileSync(built, 'utf8')) as Assets;
  const { bundlePages } = await import('./bundle-pages.ts');
  return bundlePages();
}
