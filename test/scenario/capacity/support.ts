import { FALLBACK_ANNOTATIONS } from '../../../shared/lifecycle/fallbacks.ts';
import { phaseIn } from '../../support/adapters.ts';
import type { World } from '../../support/world.ts';

/** Two more flavors and zones. */
export function roomy(world: World) {
  for (const flavor of ['second', 'third']) world.cloud.setup.addFlavor(flavor, { vcpus: 1, ram: 2048, disk: 20 });
  for (const zone of ['az1', 'az2']) {
    world.cloud.setup.addZone(zone);
    world.cloud.setup.addVolumeZone(zone);
  }
  return world;
}

export function fallBack(world: World, name: string, { flavors, zones }: { flavors?: string; zones?: string }) {
  const annotations = { [FALLBACK_ANNOTATIONS.flavors]: flavors, [FALLBACK_ANNOTATIONS.zones]: zones };
  world.patch(name, { metadata: { annotations: JSON.parse(JSON.stringify(annotations)) } });
}

export const tried = (world: World) =>
  world.cloud.history().map(({ flavor, askedZone }) => [flavor.name, askedZone].filter(Boolean).join('@'));

export const allReach = (world: World, names: string[], phase: string, minutes = 10) =>
  world.until(`all are ${phase}`, () => names.every((name) => phaseIn(world, name) === phase), minutes);
