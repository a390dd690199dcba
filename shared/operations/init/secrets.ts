import { fitUserData } from '../../machines/fit-user-data.ts';
import { UserError } from '../../platform/user-error.ts';
import { decodeText, GARBLED } from '../../text/decode.ts';
import type { Json } from '../../text/json.ts';
import type { Source } from '../validate/manifests.ts';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----/g;

export function secretOf(metadata: Json, content: Json): Json {
  return { apiVersion: 'v1', kind: 'Secret', metadata, ...content };
}

/** Only the certificates: a PEM file may hold a private key too. */
export function certificatesIn({ file, bytes }: Source): string {
  const certificates = decodeText(bytes).match(CERTIFICATE);
  if (!certificates) throw new UserError(`${file} holds no certificate in PEM form ("-----BEGIN CERTIFICATE-----").`);
  return certificates.map((one) => `${one.replace(/\s*[\r\n]\s*/g, '\n')}\n`).join('');
}

/** The content of a Secret that sends this file as it is, with no templating. Text loses its byte-order mark. */
export function userDataContent({ file, bytes }: Source): Json {
  const text = decodeText(bytes);
  if (!text.trim()) throw new UserError(`${file} is empty.`);
  const isText = !text.includes(GARBLED) && !text.includes('\0');
  const base64 = (isText ? Buffer.from(text) : Buffer.from(bytes)).toString('base64');
  fitUserData(base64, file);
  return { data: { userData: base64 }, stringData: { disableTemplating: 'true' } };
}
