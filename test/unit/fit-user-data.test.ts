import { randomBytes } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { fitUserData } from '../../shared/machines/fit-user-data.ts';

const FILLER = 'a line of a long file, é\n'.repeat(4000);
const fitted = (data: string | Buffer) => Buffer.from(fitUserData(Buffer.from(data).toString('base64'), 's'), 'base64');
const ignition = (version: string, contents = FILLER) =>
  JSON.stringify({ ignition: { version }, storage: { contents } });

test('what fits is sent as it is', () => {
  const data = '#cloud-config\n'.padEnd(49_149, '#');
  expect(fitted(data).toString()).toBe(data);
});

test.each([
  '#cloud-config',
  '#cloud-config\r',
  '## template: jinja\n#cloud-config',
  '#!/bin/sh',
  'Content-Type: multipart/mixed',
])('what begins with %j is gzipped whole, for cloud-init', (head) =>
  expect(gunzipSync(fitted(`${head}\n${FILLER}`)).toString()).toBe(`${head}\n${FILLER}`),
);

test.each([
  ['3.1.0', ''],
  ['3.10.0', ''],
  ['3.4.0', '\uFEFF'],
])('an Ignition config of %s is replaced by itself, compressed', (version, mark) => {
  const { ignition: wrapper } = JSON.parse(fitted(mark + ignition(version)).toString());
  expect(wrapper).toMatchObject({ version, config: { replace: { compression: 'gzip' } } });
  const [scheme, packed] = wrapper.config.replace.source.split(',');
  expect([scheme, gunzipSync(Buffer.from(packed, 'base64')).toString()]).toEqual(['data:;base64', ignition(version)]);
});

const noise = randomBytes(60_000).toString('base64');
test.each([
  ['an old Ignition config', ignition('3.0.0'), 'only from version 3.1.0'],
  ['an older one', ignition('2.3.0'), 'only from version 3.1.0'],
  ['another format', `version: v1alpha1\n${FILLER}`, 'own formats'],
  ['what is gzipped already', gzipSync(`#cloud-config\n${noise}`), 'own formats'],
  ['what does not shrink', `#cloud-config\n${noise}`, 'Compressed, it is still'],
  ['a config that does not shrink', ignition('3.2.0', noise), 'Compressed, it is still'],
])('%s is refused, with the reason and none of its text', (_what, data, words) => {
  expect(() => fitted(data)).toThrow(
    new RegExp(`^s: the user data is \\d+ characters in base64, and Nova takes 65535\\. [^é]*${words}`),
  );
});
