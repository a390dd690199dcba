import { KubeObject, SECRETS } from '../../kubernetes/objects.ts';
import { retryOnConflict } from '../../kubernetes/retry-on-conflict.ts';
import { currentRecord, type Machine } from '../../lifecycle/machine.ts';
import type { CredentialsRef, MachineRecord } from '../../lifecycle/record.ts';
import { noneIfNotServed, NOTHING_RELATED } from '../../machines/related.ts';
import type { Runtime } from '../runtime.ts';

export const SECRET_FINALIZER = 'machineq.io/credentials';

/** Keeps a credentials Secret readable, though deleted, until no Machine needs it. Only in the Machine's own namespace. */
export async function protectSecret(
  runtime: Runtime,
  machine: Machine,
  { namespace, secret }: CredentialsRef,
): Promise<void> {
  if (namespace !== machine.ref.namespace) return;
  await editFinalizers(runtime, namespace, secret, ({ finalizers = [], deletionTimestamp }) =>
    deletionTimestamp || finalizers.includes(SECRET_FINALIZER) ? undefined : [...finalizers, SECRET_FINALIZER],
  );
}

/** Lets the Secret go if no other Machine needs it. Each Machine says so in its record first, so the last two cannot miss each other. */
export async function unprotectSecret(
  runtime: Runtime,
  { namespace, secret }: Pick<CredentialsRef, 'namespace' | 'secret'>,
): Promise<void> {
  await editFinalizers(runtime, namespace, secret, async ({ finalizers = [] }) => {
    if (!finalizers.includes(SECRET_FINALIZER) || (await isNeeded(runtime, namespace, secret))) return undefined;
    return finalizers.filter((name) => name !== SECRET_FINALIZER);
  });
}

/** The record says which Secret a Machine has protected. One that must search the cloud first has only its spec to say so. */
function credentialsHeldBy(machine: Machine, record: MachineRecord | undefined): CredentialsRef | undefined {
  if (record?.cloud) return record.cloud.credentials;
  const mustSearch = !record || record.inherited || record.search;
  return mustSearch ? ownCredentials(machine) : undefined;
}

/** Those that its spec names, if they are in its own namespace. */
export function ownCredentials({ credentials, ref }: Machine): CredentialsRef | undefined {
  return credentials?.namespace === ref.namespace ? credentials : undefined;
}

async function isNeeded({ kube, apis }: Runtime, namespace: string, secret: string): Promise<boolean> {
  for (const api of apis) {
    const needs = (object: KubeObject): boolean => {
      const { machine } = api.read(object, NOTHING_RELATED);
      const record = currentRecord(machine);
      const used = credentialsHeldBy(machine, record);
      return (
        used?.secret === secret &&
        used.namespace === namespace &&
        machine.hasFinalizer &&
        !record?.cleared &&
        !machine.released
      );
    };
    if (await kube.some({ ...api.resource, namespace }, needs).catch(noneIfNotServed)) return true;
  }
  return false;
}

type Edit = (metadata: KubeObject['metadata']) => string[] | undefined | Promise<string[] | undefined>;

async function editFinalizers({ kube }: Runtime, namespace: string, name: string, edit: Edit): Promise<void> {
  const target = { ...SECRETS, namespace, name };
  await retryOnConflict(async () => {
    const secret = await kube.get(target, KubeObject);
    const finalizers = secret && (await edit(secret.metadata));
    if (finalizers)
      await kube.patch(target, { metadata: { resourceVersion: secret.metadata.resourceVersion, finalizers } });
  });
}
