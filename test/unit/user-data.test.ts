import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readProviderSpec } from '../../shared/machines/openshift/api.ts';
import { renderUserData } from '../../shared/machines/openshift/user-data.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import type { Loose } from '../support/world.ts';

const metadata = { name: 'worker-1', namespace: 'ns', uid: 'u-1', resourceVersion: '1', labels: { team: 'käse' } };
const fields = { tags: ['a', 'b'], serverMetadata: { role: 'db' }, rootVolume: { diskSize: 30 } };
const spec = readProviderSpec('worker-1', (sampleMachine('worker-1', fields) as Loose).spec.providerSpec.value).spec!;

function bytesSent(userData: string | Buffer, more: Record<string, string> = {}) {
  const data = new Map(Object.entries({ userData, ...more }).map(([key, value]) => [key, Buffer.from(value)]));
  const secret = { optional: (key: string) => data.get(key), required: (key: string) => data.get(key)! };
  return Buffer.from(renderUserData(secret, 'userDataSecret s', metadata, spec), 'base64');
}

test.each([
  ['{"ignition":{"config":{}}}', '{"ignition":{"config":{}}}'],
  ['#cloud-config\r\nname: déjà\r\n', '#cloud-config\r\nname: déjà\r\n'],
  [btoa('already encoded'), 'already encoded'],
  [btoa('encoded, and wrapped').replace(/.{8}/g, '$&\n'), 'encoded, and wrapped'],
  ['{{.Machine.Name}}.{{ .Machine.ObjectMeta.Namespace }} {{ .Machine.UID }}', 'worker-1.ns u-1'],
  ['{{ .Machine.Labels.team }} {{ .MachineSpec.ServerMetadata.role }}', 'käse db'],
  ['{{ .MachineSpec.Tags }} {{ .MachineSpec.Trunk }} {{ .MachineSpec.RootVolume.Size }}', '[a b] false 30'],
  ['token=[{{ .Token }}] zone=[{{ .MachineSpec.AvailabilityZone }}]', 'token=[] zone=[]'],
  ['a: \n {{- .Machine.Name -}} \n :b{{/* a note */}}', 'a:worker-1:b'],
  ['voilà {{- .Machine.Name }}', 'voilàworker-1'],
])('%j is sent as %j', (given, wanted) => {
  expect(bytesSent(given).toString()).toBe(wanted);
});

test('compressed data keeps every byte', () => {
  const packed = gzipSync('#cloud-config\n'.repeat(50));
  expect(bytesSent(packed)).toEqual(packed);
});

test.each(['', 'false'])('disableTemplating of %j sends a template as it is', (disableTemplating) => {
  expect(bytesSent('{{ ds.meta_data.hostname }}', { disableTemplating }).toString()).toBe(
    '{{ ds.meta_data.hostname }}',
  );
});

test.each([
  ['{{ if .Token }}', 'the construct "if"'],
  ['{{ index .Machine.Labels "hunter2" }}', 'the construct "index"'],
  ['{{ .Machine.Name | printf "hunter2" }}', 'a pipeline'],
  ['{{ $hunter2 := 1 }}', 'a variable'],
  ['{{ hunter2 }}', 'a function call or literal'],
  ['{{ .Machine.Nmae }}', '".Machine.Nmae", which is not a field'],
  ['{{ .Machine.Labels }}', 'not a field with a single value'],
  ['{{ .Machine.constructor }}', 'not a field'],
  ['{{ hunter2', 'never closed'],
])('%s is refused by name and line, without the text round it', (action, words) => {
  const render = () => bytesSent(`password: hunter2\n${action} hunter2`);
  expect(render).toThrow(words);
  expect(render).toThrow(/^userDataSecret s: line 2 (?!.*hunter2)/);
});

test('a postprocessor is refused by name, also without templating', () => {
  expect(() => bytesSent('a: b', { postprocessor: 'ct', disableTemplating: '' })).toThrow('postprocessor "ct"');
});

test("Nova's limit applies to the encoded size", () => {
  expect(bytesSent('#'.repeat(49_149))).toHaveLength(49_149);
  expect(() => bytesSent('#'.repeat(49_150))).toThrow('Nova takes 65535');
});
