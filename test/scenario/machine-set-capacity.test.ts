import { expect, test } from 'vitest';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { NS, World } from '../support/world.ts';

const CPU = 'capacity.cluster-autoscaler.kubernetes.io/cpu';
const MEMORY = 'capacity.cluster-autoscaler.kubernetes.io/memory';
const template = (flavor: string) => ({ spec: { template: { spec: sampleMachine('x', { flavor }).spec } } });

async function setWith(annotations: object) {
  const world = new World();
  world.cloud.setup.addFlavor('huge', { vcpus: 64, ram: 4096 });
  const metadata = { name: 'workers', namespace: NS, annotations };
  world.cluster.create({
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'MachineSet',
    metadata,
    ...template('m1.small'),
  });
  const after = async (patch: object) => {
    world.cluster.patch('machinesets', NS, 'workers', patch);
    await world.runFor({ seconds: 5 });
    const now = world.cluster.get('machinesets', NS, 'workers')!.metadata.annotations!;
    return [now[CPU], now[MEMORY]];
  };
  return { after, first: await after({}) };
}

test("a MachineSet's own figure outlasts a change of flavor, and ours takes its place once it is removed", async () => {
  const { after, first } = await setWith({ [MEMORY]: '1500Mi' });
  expect(first).toEqual(['1', '1500Mi']);
  expect(await after(template('huge'))).toEqual(['64', '1500Mi']);
  expect(await after({ metadata: { annotations: { [MEMORY]: null } } })).toEqual(['64', '4096Mi']);
});

test("a figure of ours that someone has edited is that person's", async () => {
  const { after } = await setWith({});
  await after({ metadata: { annotations: { [CPU]: '900m' } } });
  expect(await after(template('huge'))).toEqual(['900m', '4096Mi']);
});

test('our figures follow the flavor though the stock controller has rewritten its own since', async () => {
  const { after } = await setWith({});
  const annotations = { 'machine.openshift.io/vCPU': '64', 'machine.openshift.io/memoryMb': '4096' };
  expect(await after({ metadata: { annotations }, ...template('huge') })).toEqual(['64', '4096Mi']);
});

test("an earlier release's figures follow the flavor, unless they were edited", async () => {
  const { first } = await setWith({
    'machineq.io/capacity-of': 'another-flavor',
    'machine.openshift.io/vCPU': '8',
    'machine.openshift.io/memoryMb': '512',
    [CPU]: '8',
    [MEMORY]: '400Mi',
  });
  expect(first).toEqual(['1', '400Mi']);
});
