import { World } from './world.ts';

export const FLOATING_IP = '198.18.0.77';

/** A spec with one of everything: two ports on trunks, a floating IP that machineq allocates, and a root volume. */
export const FULL_SPEC = {
  networks: [{ filter: { name: 'machines' } }, { filter: { name: 'storage' } }],
  trunk: true,
  floatingIP: FLOATING_IP,
  rootVolume: { diskSize: 25 },
};

export function fullWorld(options: ConstructorParameters<typeof World>[0] = {}) {
  const world = new World(options);
  world.cloud.settings.membersMayChooseFloatingIp = true;
  return world;
}

export async function bringUp(world: World, spec: object = FULL_SPEC) {
  world.apply('worker-1', spec);
  await world.reach('worker-1', 'Provisioned');
  world.join('worker-1');
  await world.reach('worker-1', 'Running');
}
