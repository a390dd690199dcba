import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readProviderSpec } from '../../shared/machines/openshift/api.ts';
import { NO_VIPS, toServerSpec } from '../../shared/machines/openshift/server-spec.ts';
import { findingText } from '../../shared/machines/spec-reader.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import type { Loose } from '../support/world.ts';

const SAMPLES = join(import.meta.dirname, '../../../shared/upstream/samples');

function read(value: unknown) {
  const { spec, errors, warnings } = readProviderSpec('w', value);
  const ports = spec && toServerSpec('w', spec, NO_VIPS).ports.map(({ name }) => name);
  return { spec, ports, errors: errors.map(findingText), warnings: warnings.map(findingText) };
}

const readWith = (changes: Loose) => read((sampleMachine('w', changes) as Loose).spec.providerSpec.value);
const disk = (name: string, type = 'Volume') => ({ name, sizeGiB: 1, storage: { type } });

test.each([
  [{ flavor: '' }, 'flavor: is required.'],
  [{ flavor: 2 ** 60 }, 'flavor: must be text, not a number. Put it in quotes.'],
  [{ image: null }, 'image: is required, unless rootVolume.sourceUUID'],
  [{ trunk: 'true' }, 'trunk: must be true or false'],
  [{ cloudsSecret: {} }, 'cloudsSecret.name: is required.'],
  [{ tags: ['a/b'] }, 'tags[0]: may not hold'],
  [{ tags: ['machineq1:0'] }, 'tags[0]: looks like an ownership mark'],
  [{ ports: [{ networkID: 'n', tags: ['MachineQ1:0'] }] }, 'ports[0].tags[0]: looks like an ownership mark'],
  [{ serverMetadata: { 'a/b': 'c' } }, 'a key takes'],
  [{ floatingIP: 'auto' }, 'floatingIP: must be an IP address.'],
  [{ networks: [{ subnets: [{ filter: {} }] }] }, 'networks[0].subnets[0]: needs a uuid'],
  [{ networks: [{ filter: { tags: ['a'] } }] }, 'networks[0].filter.tags: must be text, not a list.'],
  [{ ports: [{ nameSuffix: 'a' }] }, 'ports[0]: needs a networkID'],
  [{ ports: [{ networkID: 'n', nameSuffix: '0' }] }, 'two ports named "w-0"'],
  [{ rootVolume: { diskSize: -1 } }, 'rootVolume.diskSize: may not be negative.'],
  [{ additionalBlockDevices: [disk('root')] }, '"root" is reserved'],
  [{ additionalBlockDevices: [disk('a'), disk('a')] }, 'additionalBlockDevices[1].name: is used twice.'],
  [{ additionalBlockDevices: [disk('a', 'volume')] }, 'must be Volume or Local.'],
])('%j is refused', (changes, words) => {
  expect(readWith(changes)).toMatchObject({ spec: undefined, errors: [expect.stringContaining(words)] });
});

test('null, "" and an empty filter mean unset, and fields that never did anything draw no warning', () => {
  const unset = { keyName: '', rootVolume: null, floatingIP: '', ports: null, userDataSecret: { name: '' } };
  const inert = { primarySubnet: 'x', sshUserName: 'core', metadata: { creationTimestamp: null } };
  const reading = readWith({ ...unset, ...inert, networks: [{ uuid: '', filter: {}, subnets: [{ uuid: 's' }] }] });
  expect(reading).toMatchObject({ errors: [], warnings: [], ports: ['w-0'] });
  expect(reading.spec).not.toHaveProperty('keyName');
});

test('a field that looks as if it did something draws a warning, wherever it is', () => {
  const networks = [{ fixedIp: '10.0.0.9', filter: { name: 'n', shared: true }, subnets: [{ portSecurity: false }] }];
  const { errors, warnings } = readWith({ networks, ports: [{ networkID: 'n', hostID: 'h', vnic: 'direct' }] });
  expect(errors).toEqual([]);
  expect(warnings.map((warning) => warning.split(':')[0])).toEqual([
    'networks[0].fixedIp',
    'networks[0].filter.shared',
    'networks[0].subnets[0].portSecurity',
    'ports[0].hostID',
    'ports[0].vnic',
  ]);
});

test("the keys of a user's own maps keep their letter case", () => {
  expect(readWith({ SERVERMETADATA: { Name: 'a', name: 'b' } }).spec!.serverMetadata).toEqual({ Name: 'a', name: 'b' });
});

describe.skipIf(!existsSync(SAMPLES))('published samples', () => {
  function specsIn(file: string) {
    const text = readFileSync(join(SAMPLES, file), 'utf8');
    const yaml = (file.endsWith('.adoc') ? text.split(/^----$/m)[1]! : text)
      .replace(/ <\d>$/gm, '')
      .replaceAll('<Available Floating IP>', '198.18.0.9')
      .replace(/<[\w ]+>|\{\{.*?\}\}/g, 'filled-in');
    const document = parse(yaml);
    return (document.items ?? [document]).map(({ spec }: Loose) =>
      read((spec.template?.spec ?? spec).providerSpec.value),
    );
  }

  test.each([
    ['machineset-basic.adoc', ['w-0']],
    ['machineset-infra.yml.j2', ['w-0']],
    ['machineset-sriov.adoc', ['w-0', 'w-radio', 'w-uplink']],
  ])('%s is understood', (file, ports) => {
    expect(specsIn(file)).toMatchObject([{ ports, errors: [], warnings: [] }]);
  });

  test('the oldest is refused, because it names no credentials and gives a security group as bare text', () => {
    const missing = ['cloudsSecret: is required.', 'cloudName: is required.'];
    expect(specsIn('machines-4.2.yaml.template')).toMatchObject([
      { errors: missing },
      { errors: [...missing, 'securityGroups[0]: must be a map, not text.'] },
    ]);
  });
});
