import type { HttpRequest } from '../../../shared/platform/transport.ts';
import { ClusterApiWorld } from '../../support/cluster-api-world.ts';
import { type Loose, type World } from '../../support/world.ts';

const asks = (key: string) => (request: HttpRequest) => request.body?.startsWith(`{"${key}":`) === true;
export const [consoleReads, starts, reboots] = ['os-getConsoleOutput', 'os-start', 'reboot'].map(asks) as [
  Loose,
  Loose,
  Loose,
];

/** The requests of that kind that reach the cloud from now on. */
export function tap(world: World, matches: (request: HttpRequest) => boolean) {
  const seen: HttpRequest[] = [];
  const handle = world.cloud.handle.bind(world.cloud);
  world.cloud.handle = (request) => (matches(request) && seen.push(request), handle(request));
  return seen;
}

/** A Machine that a MachineSet, or the control plane, has made. */
export function applyOwned(world: World, name: string, set: 'workers' | 'control-plane' = 'workers') {
  const controlPlane = set === 'control-plane';
  const owner = (apiVersion: string, kind: string) => [
    { apiVersion, kind, name: set, uid: `uid-of-${set}`, controller: true },
  ];
  if (!(world instanceof ClusterApiWorld)) {
    world.apply(name);
    const ownerReferences = owner(
      'machine.openshift.io/v1beta1',
      controlPlane ? 'ControlPlaneMachineSet' : 'MachineSet',
    );
    return world.patch(name, { metadata: { ownerReferences } });
  }
  world.apply(name, {}, { controlPlane });
  const labels = { [`cluster.x-k8s.io/${controlPlane ? 'control-plane-name' : 'set-name'}`]: set };
  const ownerReferences = owner('cluster.x-k8s.io/v1beta2', controlPlane ? 'KubeadmControlPlane' : 'MachineSet');
  world.patchOwner(name, { metadata: { labels, ownerReferences } });
}

export async function joinAll(world: World, names: string[]) {
  for (const name of names) await world.reach(name, 'Provisioned');
  for (const name of names) world.join(name);
  for (const name of names) await world.reach(name, 'Running');
}

export async function runningOwned(world: World, names: string[], set?: 'workers' | 'control-plane') {
  for (const name of names) applyOwned(world, name, set);
  await joinAll(world, names);
  return world;
}

export function stop(world: World, name: string, by: 'person' | 'nova') {
  world.cloud.admin.stopServer(world.server(name).id, by);
  world.setNodeReady(name, 'Unknown');
}

export function putInError(world: World, name: string, node = 'Unknown') {
  world.cloud.admin.setServerStatus(world.server(name).id, 'ERROR', 'the host restarted');
  world.setNodeReady(name, node);
}

export const says = (world: World, name: string, type: string, words: string, minutes = 10) =>
  world.until(
    `${name}'s ${type} says "${words}"`,
    () => world.condition(name, type)?.message?.includes(words),
    minutes,
  );
