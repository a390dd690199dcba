import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { chromium } from 'playwright-core';

export const SIZES = { desktop: { width: 1280, height: 800 }, phone: { width: 375, height: 740 } };

export function launchChromium() {
  return chromium.launch({
    executablePath: findChromium(),
    // It can then reach nothing but loopback, whatever it would like to fetch for itself.
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

function findChromium() {
  const { CHROMIUM, PATH = '' } = process.env;
  const program = CHROMIUM || 'chromium';
  const found = PATH.split(delimiter)
    .map((folder) => resolve(folder, program))
    .find((path) => existsSync(path));
  if (!found) throw new Error(`There is no ${program}. Install Chromium, or set CHROMIUM to its name or path.`);
  return found;
}
