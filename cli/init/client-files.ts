import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { MAX_CLOUDS_YAML_BYTES } from '../../shared/openstack/clouds-yaml.ts';
import type { ClientFiles } from '../../shared/operations/init/cloud-entry.ts';
import { certificatesIn } from '../../shared/operations/init/secrets.ts';
import { MAX_FILE_BYTES, type Source } from '../../shared/operations/validate/manifests.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { unique } from '../../shared/text/json.ts';
import { readSources } from '../read-sources.ts';

const ENDINGS = ['yaml', 'yml', 'json'];

/** Where OpenStack's own client looks, in its order. */
function usualFolders({ XDG_CONFIG_HOME } = process.env): string[] {
  return unique([
    process.cwd(),
    ...(XDG_CONFIG_HOME ? [join(XDG_CONFIG_HOME, 'openstack')] : []),
    ...(process.platform === 'darwin' ? [join(homedir(), 'Library/Application Support/openstack')] : []),
    join(homedir(), '.config/openstack'),
    '/etc/xdg/openstack',
    '/etc/openstack',
  ]);
}

function firstIn(folders: readonly string[], name: string): string | undefined {
  return folders.flatMap((folder) => ENDINGS.map((ending) => join(folder, `${name}.${ending}`))).find(existsSync);
}

export async function readClientFiles(named: { cloudsYaml?: string; secureYaml?: string }): Promise<ClientFiles> {
  const { OS_CLIENT_CONFIG_FILE, OS_CLIENT_SECURE_FILE } = process.env;
  const usual = usualFolders();
  const clouds = named.cloudsYaml ?? (OS_CLIENT_CONFIG_FILE || firstIn(usual, 'clouds'));
  if (!clouds) throw new UserError(`Found no clouds.yaml in ${usual.join(', ')}. Name one with --clouds-yaml.`);
  const beside = clouds === '-' ? [] : [dirname(clouds)];
  // Many clouds are called "openstack", so a password from elsewhere might go to the wrong one.
  const usualSecure = named.cloudsYaml ? firstIn(beside, 'secure') : OS_CLIENT_SECURE_FILE || firstIn(usual, 'secure');
  const secure = named.secureYaml ?? usualSecure;
  const profiles = firstIn([...beside, ...usual], 'clouds-public');
  return {
    clouds: await readWhole(clouds, MAX_CLOUDS_YAML_BYTES),
    secure: secure === undefined ? undefined : await readWhole(secure, MAX_CLOUDS_YAML_BYTES),
    profiles: profiles === undefined ? undefined : await readWhole(profiles, MAX_CLOUDS_YAML_BYTES),
  };
}

/** A relative path is tried from here, as OpenStack's client does, and then from the folder of clouds.yaml. */
export async function readCa(path: string, cloudsYaml: string): Promise<string> {
  const expanded = path.replace(/^~(?=$|[/\\])/, () => homedir());
  const found = [expanded, resolve(dirname(cloudsYaml), expanded)].find(existsSync);
  if (!found) throw new UserError(`The cloud's CA, ${path}, does not exist. Name the file with --cacert.`);
  return certificatesIn(await readWhole(found));
}

export async function readWhole(file: string, mostBytes = MAX_FILE_BYTES): Promise<Source> {
  const [source] = await readSources([file]);
  if (source!.bytes.length > mostBytes) throw new UserError(`${file} is larger than ${mostBytes / 1024} KiB.`);
  return source!;
}
