import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'vitest';
import { stringify } from 'yaml';
import { PROBES } from '../probes/all.ts';
import { RELEASED } from '../released.ts';
import { liveThroughControls } from './controls.ts';
import { queueFile } from './queue-file.ts';
import { liveThroughStages } from './stages.ts';
import { Traffic } from './traffic.ts';

// Writes released/ from this checkout. It runs under Vitest because the simulated worlds need a test to belong to.

function write(name: string, value: unknown) {
  const file = join(RELEASED, `${name}.yaml`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }));
}

test('write the stored formats', async () => {
  const traffic = new Traffic();
  for (const [name, stage] of Object.entries(await liveThroughStages(traffic.watch))) write(`machines/${name}`, stage);
  write('controls', await liveThroughControls(traffic.watch));
  await traffic.provokeTheRest();
  write('messages', traffic.messages);
  write('letters', traffic.letters);

  const file = await queueFile([
    ...Object.values(traffic.messages).map((sent) => ({ ...sent, delaySeconds: 5 })),
    ...Object.values(traffic.letters).map((message) => ({ queue: 'dead-letter', message })),
  ]);
  copyFileSync(file, join(RELEASED, 'queues.db'));
});

test.each(Object.entries(PROBES))('write the listing of %s', async (name, probe) => {
  const listing = Object.entries(await probe()).map(([heading, lines]) => [heading, [...new Set(lines)].sort()]);
  write(`interfaces/${name}`, Object.fromEntries(listing));
});
