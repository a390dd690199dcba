import { describe, expect, test } from 'vitest';
import { API_CHOICES } from '../../shared/machines/apis.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { ClusterApiWorld } from '../support/cluster-api-world.ts';
import { sampleTemplate } from '../support/samples-cluster-api.ts';
import { type Loose, NS, World } from '../support/world.ts';

const [NVIDIA, AMD] = ['nvidia.com/gpu', 'amd.com/gpu'];
const [COUNT, TYPE, DRA] = ['gpu-count', 'gpu-type', 'dra-driver'].map(
  (name) => `capacity.cluster-autoscaler.kubernetes.io/${name}`,
) as [string, string, string];
const OLD_COUNT = 'machine.openshift.io/GPU';
const A100 = { a100: NVIDIA };

const nvidia = (count: string) => ({ [COUNT]: count, [TYPE]: NVIDIA, [OLD_COUNT]: count });

const MACHINE_SET = {
  kind: 'MachineSet',
  plural: 'machinesets',
  apis: API_CHOICES.openshift,
  world: (): World => new World(),
  sample: (_world: World, flavor: string): Loose => ({
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'MachineSet',
    metadata: { name: 'gpus', namespace: NS },
    spec: { template: { spec: sampleMachine('x', { flavor }).spec } },
  }),
  shown: (set: Loose) => set.metadata.annotations,
  showing: (annotations: object): [object, 'status'?] => [{ metadata: { annotations } }],
  withoutNote: { metadata: { annotations: { 'machineq.io/gpus-written': null } } },
  gpus: (name: string, count: string): object => (name === NVIDIA ? nvidia(count) : { [COUNT]: count, [TYPE]: name }),
};
const TEMPLATE: typeof MACHINE_SET = {
  kind: 'MachineqMachineTemplate',
  plural: 'machineqmachinetemplates',
  apis: API_CHOICES.machineq,
  world: () => new ClusterApiWorld(),
  sample: (world, name) => sampleTemplate((world as ClusterApiWorld).place, 'gpus', { flavor: { filter: { name } } }),
  shown: (template) => template.status.capacity,
  showing: (capacity) => [{ status: { capacity } }, 'status'],
  withoutNote: { status: { gpusWritten: null } } as Loose,
  gpus: (name, count) => ({ [name]: count }),
};

function setUp(kind: typeof MACHINE_SET, flavor: string) {
  const world = kind.world();
  world.cloud.setup.addFlavor('virtual', { extraSpecs: { 'resources:VGPU': '1' } });
  world.cloud.setup.addFlavor('passed', { extraSpecs: { 'pci_passthrough:alias': 'nic:1, a100:2' } });
  world.cluster.create(kind.sample(world, flavor));
  const object = () => world.cluster.get<Loose>(kind.plural, NS, 'gpus');
  const patch = (change: object, part?: 'status') => world.cluster.patch(kind.plural, NS, 'gpus', change, part);
  /** The figures for GPUs, once it has settled: it must then ask Nova nothing and write nothing. */
  const settled = async () => {
    await world.runFor({ seconds: 5 });
    const before = world.network.calls.length;
    await world.runFor({ seconds: 100 });
    const calls = world.network.calls.slice(before).map(({ request }) => `${request.url}`);
    expect(calls.filter((url) => /flavors|\/gpus/.test(url))).toEqual([]);
    return Object.fromEntries(
      Object.entries(kind.shown(object())).filter(([key]) => /\/(gpu(-\w+)?|dra.*)$/i.test(key)),
    );
  };
  const restartWith = (pciAliases?: Record<string, string>) => {
    world.kill();
    world.start({ apis: kind.apis, policy: { pciAliases } });
    return settled();
  };
  const show = (figures: object) => patch(...kind.showing(figures));
  const useFlavor = (name: string) => patch({ spec: kind.sample(world, name).spec });
  return { world, object, patch, show, useFlavor, settled, restartWith };
}

describe.each([MACHINE_SET, TEMPLATE])('the GPUs of a $kind', (kind) => {
  test('follow the setting', async () => {
    const { world, settled, restartWith } = setUp(kind, 'passed');
    expect(await settled()).toEqual({});
    expect(world.logs).toContainEqual(expect.objectContaining({ aliases: ['nic', 'a100'] }));
    expect(await restartWith(A100)).toEqual(kind.gpus(NVIDIA, '2'));
    expect(await restartWith({ a100: AMD })).toEqual(kind.gpus(AMD, '2'));
    expect(await restartWith()).toEqual({});
  });

  test("follow the flavor, and virtual ones are NVIDIA's unless the setting says otherwise", async () => {
    const { settled, restartWith, useFlavor } = setUp(kind, 'virtual');
    expect(await settled()).toEqual(kind.gpus(NVIDIA, '1'));
    expect(await restartWith({ VGPU: AMD })).toEqual(kind.gpus(AMD, '1'));
    useFlavor('m1.small');
    expect(await settled()).toEqual({});
  });

  test('are added to what an earlier release reported', async () => {
    const { world, settled, restartWith, patch, show } = setUp(kind, 'virtual');
    const figures = await settled();
    world.kill();
    show(Object.fromEntries(Object.keys(figures).map((key) => [key, null])));
    patch(kind.withoutNote, kind.showing({})[1]);
    expect(await restartWith()).toEqual(kind.gpus(NVIDIA, '1'));
  });

  test('stay as someone edited them, until they are removed', async () => {
    const { settled, restartWith, show, useFlavor } = setUp(kind, 'virtual');
    await settled();
    const edited = kind.gpus(NVIDIA, '8');
    show(edited);
    useFlavor('passed');
    expect(await restartWith(A100)).toEqual(edited);
    show(Object.fromEntries(Object.keys(edited).map((key) => [key, null])));
    expect(await settled()).toEqual(kind.gpus(NVIDIA, '2'));
  });

  test('are left out, and the rest is reported, where Nova shows no extra specs', async () => {
    const { world, object, restartWith } = setUp(kind, 'passed');
    world.cloud.settings.microversions.max = 60;
    expect(await restartWith(A100)).toEqual({});
    expect(Object.keys(kind.shown(object()))).toContainEqual(expect.stringMatching(/memory$/));
    expect(JSON.stringify(world.logs)).toContain("does not show the flavor's extra specs");
    expect(world.events('gpus')).toEqual([]);
  });
});

test.each([
  [{ [OLD_COUNT]: '4' }, { [TYPE]: NVIDIA }],
  [{ [COUNT]: '4' }, { [TYPE]: NVIDIA }],
  [{ [TYPE]: 'nvidia.com/gpu.shared' }, { [COUNT]: '1' }],
  [{ [DRA]: 'gpu.nvidia.com' }, { [COUNT]: '1' }],
])('a MachineSet with %j of its own gets only %j', async (own, added) => {
  const { show, settled } = setUp(MACHINE_SET, 'virtual');
  show(own);
  expect(await settled()).toEqual({ ...own, ...added });
});

test('of several resources a template shows all, and a MachineSet the GPU', async () => {
  const aliases = { ...A100, nic: 'example.com/nic' };
  expect(await setUp(MACHINE_SET, 'passed').restartWith(aliases)).toEqual(nvidia('2'));
  const { object, restartWith } = setUp(TEMPLATE, 'passed');
  await restartWith(aliases);
  expect(object().status.capacity).toMatchObject({ [NVIDIA]: '2', 'example.com/nic': '1' });
});
