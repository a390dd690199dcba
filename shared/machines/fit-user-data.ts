import { gzipSync } from 'node:zlib';
import * as z from 'zod';
import { TerminalError } from '../errors/errors.ts';
import { decodeText } from '../text/decode.ts';
import { parseJson } from '../text/json.ts';
import { MAX_USER_DATA } from './server-limits.ts';

const Ignition = z.object({ ignition: z.object({ version: z.string().regex(/^\d+\.\d+\.\d+(-experimental)?$/) }) });
const FOR_CLOUD_INIT = /^\s*(#cloud-|#!|#include|#part-handler|## *template: *jinja|(content-type|mime-version):)/i;

/** Takes and gives base64. What is too long for Nova is compressed, if the guest will know how to unpack it. */
export function fitUserData(base64: string, source: string): string {
  if (base64.length <= MAX_USER_DATA) return base64;
  const refuse = (why: string): never => {
    throw new TerminalError(
      `${source}: the user data is ${base64.length} characters in base64, and Nova takes ${MAX_USER_DATA}. ${why}`,
    );
  };
  const packed = compressed(Buffer.from(base64, 'base64'), refuse).toString('base64');
  return packed.length <= MAX_USER_DATA ? packed : refuse(`Compressed, it is still ${packed.length}.`);
}

function compressed(bytes: Buffer, refuse: (why: string) => never): Buffer {
  const text = decodeText(bytes);
  if (FOR_CLOUD_INIT.test(text.slice(0, 1000))) return gzipSync(bytes, { level: 9 });
  const version = Ignition.safeParse(parseJson(text)).data?.ignition.version;
  if (version === undefined) return refuse("Only cloud-init's and Ignition's own formats can be compressed.");
  if (version.localeCompare('3.1.0', 'en', { numeric: true }) < 0)
    return refuse('Ignition unpacks a config only from version 3.1.0.');
  // Ignition does not unpack user data, but does unpack a config that it is pointed to.
  const replace = { compression: 'gzip', source: `data:;base64,${gzipSync(text, { level: 9 }).toString('base64')}` };
  return Buffer.from(JSON.stringify({ ignition: { version, config: { replace } } }));
}
