import * as z from 'zod';
import { TransientError } from '../../errors/errors.ts';
import type { KubeClient } from '../../kubernetes/client.ts';
import { LabelSelector, selects } from '../../kubernetes/label-selector.ts';
import { KubeObject, NAMESPACES } from '../../kubernetes/objects.ts';
import type { CredentialsRef } from '../../lifecycle/record.ts';
import { noneIfNotServed } from '../related.ts';
import { CLUSTER_IDENTITIES } from './kinds.ts';
import type { IdentityRef } from './spec.ts';

/** No Secret can have such a name, so a release that knows no identities finds none. */
export const IDENTITY_PREFIX = 'ClusterIdentity:';

const ClusterIdentity = z.object({
  spec: z.object({
    secretRef: z.object({ name: z.string(), namespace: z.string() }),
    namespaceSelector: z.unknown().optional(),
  }),
});

export function credentialsOf(identity: IdentityRef | undefined, namespace: string): CredentialsRef | undefined {
  if (!identity) return undefined;
  const secret = (identity.type === 'ClusterIdentity' ? IDENTITY_PREFIX : '') + identity.name;
  return { namespace, secret, cloudName: identity.cloudName, region: identity.region || undefined };
}

/** The Secret of a cluster-wide identity, if this namespace may use it now. Undefined for a plain Secret. */
export async function secretOfIdentity(
  kube: KubeClient,
  machineNamespace: string,
  ref: CredentialsRef,
): Promise<{ namespace: string; name: string } | undefined> {
  // A record that names another namespace was tampered with, and is left to the rule for Secrets.
  if (!ref.secret.startsWith(IDENTITY_PREFIX) || ref.namespace !== machineNamespace) return undefined;
  const name = ref.secret.slice(IDENTITY_PREFIX.length);
  const what = `${CLUSTER_IDENTITIES.kind} ${name}`;
  const identity = await kube.get({ ...CLUSTER_IDENTITIES, name }, ClusterIdentity).catch(noneIfNotServed);
  if (!identity) throw new TransientError('IdentityRefused', `${what} does not exist.`);
  const { secretRef, namespaceSelector } = identity.spec;
  if (namespaceSelector === undefined || namespaceSelector === null) return secretRef;

  const selector = LabelSelector.safeParse(namespaceSelector).data;
  if (!selector)
    throw new TransientError('IdentityRefused', `The namespaceSelector of ${what} is not a valid label selector.`);
  const namespace = await kube.get({ ...NAMESPACES, name: machineNamespace }, KubeObject);
  if (namespace && selects(selector, namespace.metadata.labels)) return secretRef;
  throw new TransientError(
    'IdentityRefused',
    `The namespaceSelector of ${what} does not match namespace ${machineNamespace}.`,
  );
}
