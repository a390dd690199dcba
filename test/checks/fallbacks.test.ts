import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { validateInCloud } from '../../shared/operations/validate/cloud.ts';
import { validateOffline } from '../../shared/operations/validate/offline.ts';
import { reportOf } from '../../shared/operations/validate/report.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { ClusterApiWorld } from '../support/cluster-api-world.ts';
import { sampleInfraMachine, sampleTemplate } from '../support/samples-cluster-api.ts';
import { type Loose, NS, World } from '../support/world.ts';
import { finish, machineSet, writesSince } from './support.ts';

const [FLAVORS, ZONES] = ['machineq.io/fallback-flavors', 'machineq.io/fallback-zones'];
const PLACE = { kind: 'MachineqMachine', version: 'v1beta2', namespace: NS } as const;
const TEMPLATE = 'spec.template.metadata';
const CONTROL_PLANE = 'machines_v1beta1_machine_openshift_io';

function annotated(object: Loose, path: string, annotations: object, section = 'annotations') {
  const metadata = path.split('.').reduce((parent, key) => (parent[key] ??= {}), object);
  metadata[section] = { ...metadata[section], ...annotations };
  return object;
}

function controlPlaneSet() {
  const { metadata, spec } = machineSet();
  return {
    ...{ apiVersion: 'machine.openshift.io/v1', kind: 'ControlPlaneMachineSet', metadata },
    spec: { selector: spec.selector, template: { [CONTROL_PLANE]: spec.template } },
  };
}

const infrastructureRef = (kind = 'MachineqMachineTemplate') => ({ kind, name: 'pool' });
const core = (kind: string, spec: object, group = 'cluster.x-k8s.io') => ({
  ...{ apiVersion: `${group}/v1beta2`, kind, metadata: { name: 'pool', namespace: NS }, spec },
});
const deployment = (spec = {}) =>
  core('MachineDeployment', { template: { spec: { infrastructureRef: infrastructureRef(), ...spec } } });
const kubeadm = () =>
  core(
    'KubeadmControlPlane',
    { machineTemplate: { infrastructureRef: infrastructureRef() } },
    'controlplane.cluster.x-k8s.io',
  );

/** Each problem as `SEVERITY KEY-ON-ITS-LINE: MESSAGE`. */
async function findings(objects: object[], world?: World, pciAliases?: Record<string, string>) {
  const text = objects.map((object) => stringify(object)).join('---\n');
  const offline = validateOffline([{ file: 'f.yaml', bytes: Buffer.from(text) }]);
  const before = world?.network.calls.length ?? 0;
  const cloud =
    world && (await finish(world, validateInCloud(world.runtime({ namespace: NS, policy: { pciAliases } }), offline)));
  if (world) expect(writesSince(world, before)).toEqual([]);
  const keyAt = (line = 0) => text.split('\n')[line - 1]!.trim().split(':')[0];
  return reportOf(offline, cloud).problems.map(
    ({ severity, line, message }) => `${severity} ${keyAt(line)}: ${message}`,
  );
}

describe.each([
  ['Machine', () => sampleMachine('a'), 'metadata'],
  ['MachineSet', machineSet, TEMPLATE],
  ['ControlPlaneMachineSet', controlPlaneSet, `spec.template.${CONTROL_PLANE}.metadata`],
  ['MachineqMachine', () => sampleInfraMachine(PLACE, 'a'), 'metadata'],
  ['MachineqMachineTemplate', () => sampleTemplate(PLACE, 'pool'), TEMPLATE],
  ['MachineDeployment', deployment, TEMPLATE],
  ['KubeadmControlPlane', kubeadm, 'spec.machineTemplate.metadata'],
])('a %s', (_kind, make: () => object, path) => {
  test('has its lists checked, each at its line', async () => {
    expect(await findings([annotated(make(), path, { [FLAVORS]: ' a, b ,\nc,', [ZONES]: 'az2' })])).toEqual([]);
    expect(await findings([annotated(make(), path, { [FLAVORS]: [...'abcdefghi'].join(), [ZONES]: ['az2'] })])).toEqual(
      [
        `warning ${FLAVORS}: only the first 8 of its 9 names are used.`,
        `error ${ZONES}: must be text. Put it in quotes.`,
      ],
    );
  });

  if (path === 'metadata') return;
  test('is told that its own annotations reach no Machine', async () => {
    expect(await findings([annotated(make(), 'metadata', { [FLAVORS]: 'a' })])).toEqual([
      `warning ${FLAVORS}: reaches no Machine from here. Put it in ${path}.annotations.`,
    ]);
  });
});

test.each([
  ['machineq.io/fallback-flavours', FLAVORS],
  ['machineq.io/fallbackZone', ZONES],
  ['machineq.io/fallback-availability-zones', ZONES],
  ['machine.io/fallback-flavors', FLAVORS],
  ['fallback-zones', ZONES],
  ['machineq.io/capacity-of', undefined],
  ['example.com/fallback-zones', undefined],
])('the key %s is taken for %s', async (key, meant) => {
  expect(await findings([annotated(machineSet(), TEMPLATE, { [key]: 'a' })])).toEqual(
    meant ? [`warning ${key}: is not a known annotation. Did you mean "${meant}"?`] : [],
  );
});

