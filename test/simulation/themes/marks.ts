import type { Mark } from '../../../shared/simulator/cloud/settings.ts';
import type { People } from '../people.ts';
import { settle } from '../settle.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

const MARKS: Mark[] = [
  'server.description',
  'server.tags',
  'port.description',
  'port.tags',
  'trunk.description',
  'trunk.tags',
  'floatingip.description',
  'volume.metadata',
];
/** Nothing else that is sent with the create says whose the resource is. */
const ONLY_MARKS: Mark[] = ['port.description', 'floatingip.description', 'volume.metadata'];
const EXTENSIONS = ['standard-attr-tag', 'revision-if-match', 'trunk', 'trunk-details', 'quota_details', 'pagination'];

function oneMachine(stage: Stage, people: People, full: boolean) {
  if (stage.chance(0.5)) people.addLookalikes('m0');
  people.create('m0', full ? 'full' : 'plain');
}

/** Someone changes or clears one field of one resource. */
export function editedResource(stage: Stage, people: People): Theme {
  return {
    // The record is the second witness that an edited resource needs.
    spares: ['a lost record'],
    populate: () => oneMachine(stage, people, stage.chance(0.5)),
    lead: (start) => (start(), settle(stage)),
    storm: () => {
      for (const life of stage.checker.lives.values()) people.editResource(life);
    },
  };
}

/** The cloud accepts one kind of mark, and never keeps it. */
export function droppedMark(stage: Stage, people: People): Theme {
  const mark = stage.pick(MARKS);
  stage.note(() => `the cloud drops ${mark}`);
  stage.cloud.settings.dropsMarks = [mark];
  const populate = () => oneMachine(stage, people, !/^(server|port)/.test(mark));
  if (!ONLY_MARKS.includes(mark)) return { populate, spares: ['a lost record'] };
  // What an unanswered create made there has only its name, which a stranger's may have too. So no build meets the storm.
  const spares: Theme['spares'] = ['a lost record', 'a freeze', 'a Machine made anew, if it has gone'];
  return { populate, spares, lead: (start) => (start(), settle(stage)) };
}

export function missingExtension(stage: Stage, people: People): Theme {
  const alias = stage.pick(EXTENSIONS);
  stage.note(() => `Neutron lacks ${alias}`);
  stage.cloud.setup.removeExtension(alias);
  if (alias === 'trunk') people.impossibleShape = 'full';
  return { populate: () => oneMachine(stage, people, stage.chance(0.3)) };
}
