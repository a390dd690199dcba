import { createHash, timingSafeEqual } from 'node:crypto';
import type { V1ResourceAttributes } from '@kubernetes/client-node';
import { whoAmI } from '../../../shared/operations/audit.ts';
import type { Runtime } from '../../../shared/reconcile/runtime.ts';
import type { Session } from '../api.ts';

export type Right = Pick<V1ResourceAttributes, 'verb' | 'group' | 'resource' | 'name'>;

export interface Visitor {
  name(): Promise<string>;
  /** A ServiceAccount's own namespace. */
  home?: string;
  /** Without a namespace: in the whole cluster. */
  may(right: Right, namespace?: string): Promise<boolean>;
}

export interface SignIn {
  kind: Session['signIn'];
  /** What to tell one whose token is refused. */
  advice: string;
  visitorOf(token: string): Promise<Visitor | undefined>;
}

export function hashOf(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

/** Whoever has the link acts with the rights, and in the name, of the one who started the console. */
export function linkSignIn(runtime: Runtime, token: string): SignIn {
  const visitor: Visitor = { name: () => whoAmI(runtime), may: () => Promise.resolve(true) };
  return {
    kind: 'link',
    advice: 'Open the address that "machineq ui" printed. Each start prints a new one.',
    visitorOf: (given) => Promise.resolve(timingSafeEqual(hashOf(given), hashOf(token)) ? visitor : undefined),
  };
}
