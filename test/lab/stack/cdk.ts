import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { packageRoot } from '../../../shared/platform/package-root.ts';
import type { Moto } from '../support/moto.ts';

/** Runs the real command against moto, in a folder with no cdk.json. Throws what it printed if it fails. */
export async function cdk(moto: Moto, cwd: string, ...args: string[]) {
  const env = {
    PATH: process.env.PATH,
    ...moto.env,
    // moto takes a numeric host in a template's URL for the name of a bucket.
    AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION: moto.endpoint.replace('127.0.0.1', 'localhost'),
    CDK_S3_FORCE_PATH_STYLE: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
    CDK_HOME: cwd,
    NO_COLOR: '1',
  };
  const child = spawn(join(packageRoot(), 'node_modules/.bin/cdk'), [...args, '--no-notices'], {
    cwd,
    env,
    timeout: 240_000,
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (code !== 0) throw new Error(`cdk ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout + stderr;
}
