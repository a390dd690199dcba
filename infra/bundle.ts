import { build } from 'esbuild';
import { packageRoot } from '../shared/platform/package-root.ts';
import { BUNDLE_FILE } from './bundle-path.ts';

await build({
  absWorkingDir: packageRoot(),
  entryPoints: ['functions/lambda/index.ts'],
  outfile: BUNDLE_FILE,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // The SDK's ES modules can be shaken down to the few commands in use.
  mainFields: ['module', 'main'],
  // Names stay, so that the frames of a logged crash can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  banner: {
    js: "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
