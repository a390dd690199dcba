import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../shared/platform/package-root.ts';
import { bundlePages } from './bundle-pages.ts';

const folder = join(packageRoot(), 'dist/cli/ui');
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, 'assets.json'), JSON.stringify(await bundlePages()));
