import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SAMPLE_USER_DATA } from '../../../shared/simulator/samples.ts';
import type { History } from './history.ts';
import type { Site } from './site.ts';

const KEYSTONE_TOKEN_START = 'gAAAAA';

/** Each place that shows a password, a token or the sample user data. The state folder covers messages and letters. */
export async function leaksOf(site: Site, history: History) {
  const secrets = [...site.credentials, ...site.proxy.tokens, JSON.parse(SAMPLE_USER_DATA).bootstrapToken as string];
  const needles = [KEYSTONE_TOKEN_START, ...[...secrets, SAMPLE_USER_DATA].flatMap((text) => [text, inBase64(text)])];
  const places = {
    logs: site.controllers.flatMap(({ output }) => output).join('\n'),
    events: JSON.stringify(await site.events()),
    machines: JSON.stringify(history.versions),
    letters: JSON.stringify(await site.letters()),
    'state folder': site.controllers.map(({ options }) => contentsOf(options.stateDir)).join('\n'),
  };
  return Object.entries(places).flatMap(([place, text]) =>
    needles.filter((needle) => text.includes(needle)).map((needle) => `${place}: ${needle}`),
  );
}

/** Without the last characters, which depend on what follows. */
function inBase64(text: string) {
  return btoa(text).slice(0, -4);
}

function contentsOf(dir: string) {
  return readdirSync(dir)
    .map((file) => readFileSync(join(dir, file), 'latin1'))
    .join('\n');
}
