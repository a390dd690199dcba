import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import type { Wishes } from '../dialects.ts';
import type { MishapName } from '../mishaps.ts';
import type { People } from '../people.ts';
import { settle } from '../settle.ts';
import type { Stage } from '../stage.ts';
import { BUILD_TROUBLES, type Trouble, visible } from '../troubles.ts';
import type { Theme } from './theme.ts';

const FLAVORS = ['m1.small', 'm1.spare', 'm1.large'];
const ZONES = ['nova', 'annex'];

const shortage: Trouble = (stage) => {
  const room = {
    flavor: stage.pick([undefined, 'm1.small', 'm1.small', stage.pick(FLAVORS)]),
    zone: stage.pick([undefined, undefined, 'nova', stage.pick(ZONES)]),
    servers: stage.pick([0, 0, 0, 1]),
  };
  stage.note(() => `  room for ${room.servers} of ${room.flavor ?? 'any flavor'} in ${room.zone ?? 'any zone'}`);
  return stage.cloud.faults.limitRoom(room);
};

const zoneVanishes = visible((stage) => {
  const zone = stage.pick(ZONES);
  stage.note(() => `  ${zone}`);
  // Only a server of the project there tells this from a zone that never was.
  stage.checker.strangers.add(stage.cloud.admin.addServer({ name: 'witness', zone }));
  stage.checker.builds.onZoneHidden(zone);
  stage.cloud.faults.cellDown(zone);
  return () => stage.cloud.faults.cellUp();
});

/** Machines with fallbacks meet shortages and outages, which may outlast the build deadline. */
export function shortages(stage: Stage, people: People, mishaps: MishapName[]): Theme {
  const { cloud } = stage;
  cloud.setup.addFlavor('m1.spare');
  cloud.setup.addZone('annex');
  cloud.setup.addVolumeZone('annex');
  cloud.settings.crossZoneAttach = stage.chance(0.5);
  // A short one keeps the history cheap.
  stage.policy = { buildDeadlineMs: stage.pick([1, 2, 2, 5]) * MINUTE };
  const suffer = (name: string, begin: Trouble) => {
    const ms = stage.between(5 * SECOND, stage.pick([0.5, 2, 2]) * stage.buildDeadlineMs);
    stage.note(() => `${name}, for ${ms} ms`);
    stage.later(ms, begin(stage));
  };
  const troubles = [
    ...Object.entries(BUILD_TROUBLES).filter(([name]) => mishaps.includes(name as MishapName)),
    ...Object.entries({ shortage, "one zone's cell is down": zoneVanishes }),
  ];
  const create = (name: string) => people.create(name, stage.chance(0.25) ? 'full' : 'plain', drawWishes(stage));

  return {
    populate: () => {
      if (stage.chance(0.8)) suffer('shortage', shortage);
      if (stage.chance(0.7))
        stage.later(stage.pick([0, stage.between(0, MINUTE)]), () => suffer(...stage.pick(troubles)));
      create('m0');
      for (let index = stage.between(0, 2); index > 0; index--)
        stage.later(stage.pick([0, stage.between(0, MINUTE)]), () => create(`m${index}`));
    },
    // A shortage that is remembered must not keep a newcomer from a cloud that has room again.
    ending: async () => {
      cloud.faults.clear();
      create('newcomer');
      await settle(stage);
    },
  };
}

function drawWishes(stage: Stage): Wishes {
  const zone = stage.pick([undefined, 'nova', 'nova']);
  return {
    zone,
    fallbackFlavors: stage.pick([undefined, ['m1.spare'], ['m1.spare', 'm1.large']]),
    fallbackZones: stage.pick([undefined, ['annex']]),
  };
}
