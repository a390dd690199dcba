import { expect, test } from 'vitest';
import { API_CHOICES } from '../../shared/machines/apis.ts';
import { diagnose } from '../../shared/operations/doctor/doctor.ts';
import { fleetStatus, needsAttention } from '../../shared/operations/fleet-status.ts';
import { showPresence } from '../../shared/reconcile/presence.ts';
import type { RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { updateControls } from '../../shared/reconcile/safety/controls.ts';
import { machineSet } from '../checks/support.ts';
import { type Loose, NS, World } from '../support/world.ts';
import { operate } from './support.ts';

async function look(world: World, options: Partial<RuntimeOptions> = {}) {
  const status = await operate(world, fleetStatus, options);
  const checks = await operate(world, diagnose, options);
  return {
    states: status.controllers.map(({ state }) => state).sort(),
    attention: needsAttention(status),
    doctor: checks.filter(({ code }) => code === 'ControllerGone').map((check) => check.status),
  };
}

test('a controller is never seen, then alive, and gone 200 s after it stops', async () => {
  const world = new World({ start: false });
  expect(await look(world)).toEqual({ states: ['never-seen'], attention: true, doctor: ['warning'] });
  world.start();
  await world.runFor({ minutes: 5 });
  expect(await look(world)).toEqual({ states: ['alive'], attention: false, doctor: [] });
  world.kill();
  await world.runFor({ seconds: 200 });
  expect(await look(world)).toEqual({ states: ['gone'], attention: true, doctor: ['failed'] });
  await operate(world, (runtime) => updateControls(runtime, NS, (all) => ({ ...all, released: true })));
  expect(await look(world)).toMatchObject({ states: ['released'], doctor: [] });
});

test('a forwarder whose messages reach no function does not count as alive', async () => {
  const world = new World();
  await world.runFor({ minutes: 1 });
  world.queues.send = () => Promise.reject(new Error('no route'));
  await world.runFor({ seconds: 200 });
  expect((await look(world)).states).toEqual(['gone']);
});

test('only a controller that covers all Machines of another hides it', async () => {
  const world = new World({ start: false });
  await operate(world, showPresence, { policy: { selector: 'pool=a' } });
  await world.runFor({ seconds: 200 });
  await operate(world, showPresence, { policy: { selector: 'pool=b' } });
  await operate(world, showPresence, { apis: API_CHOICES['cluster-api'] });
  await operate(world, showPresence, { namespace: 'default' });
  expect((await look(world)).states).toEqual(['alive', 'gone']);
  expect((await look(world, { policy: { selector: 'pool=b' } })).states).toEqual(['alive']);
  await operate(world, showPresence, { namespace: undefined });
  expect((await look(world)).states).toEqual(['alive', 'alive']);
});

test("with the controller's own role, which lists no Leases, it is found by name", async () => {
  const world = new World({ start: false });
  world.cluster.deny({ verb: 'list', resource: 'leases' });
  expect(await look(world)).toMatchObject({ states: ['unknown'], attention: false });
  await operate(world, showPresence);
  expect((await look(world)).states).toEqual(['alive']);
});

test('a MachineSet that wants replicas, and gets neither a status nor Machines, is warned of', async () => {
  const world = new World({ start: false });
  for (const [name, replicas] of Object.entries({ ignored: 3, empty: 0, noticed: 3, owner: 1 }))
    world.cluster.create(machineSet(replicas, {}, name));
  world.cluster.patch('machinesets', NS, 'noticed', { status: { replicas: 0 } }, 'status');
  const { apiVersion, kind, metadata } = world.cluster.get<Loose>('machinesets', NS, 'owner');
  world.apply('owned');
  const owner = { apiVersion, kind, name: 'owner', uid: metadata.uid, controller: true };
  world.patch('owned', { metadata: { ownerReferences: [owner] } });
  expect((await operate(world, fleetStatus)).unattendedSets).toEqual([]);
  await world.runFor({ minutes: 4 });
  const warned = [{ code: 'UnattendedSet', message: expect.stringContaining(`${NS}/ignored`) }];
  expect((await operate(world, fleetStatus)).unattendedSets).toMatchObject(warned);
  expect((await operate(world, diagnose)).filter(({ code }) => code === 'UnattendedSet')).toMatchObject(warned);
});

test("so is a MachineDeployment of Cluster API, unless it is another provider's", async () => {
  const world = new World({ start: false });
  const [group, kind, plural] = ['cluster.x-k8s.io', 'MachineDeployment', 'machinedeployments'];
  const versions = [{ name: 'v1beta2', served: true, storage: true }];
  world.cluster.install({ spec: { group, scope: 'Namespaced', names: { kind, plural }, versions } });
  for (const [name, template] of Object.entries({ ours: 'MachineqMachineTemplate', theirs: 'AWSMachineTemplate' })) {
    const spec = { replicas: 2, template: { spec: { infrastructureRef: { kind: template } } } };
    world.cluster.create({ apiVersion: `${group}/v1beta2`, kind, metadata: { namespace: NS, name }, spec });
  }
  await world.runFor({ minutes: 4 });
  expect((await operate(world, fleetStatus, { apis: API_CHOICES['cluster-api'] })).unattendedSets).toMatchObject([
    { message: expect.stringContaining(`MachineDeployment ${NS}/ours`) },
  ]);
});
