import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import type { Life } from '../checker.ts';
import { conditionOf, type Loose } from '../dialects.ts';
import type { People } from '../people.ts';
import { settle } from '../settle.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

/** For each deletion that is forbidden, the kinds that may stay: its own, and what the cloud will not delete before it. */
const DELETIONS = {
  floatingips: ['floatingIps'],
  trunks: ['trunks', 'ports'],
  ports: ['ports'],
  servers: ['servers', 'ports', 'trunks', 'volumes', 'floatingIps'],
};
const CREATES = ['servers', 'ports', 'trunks', 'volumes'];

/** After the storm, the cloud's policy forbids one call, and goes on doing so until the check is over. */
export function forbiddenCall(stage: Stage, people: People): Theme {
  const ending = async () => {
    const check = stage.chance(0.7) ? forbidDeletion : forbidCreate;
    await check(stage, people);
    stage.cloud.faults.clear();
  };
  return { ending };
}

const said = ({ checker }: Stage, life: Life): string =>
  conditionOf(checker.machine(life), 'Reconciled')?.message ?? '';

async function forbidDeletion(stage: Stage, people: People) {
  const { checker, cloud } = stage;
  people.create('held', 'full');
  await settle(stage);
  const life = checker.lives.get('held')!;
  const [collection, mayStay] = stage.pick(Object.entries(DELETIONS));
  stage.note(() => `deleting ${collection} is forbidden`);
  cloud.faults.forbid('DELETE', new RegExp(`/${collection}/[^/]+$`));
  people.delete(life);

  const complaint = () => {
    if (!checker.lives.has(life.name)) return undefined;
    const held: Record<string, Loose[]> = checker.holdings(life);
    const needless = Object.keys(held).find((kind) => held[kind]!.length > 0 && !mayStay.includes(kind));
    if (needless) return ['a refusal holds up nothing else', `${needless} stay, as ${collection} may not be deleted`];
    const named = held[mayStay[0]!]!.every(({ id }) => said(stage, life).includes(id));
    return named ? undefined : ['never silent', `the ${collection} that are left are not named: ${said(stage, life)}`];
  };
  for (let waitedMs = 0; waitedMs < 10 * MINUTE; waitedMs += 10 * SECOND) {
    await stage.runUntil(() => false, 10 * SECOND);
    if (!complaint() || checker.violation) return;
  }
  const [promise, detail] = complaint()!;
  checker.violate(promise!, detail!);
}

async function forbidCreate(stage: Stage, people: People) {
  const { checker, cloud } = stage;
  const collection = stage.pick(CREATES);
  stage.note(() => `creating ${collection} is forbidden`);
  cloud.faults.forbid('POST', new RegExp(`/${collection}$`));
  people.create('held', 'full');
  const life = checker.lives.get('held')!;
  if (!(await stage.runUntil(() => /policy/i.test(said(stage, life)), 5 * MINUTE)))
    checker.violate('never silent', `${collection} may not be created, and the Machine says: ${said(stage, life)}`);
  // Long enough for a loop that makes and clears away the other parts to pass the bound on creates.
  await stage.runUntil(() => false, 10 * MINUTE);
}
