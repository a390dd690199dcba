import { Hono } from 'hono';
import { STEPS } from '../../../functions/all.ts';
import { UserError } from '../../../shared/platform/user-error.ts';
import { readConsoleLog } from '../../../shared/operations/by-hand/logs.ts';
import { explain } from '../../../shared/operations/explain/explain.ts';
import type { Viewpoint } from '../../../shared/operations/fleet.ts';
import { readRunbook } from '../../../shared/operations/runbook.ts';
import { letterList } from '../../../shared/operations/views/letter-list.ts';
import { machineList } from '../../../shared/operations/views/machine-list.ts';
import { machinePage } from '../../../shared/operations/views/machine-page.ts';
import { overview } from '../../../shared/operations/views/overview.ts';
import { actionLog } from '../../../shared/operations/views/past.ts';
import { quoted } from '../../../shared/text/plain.ts';
import type { RunbookPage } from '../api.ts';
import { checked, refuse } from './guards.ts';
import { type Lookout, within } from './lookout.ts';
import { ActionQuery, LetterQuery, MachineQuery, Namespace } from './requests.ts';
import type { Rights, SignedIn } from './rights.ts';

export function viewRoutes(lookout: Lookout): Hono<SignedIn> {
  const viewOf = async (rights: Rights, named?: string): Promise<Viewpoint> =>
    lookout.viewing(await rights.toRead(named));
  return new Hono<SignedIn>()
    .get('/overview', async (c) => c.json(await overview(await viewOf(c.var.rights))))
    .get('/machines', async (c) => {
      const query = checked(MachineQuery, c.req.query());
      return c.json(await machineList(await viewOf(c.var.rights, query.namespace), query));
    })
    .get('/machines/:namespace/:name', async (c) => {
      const [namespace, name] = [checked(Namespace, c.req.param('namespace')), c.req.param('name')];
      const viewpoint = within(await viewOf(c.var.rights, namespace), namespace);
      const page = await machinePage(viewpoint, name, ({ uid, resourceVersion }) =>
        lookout.slow.lookups.share([uid, resourceVersion], () =>
          explain({ ...viewpoint, history: undefined }, STEPS, name),
        ),
      );
      return c.json(page ?? refuse(404, `No Machine ${quoted(name)} is known in namespace ${namespace}.`));
    })
    .get('/machines/:namespace/:name/log', async (c) => {
      const [namespace, name] = [checked(Namespace, c.req.param('namespace')), c.req.param('name')];
      const viewpoint = within(await viewOf(c.var.rights, namespace), namespace);
      await c.var.rights.toReadLogs(namespace);
      const missing = (error: unknown): never => {
        if (error instanceof UserError) refuse(404, error.message);
        throw error;
      };
      return c.json(await readConsoleLog(viewpoint, `${namespace}/${name}`).catch(missing));
    })
    .get('/letters', async (c) => {
      const query = checked(LetterQuery, c.req.query());
      const viewpoint = await viewOf(c.var.rights, query.namespace);
      return c.json(letterList(viewpoint, await lookout.mailbox(viewpoint), query));
    })
    .get('/actions', async (c) => {
      const { namespace, until } = checked(ActionQuery, c.req.query());
      return c.json(await actionLog(within(await viewOf(c.var.rights, namespace), namespace), until));
    })
    .get('/runbook/:code', (c) => {
      const wanted = c.req.param('code');
      const { code, text } =
        readRunbook().find((entry) => entry.code === wanted) ??
        refuse(404, `The runbook has no entry ${quoted(wanted)}.`);
      return c.json<RunbookPage>({ code, text });
    });
}
