import type { Loose } from '../support/world.ts';
import { cloudOf, emptyWorld, NAME, withId } from './snapshot.ts';

/** The attempt is random, so it is left out of each stamp. */
export function marksIn(cloud: Loose) {
  const marks = JSON.stringify(cloud, (key, value) =>
    /^(id|status|taskState|portIds|volumeIds|port_id|mac_address|address)$/.test(key) ? undefined : value,
  );
  return JSON.parse(marks.replace(/(machineq1:\w{12}:\w{24}):[0-9a-f]{8}\b/g, '$1:ATTEMPT'));
}

/** What is made in an empty cloud for the sample's Machine, with the same UID. */
export async function builtAnew({ machine, others }: Loose) {
  const world = emptyWorld(machine.kind);
  const owners = others.filter(({ kind }: Loose) => kind === 'Machine');
  for (const { apiVersion, kind, metadata, spec } of [...owners, machine]) {
    const { name, namespace, uid, labels, ownerReferences } = metadata;
    const draft = { apiVersion, kind, metadata: { name, namespace, labels, ownerReferences } };
    withId(world, uid, () => world.cluster.create({ ...draft, spec: { ...spec, providerID: undefined } }));
  }
  world.start();
  await world.reach(NAME, 'Provisioned');
  await world.runFor({ seconds: 30 });
  return cloudOf(world);
}
