import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import type { TestProject } from 'vitest/node';
import { packageRoot } from '../../shared/platform/package-root.ts';

declare module 'vitest' {
  interface ProvidedContext {
    bundledCommand: string;
  }
}

/** Bundles the command once, as a child process would spend most of its life loading modules. */
export default async function setup(project: TestProject) {
  // Inside the checkout, where the bundle finds package.json and what is left out of it.
  const cache = join(packageRoot(), 'node_modules', '.cache');
  mkdirSync(cache, { recursive: true });
  const outdir = mkdtempSync(join(cache, 'command-'));
  await build({
    absWorkingDir: packageRoot(),
    entryPoints: ['cli/main.ts'],
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    platform: 'node',
    format: 'esm',
    external: ['libsql', 'esbuild', '@aws-sdk/*'],
    // For the CommonJS libraries.
    banner: {
      js: "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url);",
    },
    logLevel: 'error',
  });
  project.provide('bundledCommand', join(outdir, 'main.mjs'));
  return () => rmSync(outdir, { recursive: true, force: true });
}
