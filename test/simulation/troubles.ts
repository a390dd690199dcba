import type { Stage } from './stage.ts';

/** Begins now. Returns what ends it. */
export type Trouble = (stage: Stage) => () => unknown;

/** One that a member of the project can see, so that its time does not count towards the build deadline. */
export function visible(begin: Trouble): Trouble {
  return (stage) => {
    const end = begin(stage);
    stage.checker.builds.onOutage();
    return () => (end(), stage.checker.builds.onOutageEnd());
  };
}

const UNKNOWN_WORDS = [
  'Exceeded maximum number of retries. Exhausted all hosts available for retrying build failures for instance x.',
  'Unable to update the attachment. (HTTP 500)',
  'The flux capacitor is not aligned.',
];

/** What keeps builds from succeeding. */
export const BUILD_TROUBLES = {
  'Placement is down': visible(
    ({ cloud }) => (cloud.faults.serviceDown('placement'), () => cloud.faults.serviceUp('placement')),
  ),
  'a cell is down': visible(({ cloud }) => (cloud.faults.cellDown(), () => cloud.faults.cellUp())),
  'the instance quota is full': visible(
    ({ cloud }) => (cloud.setup.setQuotas({ instances: 0 }), () => cloud.setup.setQuotas({ instances: -1 })),
  ),
  'compute is down': ({ cloud }) => (cloud.faults.computeDown(), () => cloud.faults.computeUp()),
  'the scheduler is down': ({ cloud }) => cloud.faults.failNextBuilds('MessagingTimeout', { count: Infinity }),
  'the usual flavor has no room': ({ cloud }) => cloud.faults.limitRoom({ flavor: 'm1.small' }),
  'builds fail in unknown words': (stage) =>
    stage.cloud.faults.failNextBuilds(stage.pick(UNKNOWN_WORDS), {
      count: Infinity,
      stage: stage.pick(['scheduling', 'spawning']),
    }),
  'boots are refused in unknown words': (stage) =>
    stage.cloud.faults.refuseNextBoots(stage.pick(UNKNOWN_WORDS), { count: Infinity }),
} satisfies Record<string, Trouble>;
