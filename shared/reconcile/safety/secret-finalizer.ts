import { TransientError } from '../../errors/errors.ts';
import { KubeObject, SECRETS } from '../../kubernetes/objects.ts';
import { retryOnConflict } from '../../kubernetes/retry-on-conflict.ts';
import { currentRecord, type Machine } from '../../lifecycle/machine.ts';
import type { CredentialsRef, MachineRecord } from '../../lifecycle/record.ts';
import { noneIfNotServed, NOTHING_RELATED } from '../../machines/related.ts';
import { HOUR, MINUTE } from '../../platform/clock.ts';
import type { Runtime } from '../runtime.ts';

export const SECRET_FINALIZER = 'machineq.io/credentials';
/** Each try lists the Machines. */
const CATCH_UP_EVERY_MS = 10 * MINUTE;

/** Keeps a credentials Secret readable, though deleted, until no Machine needs it. Only in the Machine's own namespace. */
export async function protectSecret(runtime: Runtime, machine: Machine, credentials: CredentialsRef): Promise<void> {
  if (credentials.namespace === machine.ref.namespace) await addFinalizer(runtime, credentials);
}

/** For Machines at rest, which take no step: their Secret may have been replaced, or the setting may be new. */
export async function catchUpProtection(
  runtime: Runtime,
  machineNamespace: string,
  ref: CredentialsRef,
): Promise<void> {
  const { namespace, secret } = ref;
  if (namespace !== machineNamespace) return;
  const catchUp = async (): Promise<void> => {
    // The last Machine may go meanwhile, without having seen a finalizer to remove.
    if ((await isNeeded(runtime, namespace, secret)) && (await addFinalizer(runtime, ref)))
      await unprotectSecret(runtime, ref);
  };
  await runtime.lookups.share(['protect', namespace, secret], catchUp, CATCH_UP_EVERY_MS).catch((error: unknown) => {
    if (!(error instanceof TransientError)) throw error;
    runtime.log.warn({ namespace, code: error.code }, error.message);
  });
}

/** False if the role may not, and need not: one from before this was the default must go on working. */
async function addFinalizer(runtime: Runtime, { namespace, secret }: CredentialsRef): Promise<boolean> {
  const { policy, lookups, log } = runtime;
  try {
    await editFinalizers(runtime, namespace, secret, ({ finalizers = [], deletionTimestamp }) =>
      deletionTimestamp || finalizers.includes(SECRET_FINALIZER) ? undefined : [...finalizers, SECRET_FINALIZER],
    );
    return true;
  } catch (error) {
    if (policy.protectSecrets !== 'if-allowed' || !isForbidden(error)) throw error;
    const message =
      `Secret ${namespace}/${secret} is not protected, so deleting it before its Machines strands their servers. ` +
      'Apply "machineq manifests --mode lambda" again, or set protectSecrets to false.';
    const warn = (): Promise<void> => Promise.resolve(log.warn({ namespace, code: 'ClusterForbidden' }, message));
    await lookups.share(['unprotected', namespace, secret], warn, HOUR);
    return false;
  }
}

function isForbidden(error: unknown): boolean {
  return error instanceof TransientError && error.code === 'ClusterForbidden';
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

async function editFinalizers({ kube, policy }: Runtime, namespace: string, name: string, edit: Edit): Promise<void> {
  const target = { ...SECRETS, namespace, name };
  await retryOnConflict(async () => {
    // What may not be read was never protected.
    const secret = await kube.get(target, KubeObject).catch((error: unknown) => {
      if (policy.protectSecrets === 'if-allowed' && isForbidden(error)) return undefined;
      throw error;
    });
    const finalizers = secret && (await edit(secret.metadata));
    if (finalizers)
      await kube.patch(target, { metadata: { resourceVersion: secret.metadata.resourceVersion, finalizers } });
  });
}
