import { type Context, Hono } from 'hono';
import { crashOf } from '../../../shared/errors/crash.ts';
import { proposePower } from '../../../shared/operations/by-hand/power.ts';
import { proposeReplace } from '../../../shared/operations/by-hand/replace.ts';
import { proposeDiscard, proposePrune, proposeRedrive } from '../../../shared/operations/dead-letters/actions.ts';
import type { Proposal } from '../../../shared/operations/fleet.ts';
import { proposeFreeze, proposeUnfreeze } from '../../../shared/operations/freeze.ts';
import { narrowed } from '../../../shared/operations/views/letter-list.ts';
import { digest, parseJson } from '../../../shared/text/json.ts';
import type { ActionAnswer, ActionReports, ActionRequest } from '../api.ts';
import { checked, refuse } from './guards.ts';
import { type Lookout, within } from './lookout.ts';
import { FreezeAction, LetterAction, MachineAction } from './requests.ts';
import type { SignedIn } from './rights.ts';

type Verb = keyof ActionReports;

const removals = ({ removed }: ActionReports['discard']): unknown =>
  removed.map(({ id, applies }) => [id, applies]).sort();

const fates = ({ results }: ActionReports['redrive' | 'start']): unknown =>
  results.map(({ machine, outcome }) => [machine, outcome]).sort();

/** What a confirmation vouches for. It leaves out times and tries, which move while the operator reads. */
const GISTS: { [V in Verb]: (report: ActionReports[V]) => unknown } = {
  redrive: fates,
  start: fates,
  reboot: fates,
  replace: fates,
  discard: removals,
  prune: removals,
  freeze: ({ freezes }) => freezes.map(({ namespace, cloud }) => [namespace, cloud]),
  unfreeze: ({ lifted, brakes }) => [
    lifted,
    brakes.map(({ namespace, cloud, machines }) => [namespace, cloud, machines]),
  ],
};

export function actionRoutes(lookout: Lookout): Hono<SignedIn> {
  const answer = async <V extends Verb>(
    c: Context<SignedIn>,
    verb: V,
    { reason, confirm }: ActionRequest,
    { report, carryOut }: Proposal<ActionReports[V]>,
  ): Promise<Response> => {
    const reply = (body: ActionAnswer<unknown>): Response => c.json(body);
    const expected = carryOut && digest([verb, GISTS[verb](report)], 24);
    if (confirm === undefined) return reply({ report, done: false, confirm: expected });
    if (!carryOut || confirm !== expected) refuse(409, 'Things have changed since the preview, so nothing was done.');
    const actor = { user: await c.var.rights.visitor.name(), reason, via: 'console' } as const;
    return reply({ report: await carryOut(actor).finally(() => lookout.forget()), done: true });
  };

  const routes = new Hono<SignedIn>();
  const onLetters = { redrive: proposeRedrive, discard: proposeDiscard, prune: proposePrune };
  for (const verb of ['redrive', 'discard', 'prune'] as const) {
    routes.post(`/${verb}`, async (c) => {
      const { targets, matching, force, ...request } = checked(LetterAction, parseJson(await c.req.text()));
      const viewpoint = lookout.acting(await c.var.rights.toRead(matching.namespace));
      const mayChange = await c.var.rights.toChangeMachines(matching.namespace);
      const mailbox = narrowed(await lookout.mailbox(viewpoint), matching);
      return answer(
        c,
        verb,
        request,
        await onLetters[verb](viewpoint, mailbox, targets, { ...matching, force, mayChange }),
      );
    });
  }
  for (const verb of ['start', 'reboot', 'replace'] as const) {
    routes.post(`/${verb}`, async (c) => {
      const { namespace, machines, ...request } = checked(MachineAction, parseJson(await c.req.text()));
      const { rights } = c.var;
      const viewpoint = within(lookout.acting(await rights.toRead(namespace)), namespace);
      if (verb !== 'replace') {
        const mayChange = await rights.toChangeMachines(namespace);
        return answer(c, verb, request, await proposePower(viewpoint, verb, machines, { ...request, mayChange }));
      }
      // The rest go while the console runs, and the history tells how it ended.
      const meanwhile = (rest: Promise<unknown>): void =>
        void rest.catch((error: unknown) => viewpoint.log.error({ ...crashOf(error) }, 'A replacement has stopped.'));
      const choices = { ...request, mayChange: await rights.toReplace(namespace), meanwhile };
      return answer(
        c,
        verb,
        request,
        await proposeReplace({ ...viewpoint, signal: lookout.closed }, machines, choices),
      );
    });
  }
  const onFreezes = { freeze: proposeFreeze, unfreeze: proposeUnfreeze };
  for (const verb of ['freeze', 'unfreeze'] as const) {
    routes.post(`/${verb}`, async (c) => {
      const { namespace, ...request } = checked(FreezeAction, parseJson(await c.req.text()));
      const viewpoint = within(lookout.acting(await c.var.rights.toRead(namespace)), namespace);
      const mayChange = await c.var.rights.toFreeze(namespace);
      return answer(c, verb, request, await onFreezes[verb](viewpoint, { ...request, mayChange }));
    });
  }
  return routes;
}
