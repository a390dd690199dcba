import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { packageRoot } from '../../shared/platform/package-root.ts';

export async function bundlePages(): Promise<Record<string, { type: string; body: string }>> {
  const pages = join(packageRoot(), 'cli/ui/pages');
  const { outputFiles, metafile } = await build({
    absWorkingDir: packageRoot(),
    entryPoints: [join(pages, 'main.tsx'), join(pages, 'styles/main.css')],
    outdir: 'unwritten',
    write: false,
    metafile: true,
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox124', 'safari17.5'],
    logLevel: 'warning',
  });
  const bundled = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? '';
  const file = (name: string): string => readFileSync(join(pages, name), 'utf8');
  return {
    '/index.html': { type: 'text/html; charset=utf-8', body: file('index.html') },
    '/app.js': { type: 'text/javascript; charset=utf-8', body: bundled('.js') + notices(Object.keys(metafile.inputs)) },
    '/app.css': { type: 'text/css; charset=utf-8', body: bundled('.css') },
    '/icon.svg': { type: 'image/svg+xml', body: file('icon.svg') },
  };
}

/** The libraries' own files carry no notice that a bundler would keep. */
function notices(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notice = (folder: string): string =>
    `/*! ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(packageRoot(), folder, 'LICENSE'), 'utf8')}*/\n`;
  return [...folders].map(notice).join('');
}
