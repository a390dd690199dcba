import { apiVersionOf, type Kind } from './kinds.ts';
import type { KubeObject } from './objects.ts';
import { inVersion, type Route } from './route.ts';
import { filterFor } from './selectors.ts';
import { ApiError, badRequest } from './status.ts';
import { keyOf, type Store } from './store.ts';

export interface Page {
  apiVersion: string;
  kind: string;
  metadata: { resourceVersion: string; continue?: string };
  items: Partial<KubeObject>[];
}

/** One page of a list. Every page shows the revision at which the first was read. */
export function listPage(store: Store, kind: Kind, route: Route): Page {
  const token = route.query.get('continue');
  const { revision, after } = token ? readToken(store, token) : { revision: store.revision, after: '' };
  const matching = store.list(kind, revision, after).filter(filterFor(kind, route.namespace, route.query));
  const items = matching.slice(0, Number(route.query.get('limit')) || Infinity);
  const last = items.length < matching.length ? items.at(-1) : undefined;
  const next = last && Buffer.from(`${revision}:${keyOf(last.metadata)}`).toString('base64url');
  return {
    apiVersion: apiVersionOf(kind, route.version),
    kind: `${kind.kind}List`,
    metadata: { resourceVersion: String(revision), continue: kind.custom ? (next ?? '') : next },
    // Only the items of a custom resource's list say what they are.
    items: items.map((item) =>
      kind.custom ? inVersion(kind, route, item) : { ...item, apiVersion: undefined, kind: undefined },
    ),
  };
}

function readToken(store: Store, token: string): { revision: number; after: string } {
  const [, revision, after] = /^(\d+):(.+)$/.exec(Buffer.from(token, 'base64url').toString()) ?? [];
  if (!after) throw badRequest('continue key is not valid');
  if (Number(revision) < store.oldestRevision) {
    throw new ApiError(
      410,
      'Expired',
      'The provided continue parameter is too old to display a consistent list result.',
    );
  }
  return { revision: Number(revision), after };
}
