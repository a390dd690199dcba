import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** The path of a program from conda-forge, which is installed beside the lab's tools on first use. */
export async function condaProgram(program: string, spec: string) {
  const prefix = `${process.env.LAB_TOOLS || join(tmpdir(), 'machineq-lab-tools')}-${program}`;
  const path = join(prefix, 'bin', program);
  if (existsSync(path)) return path;
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  await promisify(execFile)('micromamba', [...args, spec]).catch((cause) => {
    throw new Error(`Cannot install ${spec} with micromamba. Put ${program} at ${path}. ${cause.message}`, { cause });
  });
  return path;
}
