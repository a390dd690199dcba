import { execFile, spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { promisify } from 'node:util';
import { condaProgram } from './conda.ts';

const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
/** What the Dockerfile's steps call, besides Node. */
const PROGRAMS = ['/bin/sh', '/bin/ln', '/bin/chmod', '/usr/bin/env'];
/** Loaded at run time, by name look-ups and by native addons. */
const BESIDE_LIBC = ['libdl.so.2', 'libpthread.so.0', 'librt.so.1', 'libresolv.so.2', 'libgcc_s.so.1'];

async function run(command: string, ...args: string[]) {
  try {
    return (await promisify(execFile)(command, args, { maxBuffer: 2 ** 26 })).stdout.trim();
  } catch (cause) {
    const { message, stdout } = cause as Error & { stdout?: string };
    throw new Error(`${message}\n${stdout}`, { cause });
  }
}

export interface Container {
  root: string;
  config: { Entrypoint: string[]; Env: string[]; User: string };
}

export interface Pod {
  args: string[];
  env?: Record<string, string>;
  /** UID:GID. */
  user: string;
  group?: number;
  /** Folders of the host, by where they are mounted. */
  mounts?: Record<string, string>;
}

/** buildah with a store of its own. It needs no daemon, and pulls nothing. */
export class Buildah {
  private readonly dir: string;

  private constructor(dir: string) {
    this.dir = dir;
  }

  static async open(dir: string) {
    const needs = 'The image is tested as root, with buildah ("apt-get install buildah") and mount namespaces.';
    if (process.getuid?.() !== 0) throw new Error(`${needs} This is not root.`);
    await Promise.all([run('buildah', '--version'), run('unshare', '--mount', 'true')]).catch((cause) => {
      throw new Error(`${needs} ${cause.message}`, { cause });
    });
    return new Buildah(dir);
  }

  /** Node 24, npm and a shell, under the name of the real base. npm is set up as on this host. */
  async commitStandIn(name: string) {
    const node = await condaProgram('node', 'nodejs=24');
    const prefix = dirname(dirname(node));
    const container = await this.call('from', 'scratch');
    const root = await this.call('mount', container);
    const copy = (from: string, to = from.replace(prefix, '/usr/local')) =>
      cpSync(from, join(root, to), { recursive: true, dereference: true });

    const linked = (await run('ldd', node, ...PROGRAMS)).match(/\/\S+(?= \(0x)/g)!.map(normalize);
    const libc = dirname(linked.find((path) => path.endsWith('/libc.so.6'))!);
    const files = [node, ...PROGRAMS, ...linked, ...BESIDE_LIBC.map((library) => join(libc, library))];
    for (const file of new Set([...files, join(prefix, 'lib/node_modules/npm')])) copy(file);
    for (const tool of ['npm', 'npx'])
      symlinkSync(`../lib/node_modules/npm/bin/${tool}-cli.js`, join(root, 'usr/local/bin', tool));
    for (const folder of ['tmp', 'root', 'etc']) mkdirSync(join(root, folder), { recursive: true });

    const env = [`PATH=${PATH}`, `npm_config_registry=${await run('npm', 'config', 'get', 'registry')}`];
    env.push('npm_config_cache=/npm', 'npm_config_prefer_offline=true');
    env.push(...['audit', 'fund', 'update_notifier'].map((chatter) => `npm_config_${chatter}=false`));
    const cas = [process.env.NODE_EXTRA_CA_CERTS, '/etc/ssl/certs/ca-certificates.crt'].find((f) => f && existsSync(f));
    if (cas) {
      copy(cas, '/etc/npm-ca.crt');
      env.push('npm_config_cafile=/etc/npm-ca.crt');
    }
    await this.call('config', ...env.flatMap((each) => ['--env', each]), container);
    await this.call('commit', '--quiet', '--rm', container, name);
  }

  /** Builds an image, and unpacks it. */
  async build(context: string, dockerfile: string, tag: string): Promise<Container> {
    const cache = await run('npm', 'config', 'get', 'cache');
    mkdirSync(cache, { recursive: true });
    const flags = ['--pull-never', '--isolation', 'chroot', '--volume', `${cache}:/npm`];
    await this.call('bud', ...flags, '--file', dockerfile, '--tag', tag, context);
    const { config } = JSON.parse(await this.call('inspect', '--type', 'image', tag)).OCIv1;
    return { root: await this.call('mount', await this.call('from', '--pull-never', tag)), config };
  }

  private call(...args: string[]) {
    const store = ['--root', join(this.dir, 'store'), '--runroot', join(this.dir, 'run'), '--storage-driver', 'vfs'];
    return run('buildah', ...store, ...args);
  }
}

/** Starts it as a kubelet would with `readOnlyRootFilesystem`. The mounts end with the process. */
export function startContainer({ root, config }: Container, pod: Pod, entrypoint = config.Entrypoint) {
  const mounts = Object.entries({ '/dev': '/dev', '/proc': '/proc', ...pod.mounts });
  for (const [path] of mounts) mkdirSync(join(root, path), { recursive: true });
  const script = `
    root=$1; shift
    mount --bind "$root" "$root"
    mount -o remount,bind,ro "$root"
    while [ "$1" != -- ]; do mount --rbind "$2" "$root$1"; shift 2; done
    shift; exec chroot "$@"`;
  const account = [`--userspec=${pod.user}`, `--groups=${pod.group ?? ''}`];
  const words = [root, ...mounts.flat(), '--', ...account, root, ...entrypoint, ...pod.args];
  const env = Object.fromEntries(config.Env.map((each) => each.split(/=(.*)/s, 2)));
  return spawn('unshare', ['--mount', 'sh', '-ec', script, 'sh', ...words], {
    env: { ...env, HOME: '/', ...pod.env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
}
