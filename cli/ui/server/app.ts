import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { crashOf } from '../../../shared/errors/crash.ts';
import { TransientError } from '../../../shared/errors/errors.ts';
import { UserError } from '../../../shared/platform/user-error.ts';
import { QueuesInPod } from '../../../shared/reconcile/queue-address.ts';
import type { Runtime } from '../../../shared/reconcile/runtime.ts';
import type { ApiError, Session } from '../api.ts';
import type { Assets } from '../assets.ts';
import { actionRoutes } from './actions.ts';
import { localHostOnly, refuse, sameOriginOnly, smallBodyOnly, strictHeaders } from './guards.ts';
import { live } from './live.ts';
import { Lookout } from './lookout.ts';
import { Rights, type SignedIn } from './rights.ts';
import type { SignIn } from './sign-in.ts';
import { viewRoutes } from './views.ts';

export interface AppOptions {
  signIn: SignIn;
  assets: Assets;
  server: string;
  readOnly: boolean;
  /** Ends the watch. */
  signal: AbortSignal;
}

export function consoleApp(runtime: Runtime, { signIn, assets, server, readOnly, signal }: AppOptions): Hono<SignedIn> {
  const lookout = new Lookout(runtime, signal);
  const rightsOf = async (c: Context): Promise<Rights> => {
    const token = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
    const visitor = token === undefined ? undefined : await signIn.visitorOf(token);
    return new Rights(visitor ?? refuse(401, signIn.advice, signIn.kind), lookout);
  };

  const app = new Hono<SignedIn>().use(strictHeaders, async (c, next) => {
    c.header('cache-control', 'no-store');
    await next();
  });
  if (signIn.kind === 'link') app.use(localHostOnly);
  app.use('/api/*', sameOriginOnly, async (c, next) => {
    c.set('rights', await rightsOf(c));
    await next();
  });
  app.post('/api/*', readOnly ? () => refuse(403, 'This console is read-only.') : smallBodyOnly);
  return app
    .get('/api/session', async (c) => {
      const user = await c.var.rights.visitor.name();
      return c.json<Session>({ user, server, namespace: runtime.namespace, readOnly, signIn: signIn.kind });
    })
    .get('/api/live', (c) => live(c, lookout, () => rightsOf(c)))
    .route('/api', viewRoutes(lookout))
    .route('/api', actionRoutes(lookout))
    .get('/api/*', (c) => c.notFound())
    .get('*', (c) => {
      const asset = assets[c.req.path] ?? assets['/index.html'];
      return asset ? c.body(asset.body, 200, { 'content-type': asset.type }) : c.notFound();
    })
    .notFound((c) => c.json<ApiError>({ error: 'The console has no such address.' }, 404))
    .onError((error, c) => {
      const answer = (status: HTTPException['status'], body: ApiError): Response => c.json(body, status);
      if (error instanceof HTTPException)
        return answer(error.status, { error: error.message, code: error.cause as string | undefined });
      if (error instanceof TransientError) return answer(503, { error: error.message, code: error.code });
      if (error instanceof QueuesInPod)
        return answer(503, {
          error: `${error.message} Use the console there, which "machineq manifests --ui-port" sets up.`,
        });
      // What a GET may get wrong was checked before, so then it is the set-up that is at fault.
      if (error instanceof UserError) return answer(c.req.method === 'POST' ? 400 : 503, { error: error.message });
      runtime.log.error({ ...crashOf(error), path: c.req.path }, 'The console could not answer a request.');
      return answer(500, { error: 'The console ran into a bug. Its log says where.', code: 'InternalError' });
    });
}
