import { FORWARD_EVERY_SECONDS } from '../../infra/timing.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import type { Outgoing } from '../../shared/queue/queues.ts';
import { SAMPLE_USER_DATA } from '../../shared/simulator/samples.ts';
import { GUEST_SECRET } from '../support/console-logs.ts';
import type { Violation } from './checker.ts';
import type { LastingTrouble } from './checks/notices.ts';
import { conditionOf } from './dialects.ts';
import { startLambda } from './lambda.ts';
import { type MishapName, MISHAPS } from './mishaps.ts';
import { People } from './people.ts';
import { FAULTS } from './process.ts';
import { rest, settle, wind } from './settle.ts';
import { type Bug, Stage } from './stage.ts';
import type { Theme } from './themes/theme.ts';
import { drawTheme, type ThemeName, THEMES } from './themes/themes.ts';

const CLUSTER_API_DIALECTS = ['cluster-api', 'openstack-machine', 'cluster-api', 'openstack-machine-v1beta1'] as const;
/** Of the controller's store. They go by the seed and draw nothing, so each seed does all else as it would without. */
const STORE_FAULTS = [undefined, 'down', undefined, 'hung', undefined] as const;
const ALL_MISHAPS = Object.keys(MISHAPS) as MishapName[];

export interface SeedOptions {
  bug?: Bug;
  traced?: boolean;
  mishaps?: MishapName[];
  /** Drawn from the seed unless given. */
  theme?: ThemeName;
  lambda?: boolean;
  /** Ends in this trouble, which lasts until it has been reported. A few histories draw one. */
  lasting?: LastingTrouble;
}

export interface History {
  violation?: Violation;
  trace?: string[];
  calls: number;
  faults: number;
  boots: number;
}

/** One seed, one history: a spell of bad luck, then calm in which everything must settle, then deletion. */
export async function runSeed(
  seed: number,
  { bug, traced, mishaps = ALL_MISHAPS, theme: given, lambda, lasting }: SeedOptions = {},
): Promise<History> {
  const dialect = seed % 3 === 0 ? CLUSTER_API_DIALECTS[(seed / 3) % CLUSTER_API_DIALECTS.length]! : 'openshift';
  const stage = new Stage({ seed, bug, traced, dialect });
  const { checker, cloud } = stage;
  const people = new People(stage);
  const tally = { calls: 0, faults: 0 };
  // Each history gets its own mixture, since a fixed one would never leave a rare path in peace for long enough.
  const stormMs = stage.pick([5, 5, 5, 15, 15, 15, 40, 150]) * SECOND;
  const [readRate, writeRate] = [stage.pick([0, 0.01, 0.04]), stage.pick([0, 0.03, 0.1, 0.25])];
  const messageRate = stage.pick([0, 0, 0.15]);

  stage.faultFor = ({ writes, label }) => {
    tally.calls++;
    const rate = !writes ? readRate : label.includes('cloud.test') ? writeRate : writeRate / 4;
    if (!stage.stormy || !stage.chance(rate)) return undefined;
    tally.faults++;
    return stage.pick(FAULTS);
  };
  // A boot is safe however late it lands. Any other create is given only the grace.
  stage.lateness = ({ label }, usualMs) =>
    stage.between(SECOND, label.endsWith('/servers') ? stage.pick([usualMs, 125 * SECOND, 4 * MINUTE]) : usualMs);
  stage.mangle = (messages) =>
    stage.stormy
      ? messages.flatMap((message) => (stage.chance(messageRate) ? mangled(stage, message) : message))
      : messages;

  cloud.settings.clockSkewMs = stage.pick([0, 0, -10 * MINUTE, 10 * MINUTE]);
  cloud.settings.softDelete = stage.chance(0.05);
  Object.assign(cloud.timings, { schedule: stage.pick([50, 200, 4000]), spawn: stage.pick([500, 2000, 9000]) });
  const themeName = drawTheme(stage, given);
  const onLambda = stage.chance(0.1) || lambda;
  stage.note(() => `${dialect}, ${themeName}, ${onLambda ? 'on Lambda' : 'in one process'}`);
  const theme: Theme = THEMES[themeName].begin(stage, people, mishaps);
  (theme.populate ?? populate)(stage, people);
  const start = () => {
    if (onLambda) return startLambda(stage);
    stage.start();
    const { maxSkewMs = 30 * SECOND } = theme;
    if (stage.chance(0.15)) stage.start(stage.between(-maxSkewMs, maxSkewMs));
  };
  if (theme.lead) await theme.lead(start);
  else {
    start();
    // Some storms meet a fleet that is already running, and some a deletion.
    if (stage.chance(0.3)) await settle(stage);
  }
  theme.storm?.(stormMs);
  stage.stormy = true;
  stage.history.fault = STORE_FAULTS[seed % STORE_FAULTS.length];
  const strike = (name: MishapName) => {
    stage.note(() => name);
    MISHAPS[name](stage, people);
  };
  if (stage.chance(0.3)) stage.later(stage.between(0, stormMs * 0.8), () => strike('a deletion'));
  for (let count = stage.between(1, 4); count > 0; count--) {
    tally.faults++;
    // Most of a Machine's steps are in its first seconds.
    const at = stage.between(0, stage.chance(0.5) ? stormMs : Math.min(stormMs, 6 * SECOND));
    stage.later(at, () => strike(stage.pick(mishaps.filter((name) => !theme.spares?.includes(name)))));
  }

  await stage.runUntil(() => false, stormMs);
  stage.stormy = false;
  // In every other one, everything must settle without the store.
  if (seed % 2 === 0) stage.history.fault = undefined;
  const endings = [() => settle(stage), () => expectNoSecrets(stage)];
  if (theme.ending) endings.push(theme.ending);
  if (stage.chance(0.03)) endings.push(() => expectToHearOfQuota(stage, people, onLambda));
  if (stage.chance(0.1)) endings.push(() => rest(stage));
  if (stage.chance(0.04) || lasting) endings.push(() => checker.notices.expectToHear(people, lasting));
  for (const ending of [...endings, () => wind(stage, people)]) if (!checker.violation) await ending();
  stage.end();
  return { ...tally, boots: cloud.history().length, violation: checker.violation, trace: stage.trace };
}

