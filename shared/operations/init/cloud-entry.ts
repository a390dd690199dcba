import { stringify } from 'yaml';
import { inRegion, readAsTyped, readCloudsYaml, settings } from '../../openstack/clouds-yaml.ts';
import { UserError } from '../../platform/user-error.ts';
import { decodeText } from '../../text/decode.ts';
import { isObject, type Json, unique } from '../../text/json.ts';
import { quoted } from '../../text/plain.ts';
import type { Source } from '../validate/manifests.ts';
import { type Asker, chooseOne } from './questions.ts';

/** They name files on this computer, or have been worked into the entry. */
const LEFT_OUT = ['cacert', 'cert', 'key', 'profile', 'cloud', 'regions'];
/** Other readers of the Secret refuse these as text. */
const SWITCHES = ['verify', 'insecure'];

/** The files that OpenStack's own client merges. */
export interface ClientFiles {
  clouds: Source;
  secure?: Source;
  profiles?: Source;
}

export interface EntryChoices {
  cloud?: string;
  region?: string;
  /** For an entry that has no secret of its own. */
  password?: string;
}

export interface CloudEntry {
  name: string;
  /** A whole clouds.yaml that holds only this cloud. */
  cloudsYaml: string;
  caPath?: string;
  notes: string[];
}

export async function chooseCloud(files: ClientFiles, given: EntryChoices, asker?: Asker): Promise<CloudEntry> {
  const clouds = sectionOf(files.clouds, 'clouds');
  if (Object.keys(clouds).length === 0) throw new UserError(`${files.clouds.file} has no cloud under "clouds".`);
  const secure = sectionOf(files.secure, 'clouds');
  const offers = unique([...Object.keys(clouds), ...Object.keys(secure)]).map((name) => ({ id: name, name }));
  const { name } = await chooseOne({ noun: 'cloud', flag: '--cloud', offers }, given.cloud, asker);

  const own = merged(clouds[name], secure[name]);
  const entry = inRegion(merged(profileOf(own, files), own), given.region);
  const auth = settings(entry.auth);
  const has = (...keys: string[]): boolean => keys.some((key) => (auth[key] ?? entry[key]) !== undefined);
  // The file that OpenStack's dashboard hands out has no password.
  if (has('username', 'user_name', 'user_id') && !has('password', 'token', 'application_credential_secret')) {
    auth.password = given.password ?? (await asker?.askHidden(`Password for cloud ${quoted(name)}`));
    if (!auth.password) {
      const read = [files.clouds.file, files.secure?.file].filter(Boolean).join(' or ');
      throw new UserError(`Cloud ${quoted(name)} has no auth.password in ${read}. Add it, or set OS_PASSWORD.`);
    }
  }

  const kept = Object.entries({ ...entry, auth })
    .filter(([key]) => !LEFT_OUT.includes(key))
    .map(([key, value]): [string, unknown] => [key, SWITCHES.includes(key) ? asSwitch(value) : value]);
  const cloudsYaml = stringify(
    { clouds: { [name]: Object.fromEntries(kept) } },
    { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 },
  );
  const { insecure } = saying(`${files.clouds.file}, cloud ${quoted(name)}`, () => readCloudsYaml(cloudsYaml, name));
  const onlyToken = has('token') && !has('password', 'application_credential_secret');
  const notes = [
    ...(insecure ? ["This cloud's entry turns TLS verification off, and so does the Secret."] : []),
    ...(onlyToken ? ['This cloud logs in with a token, which will expire. Prefer an application credential.'] : []),
    ...((entry.cert ?? entry.key) ? ['The client certificate is left out: machineq cannot use one.'] : []),
  ];
  return { name, cloudsYaml, caPath: typeof entry.cacert === 'string' ? entry.cacert : undefined, notes };
}

function sectionOf(source: Source | undefined, key: string): Json {
  if (!source) return {};
  const section = settings(saying(source.file, () => readAsTyped(decodeText(source.bytes))))[key];
  return isObject(section) ? section : {};
}

function profileOf(entry: Json, { clouds, profiles }: ClientFiles): unknown {
  const name = entry.profile ?? entry.cloud;
  if (typeof name !== 'string') return undefined;
  const profile = sectionOf(profiles, 'public_clouds')[name];
  if (profile ?? settings(entry.auth).auth_url ?? entry.auth_url) return profile;
  throw new UserError(
    `${clouds.file}: the profile ${quoted(name)} is not in a clouds-public.yaml. Add it there, or set auth.auth_url.`,
  );
}

/** The later one wins, key by key. */
function merged(earlier: unknown, later: unknown): Json {
  const [under, over] = [settings(earlier), settings(later)];
  return { ...under, ...over, auth: { ...settings(under.auth), ...settings(over.auth) } };
}

function asSwitch(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  return /^(true|y|yes|on)$/i.test(value) ? true : /^(false|no?|off)$/i.test(value) ? false : value;
}

function saying<T>(where: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${where}: ${error.message}.`) : error;
  }
}
