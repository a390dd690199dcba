import { Command } from 'commander';
import { expect, test } from 'vitest';
import { policyOf, withPolicyOptions } from '../../cli/options.ts';
import { Settings } from '../../functions/lambda/settings.ts';
import { readContext } from '../../infra/context.ts';
import { devicesOf } from '../../shared/openstack/gpus.ts';

const NVIDIA = 'nvidia.com/gpu';
const ALIASES = { a100: NVIDIA, mi210: 'amd.com/gpu' };

function policyFrom(...args: string[]) {
  const command = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  return policyOf(withPolicyOptions(command).parse(args, { from: 'user' }).opts());
}

test.each([
  ['0', 0],
  ['0s', 0],
  ['0m', 0],
  ['1h30m', 5_400_000],
])('a build deadline of %s is read alike from a flag, the context and Lambda', (typed, ms) => {
  const policy = policyFrom('--build-deadline', typed);
  expect(policy.buildDeadlineMs).toBe(ms);
  expect(readContext({ buildDeadline: typed }).buildDeadline!.toMilliseconds()).toBe(ms);
  expect(Settings.parse({ policy }).policy.buildDeadlineMs).toBe(ms);
});

test('only a build deadline of 0 needs no unit', () => {
  expect(readContext({ buildDeadline: 0 }).buildDeadline!.toMilliseconds()).toBe(0);
  expect(() => readContext({ buildDeadline: 5 })).toThrow('with its unit');
  expect(() => readContext({ stuckAfter: '0' })).toThrow('with its unit');
  expect(() => policyFrom('--build-deadline', '5')).toThrow('with its unit');
});

test.each([
  [['a100=nvidia.com/gpu', 'mi210=amd.com/gpu']],
  [[' a100 = nvidia.com/gpu , mi210=amd.com/gpu, ']],
  [['a100=nvidia.com/gpu,mi210=amd.com/gpu', 'a100=nvidia.com/gpu']],
])('the aliases %j are read alike from flags, the context and Lambda', (typed) => {
  const policy = policyFrom(...typed.flatMap((one) => ['--pci-alias', one]));
  expect(policy.pciAliases).toEqual(ALIASES);
  expect(readContext({ pciAliases: typed }).pciAliases).toEqual(ALIASES);
  expect(readContext({ pciAliases: policy.pciAliases }).pciAliases).toEqual(ALIASES);
  expect(Settings.parse({ policy }).policy.pciAliases).toEqual(ALIASES);
});

test.each([
  ['a100', 'ALIAS=RESOURCE'],
  ['', 'ALIAS=RESOURCE'],
  ['a100:1=nvidia.com/gpu', 'without its count'],
  ['=nvidia.com/gpu', 'the name in the flavor'],
  ['a100=gpu', "a vendor's domain"],
  ['nvidia.com/gpu=a100', "a vendor's domain"],
  ['a100=kubernetes.io/gpu', "a vendor's domain"],
  ['a100=nvidia.com/gpu,a100=amd.com/gpu', 'a100 is given two resources'],
])('the alias "%s" is refused', (typed, words) => {
  expect(() => policyFrom('--pci-alias', typed)).toThrow(words);
  expect(() => readContext({ pciAliases: typed })).toThrow(words);
});

test.each([
  [{ 'resources:VGPU': ' 2 ' }, { [NVIDIA]: 2 }, {}],
  [{ 'resources1:VGPU': '1', resources_b: '9', 'resources_b:VGPU': '1' }, { [NVIDIA]: 2 }, {}],
  [{ 'resources:VGPU': '0', 'resources:VGPU_DISPLAY_HEAD': '4' }, {}, {}],
  [{ 'pci_passthrough:alias': ' a100 : 2, mi210:1 ,nic:1,' }, { [NVIDIA]: 2, 'amd.com/gpu': 1 }, { nic: 1 }],
  [{ 'pci_passthrough:alias': 'a100:1,a100:2', 'resources:VGPU': '1' }, { [NVIDIA]: 4 }, {}],
  [{ 'pci_passthrough:alias': 'a100:many,mi210,:1,constructor:1' }, {}, { constructor: 1 }],
  [undefined, {}, {}],
])('a flavor with %j offers %j', (specs, resources, unmapped) => {
  const devices = devicesOf({ id: '1', name: 'g', vcpus: 1, ram: 1, disk: 1, extra_specs: specs }, ALIASES);
  expect([devices.resources, devices.unmapped].map((counts) => Object.fromEntries(counts))).toEqual([
    resources,
    unmapped,
  ]);
});
