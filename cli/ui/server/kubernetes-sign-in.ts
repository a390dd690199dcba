import * as z from 'zod';
import { ACCESS_REVIEWS, type Kind, TOKEN_REVIEWS } from '../../../shared/kubernetes/objects.ts';
import { SECOND } from '../../../shared/platform/clock.ts';
import { Semaphore } from '../../../shared/platform/semaphore.ts';
import { SharedLookups } from '../../../shared/platform/shared-lookups.ts';
import type { Runtime } from '../../../shared/reconcile/runtime.ts';
import { Moment } from './moment.ts';
import { hashOf, type SignIn, type Visitor } from './sign-in.ts';

/** A token or a right that was withdrawn works for this long at most. */
const REMEMBER_MS = 30 * SECOND;
/** The controller's connections to the API server are the same ones. */
const REVIEWS_AT_ONCE = 8;

const User = z.object({
  username: z.string(),
  uid: z.string().optional(),
  groups: z.array(z.string()).optional(),
  extra: z.record(z.string(), z.array(z.string())).optional(),
});
const TokenVerdict = z.object({ authenticated: z.literal(true), user: User, audiences: z.array(z.string()) });
const Review = z.object({ status: z.looseObject({}) });

/** The cluster says whose token it is, and what they may do. */
export function kubernetesSignIn({ kube, clock }: Runtime, audience: string): SignIn {
  const moment = new Moment(clock, REMEMBER_MS);
  const turns = new Semaphore(REVIEWS_AT_ONCE);
  const review = async (target: Kind, kind: string, spec: object, line = ''): Promise<Record<string, unknown>> => {
    await turns.acquire(undefined, line);
    try {
      return (await kube.create(target, { apiVersion: target.apiVersion, kind, spec }, Review)).status;
    } finally {
      turns.release();
    }
  };

  const identify = async (token: string): Promise<Visitor | undefined> => {
    const status = await review(TOKEN_REVIEWS, 'TokenReview', { token, audiences: [audience] });
    const verdict = TokenVerdict.safeParse(status).data;
    // An authenticator that knows nothing of audiences accepts a token that was made for anybody.
    if (!verdict?.audiences.includes(audience)) return undefined;
    const { username: user, ...details } = verdict.user;
    // They go with the visitor, and those of one who has many namespaces push out nobody else's.
    const verdicts = new SharedLookups(clock, REMEMBER_MS);
    return {
      name: () => Promise.resolve(user),
      home: /^system:serviceaccount:([^:]+):/.exec(user)?.[1],
      may: (right, namespace) => {
        const spec = { user, ...details, resourceAttributes: { ...right, namespace } };
        const ask = async (): Promise<boolean> =>
          (await review(ACCESS_REVIEWS, 'SubjectAccessReview', spec, user)).allowed === true;
        return verdicts.share(spec.resourceAttributes, ask);
      },
    };
  };
  return {
    kind: 'kubernetes',
    advice: `Sign in with a Kubernetes token for the audience ${audience}: kubectl create token ACCOUNT --audience ${audience}`,
    visitorOf: (token) => moment.lookups.share(hashOf(token).toString('hex'), () => identify(token)),
  };
}