test.each([
  [annotated(machineSet(), 'spec.template.spec.metadata', { [ZONES]: 'a' }), 'reaches only the Node'],
  [annotated(machineSet(), TEMPLATE, { [ZONES]: 'a' }, 'labels'), 'has no effect as a label'],
  [annotated(machineSet(), TEMPLATE, { [ZONES]: '["a", "b"]' }), 'takes plain names with commas'],
  [
    annotated(sampleTemplate({ ...PLACE, kind: 'OpenStackMachine' }, 'a'), 'metadata', { [ZONES]: 'a' }),
    "the MachineDeployment's",
  ],
])('misplaced or miswritten, case %#: $1', async (object, words) => {
  expect(await findings([object])).toEqual([expect.stringMatching(`^warning ${ZONES}: .*${words}`)]);
});

test('fallback zones have no effect with a failure domain, whichever object has them', async () => {
  const idle = [expect.stringContaining(`warning ${ZONES}: has no effect on a Machine with the failure domain "az1"`)];
  const zoned = (object: object, path = TEMPLATE) => annotated(object, path, { [ZONES]: 'az2' });
  const owner = core('Machine', { failureDomain: 'az1', infrastructureRef: infrastructureRef('MachineqMachine') });
  expect(await findings([zoned(deployment({ failureDomain: 'az1' }))])).toEqual(idle);
  expect(await findings([deployment({ failureDomain: 'az1' }), zoned(sampleTemplate(PLACE, 'pool'))])).toEqual(idle);
  expect(await findings([owner, zoned(sampleInfraMachine(PLACE, 'pool'), 'metadata')])).toEqual(idle);
  expect(await findings([deployment({ failureDomain: 'az1' }), zoned(sampleTemplate(PLACE, 'other'))])).toEqual([]);
});

describe('with --cloud', () => {
  const setWith = (annotations: object, spec = {}) => annotated(machineSet(1, spec), TEMPLATE, annotations);

  test('each name must exist, and a flavor may be given by its id', async () => {
    const world = new World({ start: false });
    world.cloud.setup.addFlavor('twin', { vcpus: 1, ram: 2048 });
    const lists = { [FLAVORS]: `twin, ${world.cloud.idOf('flavors', 'twin')}, twim`, [ZONES]: 'nova, novaa' };
    expect(await findings([setWith(lists)], world)).toEqual([
      `error ${FLAVORS}: no flavor matches "twim". Did you mean "twin"? The controller would skip it.`,
      `error ${ZONES}: no compute zone matches "novaa". Did you mean "nova"? The controller would skip it.`,
    ]);
  });

  test('a key without a value asks for nothing, and an odd name is only unknown', async () => {
    const world = new World({ start: false });
    expect(await findings([setWith({ [FLAVORS]: null, [ZONES]: '' })], world)).toEqual([]);
    const names = ['detail', '..', 'a/b?c', 'm1.small m1.large'];
    expect(await findings([setWith({ [FLAVORS]: names.join() })], world)).toEqual(
      names.map((name) => expect.stringContaining(`error ${FLAVORS}: no flavor matches "${name}".`)),
    );
  });

  test("a MachineDeployment's names are looked up with its template", async () => {
    const objects = [
      annotated(deployment(), TEMPLATE, { [FLAVORS]: 'absent,m1.large' }),
      sampleTemplate(PLACE, 'pool'),
    ];
    expect(await findings(objects, new ClusterApiWorld({ start: false }))).toEqual([
      expect.stringContaining(`error ${FLAVORS}: no flavor matches "absent".`),
      expect.stringContaining(
        `warning ${FLAVORS}: flavor "m1.large" has 4 vCPU + 8192 MiB, and "m1.small" has 1 vCPU + 2048 MiB.`,
      ),
    ]);
  });

  test('two cards are of one size once their aliases stand for one resource', async () => {
    const world = new World({ start: false });
    for (const card of ['a100', 'h100'])
      world.cloud.setup.addFlavor(card, { extraSpecs: { 'pci_passthrough:alias': `${card}:1` } });
    const objects = [setWith({ [FLAVORS]: 'h100' }, { flavor: 'a100' })];
    expect(await findings(objects, world)).toEqual([expect.stringContaining('1 of PCI alias "h100"')]);
    expect(await findings(objects, world, { a100: 'nvidia.com/gpu', h100: 'nvidia.com/gpu' })).toEqual([]);
  });

  test('a flavor without a disk needs a root volume, and so does a fallback', async () => {
    const world = new World({ start: false });
    for (const name of ['bare', 'bare2']) world.cloud.setup.addFlavor(name, { disk: 0 });
    const machine = (spec = {}) =>
      annotated(sampleMachine('a', { flavor: 'bare', ...spec }), 'metadata', { [FLAVORS]: 'bare2' });
    expect((await findings([machine()], world)).sort()).toEqual([
      expect.stringContaining('warning flavor: flavor "bare" has no disk'),
      expect.stringContaining(`warning ${FLAVORS}: flavor "bare2" has no disk`),
    ]);
    expect(await findings([machine({ rootVolume: { diskSize: 20 } })], world)).toEqual([]);
  });
});
