import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const PACKAGES = { client: 'aws-lambda-ric@4.0.2', addon: 'node-addon-api@8.3.1' };
const dir = process.env.LAB_LAMBDA_TOOLS || join(tmpdir(), 'machineq-lab-lambda');
const env = join(dir, 'env');

export const LAMBDA_NODE = join(env, 'bin/node');
export const RUNTIME_CLIENT = join(dir, 'client/index.mjs');

const run = (command: string, ...args: string[]) => promisify(execFile)(command, args, { cwd: dir });

async function unpack(archive: string, folder: string, ...flags: string[]) {
  mkdirSync(join(dir, folder), { recursive: true });
  await run('tar', '-xf', archive, '-C', folder, '--no-same-owner', '--warning=no-unknown-keyword', ...flags);
}

/**
 * Installs Node 24 and Lambda's own runtime client outside the checkout, unless they are there. The client's install
 * script builds curl for minutes, so this compiles just its own C++ and links that to conda-forge's libcurl.
 */
export async function installRuntimeClient() {
  const addon = join(dir, 'client/rapid-client.node');
  if (existsSync(addon)) return;
  mkdirSync(dir, { recursive: true });
  if (!existsSync(LAMBDA_NODE))
    await run(
      'micromamba',
      'create',
      '-q',
      '-y',
      '-p',
      env,
      '--override-channels',
      '-c',
      'conda-forge',
      'nodejs=24',
      'libcurl',
    );
  for (const [folder, name] of Object.entries(PACKAGES)) {
    await run('npm', 'pack', '--silent', name);
    await unpack(`${name.replace('@', '-')}.tgz`, folder, '--strip-components=1');
  }
  await unpack('client/deps/aws-lambda-cpp.tar.xz', 'cpp');
  // Only its User-Agent shows the version.
  const version = readFileSync(join(dir, 'cpp/src/version.cpp.in'), 'utf8').replace(/@PROJECT_VERSION\w*@/g, '0');
  writeFileSync(join(dir, 'cpp/src/version.cpp'), version);
  await run(
    'g++',
    ...['-std=c++20', '-shared', '-fPIC', '-w', '-DAWS_LAMBDA_LOG=0', '-DNODE_GYP_MODULE_NAME=rapid_client'],
    ...['addon', 'cpp/include', 'env/include', 'env/include/node'].map((folder) => `-I${folder}`),
    ...['runtime', 'logging', 'version'].map((name) => `cpp/src/${name}.cpp`),
    'client/src/native/rapid-client.cc',
    ...[`-L${env}/lib`, `-Wl,-rpath,${env}/lib`, '-lcurl', '-o', `${addon}.new`],
  );
  renameSync(`${addon}.new`, addon);
}
