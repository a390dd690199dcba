import { expect, test } from 'vitest';
import { editedFields, fieldDigests } from '../../shared/lifecycle/machine.ts';
import { readMachineSpec } from '../../shared/machines/cluster-api/server-spec.ts';
import { openShiftApi, readProviderSpec } from '../../shared/machines/openshift/api.ts';
import { machineSets } from '../../shared/machines/openshift/machine-sets.ts';
import { NOTHING_RELATED } from '../../shared/machines/related.ts';
import { asStored, validateOffline } from '../../shared/operations/validate/offline.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { digest } from '../../shared/text/json.ts';
import { machineSet, WORKERS } from '../checks/support.ts';
import type { Loose } from '../support/world.ts';

const read = (fields: Loose) => readProviderSpec('w', (sampleMachine('w', fields) as Loose).spec.providerSpec.value);
const machine = (fields: Loose) =>
  openShiftApi.read(asStored(sampleMachine('w', fields) as Loose, 'ns'), NOTHING_RELATED).machine;

test('a number or a boolean is read as text, in maps and lists too', () => {
  const ports = [{ networkID: 'n', nameSuffix: 5, tags: [7], profile: { trusted: true } }];
  const given = { availabilityZone: 2, tags: [2026, true], serverMetadata: { a: 4711, b: false }, ports };
  expect(read(given).spec).toMatchObject({
    availabilityZone: '2',
    tags: ['2026', 'true'],
    serverMetadata: { a: '4711', b: 'false' },
    ports: [{ nameSuffix: '5', tags: ['7'], profile: { trusted: 'true' } }],
  });
  expect(machine({ flavor: 4, cloudName: 1 })).toMatchObject({ flavorName: '4', credentials: { cloudName: '1' } });
  expect(machineSets.lacksCapacity(asStored(machineSet(1, { flavor: 4 }), 'ns'))?.flavor.name).toBe('4');
});

test.each([
  [-3, '-3'],
  [20260101120000, '20260101120000'],
  [22.04, '22.04'],
  [3.14159265358979, '3.1415927'],
  [0.0001, '0.0001'],
  [0.000015, '1.5e-05'],
  [1234567.5, '1.2345675e+06'],
])('%d is the text %s, as Go prints it', (image, text) => {
  expect(read({ image }).spec?.image).toBe(text);
});

test('a null in a list of maps is an empty map', () => {
  expect(read({ networks: [null, { uuid: 'n' }] }).errors).toEqual([]);
});

test.each([
  [{ trunk: 'true' }, 'must be true or false, not text. Remove the quotes.'],
  [{ trunk: 1 }, 'must be true or false, not a number.'],
  [{ rootVolume: { diskSize: '20' } }, 'must be a number, not text. Remove the quotes.'],
  [{ image: 2 ** 60 }, 'must be text, not a number. Put it in quotes.'],
])('%j is refused', (fields, message) => {
  expect(read(fields).errors).toMatchObject([{ message }]);
});

test("Cluster API's types are the API server's, which takes no number for text", () => {
  const { errors } = readMachineSpec({ flavor: { id: 'f' }, image: { id: 7 } });
  expect(errors).toEqual([{ path: ['image', 'id'], message: 'must be text, not a number. Put it in quotes.' }]);
});

test('neither an upgrade nor a pair of quotes looks like an edit', () => {
  const [bare, quoted] = [machine({ availabilityZone: 2 }), machine({ availabilityZone: '2' })];
  const builtFrom = (zone: unknown): Loose => ({
    attempt: { fields: { ...fieldDigests(quoted), availabilityZone: digest(zone, 8) } },
  });
  expect(editedFields(bare, builtFrom(2))).toEqual([]);
  expect(editedFields(bare, builtFrom('2'))).toEqual([]);
  expect(editedFields(quoted, builtFrom('2'))).toEqual([]);
  expect(editedFields(bare, builtFrom(3))).toEqual(['availabilityZone']);
});

test.each([
  ['4.10', '4.1'],
  ['010', '8'],
  ['08', '8'],
  ['1_000', '1000'],
  ['0b11', '3'],
  ['-0x1F', '-31'],
  ['1e3', '1000'],
  ['no', 'false'],
  ['22.04', undefined],
  ['true', undefined],
  ['"010"', undefined],
  ['1.2.3', undefined],
])('validate says when %s would reach the cloud as other text: %s', (typed, text) => {
  const bytes = Buffer.from(WORKERS.replace('trunk: true', `keyName: ${typed}`));
  expect(validateOffline([{ file: 'f', bytes }]).problems).toMatchObject(
    text ? [{ severity: 'warning', message: `is read as "${text}". Put it in quotes to keep it as typed.` }] : [],
  );
});