function populate(stage: Stage, people: People) {
  if (stage.chance(0.5)) people.addLookalikes('m0');
  for (let index = stage.chance(0.85) ? 0 : stage.between(1, 2); index >= 0; index--)
    people.create(`m${index}`, stage.chance(0.12) ? 'full' : 'plain');
}

/** Lost, repeated, or overtaken by later ones. Letters are only ever repeated: a queue that took one keeps it. */
function mangled(stage: Stage, message: Outgoing): Outgoing[] {
  const delayed = { ...message, delaySeconds: Math.min(900, (message.delaySeconds ?? 0) + stage.between(1, 30)) };
  return message.queue === 'dead-letter'
    ? [message, message]
    : stage.pick([[], [message, message], [message, delayed], [delayed]]);
}

async function expectNoSecrets({ checker, cluster, dialect, queues, history }: Stage) {
  const shown = JSON.stringify([
    cluster.list(dialect.plural),
    cluster.list('events'),
    queues.peek('dead-letter'),
    history.entries(),
  ]);
  const leak = ['lab-password', 'password-', 'sample-bootstrap-token', GUEST_SECRET, btoa(SAMPLE_USER_DATA)].find(
    (secret) => shown.includes(secret),
  );
  if (leak) checker.violate('no secret is shown', leak);
}

async function expectToHearOfQuota(stage: Stage, people: People, onLambda?: boolean) {
  const { checker, cloud } = stage;
  if (people.namespaceDeleted) return;
  cloud.setup.setQuotas({ instances: 0 });
  people.create('late', 'plain');
  const told = () => /quota/i.test(conditionOf(checker.machine(checker.lives.get('late')!), 'Reconciled')?.message);
  // Nothing is noticed while a run of the forwarder is missed.
  const unwatchedMs = onLambda ? FORWARD_EVERY_SECONDS * SECOND : 0;
  if (!(await stage.runUntil(told, 3 * MINUTE + unwatchedMs)))
    checker.violate('never silent', 'a Machine waits for quota, and does not say so');
  cloud.setup.setQuotas({ instances: -1 });
}
