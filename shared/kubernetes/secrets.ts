import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import type { KubeClient } from './client.ts';
import { SECRETS } from './objects.ts';

const Secret = z.object({
  metadata: z.object({ finalizers: z.array(z.string()).nullish() }).optional(),
  data: z.record(z.string(), z.string()).nullish(),
});

export interface SecretData {
  finalizers?: readonly string[];
  optional(key: string): Buffer | undefined;
  required(key: string): Buffer;
}

export type ReadSecret = (namespace: string, name: string) => Promise<SecretData>;

/** Reads Secrets on behalf of a Machine, whose author may not borrow the controller's reach into other namespaces. */
export function secretReader(kube: KubeClient, machineNamespace: string, allowed: readonly string[]): ReadSecret {
  return async (namespace, name) => {
    if (namespace !== machineNamespace && !allowed.includes(namespace)) {
      throw new TransientError(
        'SecretNamespaceRefused',
        `Secret ${namespace}/${name} is outside the Machine's namespace.`,
      );
    }
    const secret = await kube.get({ ...SECRETS, namespace, name }, Secret);
    if (!secret) throw new TransientError('SecretMissing', `Secret ${namespace}/${name} does not exist.`);
    const data = new Map(Object.entries(secret.data ?? {}).map(([key, value]) => [key, Buffer.from(value, 'base64')]));
    return {
      finalizers: secret.metadata?.finalizers ?? [],
      optional: (key) => data.get(key),
      required: (key) => {
        const value = data.get(key);
        if (!value) throw new TransientError('SecretMissing', `Secret ${namespace}/${name} has no key "${key}".`);
        return value;
      },
    };
  };
}
