import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSources } from '../../cli/read-sources.ts';
import { MAX_FILE_BYTES } from '../../shared/operations/validate/manifests.ts';
import { machineq, scratch } from '../cli/child.ts';
import { WORKERS } from './support.ts';

test('validate needs no kubeconfig, and its exit code tells good, bad and nothing apart', async () => {
  const folder = scratch();
  const run = async (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    const { code, stdout, stderr } = await machineq(['validate', '--json', join(folder, name)]).ended;
    return [code, JSON.parse(stdout).valid, stderr];
  };
  expect(await run('good.yaml', WORKERS)).toEqual([0, true, '']);
  expect(await run('bad.yaml', WORKERS.replace('image', 'imag'))).toEqual([1, false, '']);
  expect(await run('empty.yaml', '')).toEqual([2, false, '']);
});

test('a directory or a missing file is named, and a huge file is not read to its end', async () => {
  const folder = scratch();
  await expect(readSources([folder])).rejects.toThrow('it is a directory');
  await expect(readSources([join(folder, 'none')])).rejects.toThrow('there is no such file');
  writeFileSync(join(folder, 'huge'), Buffer.alloc(3 * MAX_FILE_BYTES));
  const [source] = await readSources([join(folder, 'huge')]);
  expect(Math.floor(source!.bytes.length / MAX_FILE_BYTES)).toBe(1);
});
