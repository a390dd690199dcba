import { expect, test } from 'vitest';
import { readProviderSpec } from '../../shared/machines/openshift/api.ts';
import { renderUserData } from '../../shared/machines/openshift/user-data.ts';
import { readCloudsYaml } from '../../shared/openstack/clouds-yaml.ts';
import { readManifests } from '../../shared/operations/validate/manifests.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { decodeText } from '../../shared/text/decode.ts';
import { CLOUD, type Loose, NS, World } from '../support/world.ts';

const MARKED: [string, (text: string) => Buffer][] = [
  ['UTF-8', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16LE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
];

test.each(MARKED)('files in %s, each with its byte-order mark, may be joined', (_name, save) => {
  for (const files of [
    ['kind: A\n---\n', 'kind: B\n'],
    ['kind: A\n', '---\nkind: B\n'],
    ['{"kind": "A"}\n', '{"kind": "B"}\n'],
  ]) {
    const { manifests, problems } = readManifests({ file: 'f', bytes: Buffer.concat(files.map(save)) });
    expect([manifests.map(({ value }) => value), problems]).toEqual([[{ kind: 'A' }, { kind: 'B' }], []]);
  }
});

const clouds = (password: string) =>
  `# Zürich\nclouds:\n  c:\n    auth: { auth_url: "http://k.test", user_id: u, project_id: p, password: ${password} }\n`;
const login = (bytes: Buffer) => readCloudsYaml(decodeText(bytes), 'c').secrets;

test('a clouds.yaml that is not Unicode is refused by cause, unless only a comment suffers', () => {
  expect(() => login(Buffer.from(clouds('hunter2é'), 'latin1'))).toThrow(/^line 4\b(?!.*hunter2).*not valid UTF-8/);
  expect(() => login(Buffer.from(clouds('hunter2'), 'utf16le'))).toThrow('UTF-16 without a byte-order mark');
  expect(login(Buffer.from(clouds('hunter2'), 'latin1'))).toEqual(['hunter2']);
});

function userData(bytes: Buffer, disableTemplating?: Buffer) {
  const { metadata, spec } = sampleMachine('w') as Loose;
  const secret = { required: () => bytes, optional: (key: string) => ({ disableTemplating })[key] };
  return Buffer.from(
    renderUserData(secret, 's', metadata, readProviderSpec('w', spec.providerSpec.value).spec!),
    'base64',
  );
}

test.each(MARKED)('a user-data template in %s is sent as plain UTF-8, unless templating is off', (_name, save) => {
  const saved = save('#cloud-config\nfqdn: {{ .Machine.Name }}.é\n');
  expect(userData(saved)).toEqual(Buffer.from('#cloud-config\nfqdn: w.é\n'));
  expect(userData(saved, Buffer.from(''))).toEqual(saved);
});

test('a template that is not Unicode keeps its bytes', () => {
  expect(userData(Buffer.from('é {{ .Machine.Name }}', 'latin1'))).toEqual(Buffer.from('é w', 'latin1'));
});

test.each([
  [`\`\`\`yaml\n${clouds('hunter2')}\`\`\`\n`, 'Remove the Markdown fence'],
  ['clouds:\n  c:\n    password:\u00a0hunter2\n    user_id: u\n', 'no-break space'],
])('a clouds.yaml pasted from a web page is refused by cause: %j', (text, cause) => {
  expect(() => login(Buffer.from(text))).toThrow(cause);
  expect(() => login(Buffer.from(text))).not.toThrow('hunter2');
});

test.each(MARKED)("a Secret's CA bundle may be in %s", async (_name, save) => {
  const world = new World();
  world.cluster.patch('secrets', NS, 'openstack-cloud-credentials', {
    data: { cacert: save('bundle\r\n').toString('base64') },
  });
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned');
  const toCloud = world.network.calls.filter(({ request }) => request.url.startsWith(CLOUD));
  expect(new Set(toCloud.map(({ request }) => request.tls?.ca))).toEqual(new Set(['bundle']));
});
