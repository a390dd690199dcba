import { type Loose, NS, type World } from './world.ts';

/** The same object as a backup would restore it: with a new UID and no status. */
function restore(world: World, { apiVersion, kind, metadata, spec }: Loose, changes: Loose) {
  const { namespace, name, labels, annotations, finalizers, ownerReferences } = metadata;
  const kept = { namespace, name, labels, annotations, finalizers, ownerReferences };
  world.cluster.create({ apiVersion, kind, spec, metadata: { ...kept, ...changes } });
}

export function copy(world: World, name: string) {
  restore(world, world.machine('worker-1'), { name });
}

/** Takes `worker-1` away without deleting anything in the cloud, and makes it again. */
export function move(world: World, annotations: Record<string, string | undefined> = {}) {
  const machine = world.machine('worker-1');
  world.patch('worker-1', { metadata: { finalizers: null } });
  world.cluster.delete(`${machine.kind.toLowerCase()}s`, NS, 'worker-1');
  restore(world, machine, { annotations: { ...machine.metadata.annotations, ...annotations } });
}
