import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHART_DIR, chartFiles } from './chart-files.ts';

for (const [path, text] of Object.entries(chartFiles())) writeFileSync(join(CHART_DIR, path), text);
