// Imported first: the lab's helpers read these as they load, and thousands of objects do not belong in a shared lab.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const labDir = mkdtempSync(join(tmpdir(), 'machineq-bench-'));
process.env.LAB_DIR = labDir;
process.env.LAB_KUBE_PORT = process.env.BENCH_KUBE_PORT || '27443';
process.once('exit', () => rmSync(labDir, { recursive: true, force: true }));
