import { TransientError } from '../errors/errors.ts';
import { secretReader } from '../kubernetes/secrets.ts';
import type { Machine } from '../lifecycle/machine.ts';
import { type CloudRecord, type CredentialsRef, type MachineRecord, sameCredentials } from '../lifecycle/record.ts';
import type { MachineApi } from '../machines/machine-api.ts';
import type { Session } from '../openstack/session.ts';
import { UserError } from '../platform/user-error.ts';
import { decodeText } from '../text/decode.ts';
import { canonical } from '../text/json.ts';
import type { Runtime } from './runtime.ts';
import { catchUpProtection, SECRET_FINALIZER } from './safety/secret-finalizer.ts';

export interface Connection {
  session: Session;
  /** Where it leads. */
  cloud: CloudRecord;
  /** That is the very cloud and project on record, so its "not found" can be believed. */
  onRecord: boolean;
}

/**
 * Reads the Secret afresh, so that a rotation takes effect at the next step. With `evenIfDeleted`, what this process
 * last read stands in for a missing one: deleting a namespace takes the Secret away before the Machines. With
 * `protect`, a Secret that lacks the finalizer which the policy asks for gets it.
 */
export async function openSession(
  runtime: Runtime,
  api: MachineApi,
  machineNamespace: string,
  ref: CredentialsRef,
  { evenIfDeleted = false, protect = false } = {},
): Promise<Session> {
  const { lastBySecret } = runtime.sessions;
  const key = canonical(ref);
  try {
    const session = await sessionFromSecret(runtime, api, machineNamespace, ref, protect);
    session.takeOverFrom(lastBySecret.get(key));
    lastBySecret.set(key, session);
    return session.within({ signal: runtime.signal });
  } catch (error) {
    const last =
      evenIfDeleted && error instanceof TransientError && error.code === 'SecretMissing' && lastBySecret.get(key);
    if (!last) throw error;
    return last.within({ signal: runtime.signal });
  }
}

async function sessionFromSecret(
  runtime: Runtime,
  api: MachineApi,
  machineNamespace: string,
  ref: CredentialsRef,
  protect: boolean,
): Promise<Session> {
  const lent = await api.secretBehind?.(runtime.kube, machineNamespace, ref);
  const { namespace, name } = lent ?? { namespace: ref.namespace, name: ref.secret };
  const allowed = lent ? [namespace] : runtime.policy.allowedSecretNamespaces;
  const secret = await secretReader(runtime.kube, machineNamespace, allowed)(namespace, name);
  if (protect && runtime.policy.protectSecrets && !lent && !secret.finalizers?.includes(SECRET_FINALIZER))
    await catchUpProtection(runtime, machineNamespace, ref);
  const cloudsYaml = decodeText(secret.required('clouds.yaml'));
  const own = decodeText(secret.optional('cacert') ?? new Uint8Array()).trim();
  // The cluster's bundle is for its own cloud. Another cloud may well have a public certificate.
  const fallback = own ? undefined : await api.defaultCa(runtime);
  const trust = fallback ? { ca: fallback, alsoSystemRoots: true } : { ca: own || undefined };
  try {
    return runtime.sessions.for({ cloudsYaml, cloudName: ref.cloudName, region: ref.region, trust });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new TransientError('CredentialsInvalid', `clouds.yaml in Secret ${namespace}/${name}: ${error.message}.`);
  }
}

/** Uses the spec's credentials if they reach the Machine's project, and otherwise the last ones that did. */
export async function connect(
  runtime: Runtime,
  api: MachineApi,
  machine: Machine,
  record: MachineRecord,
): Promise<Connection> {
  const recorded = record.cloud;
  const reach = async (credentials: CredentialsRef): Promise<Connection> => {
    const session = await openSession(runtime, api, machine.ref.namespace, credentials, {
      evenIfDeleted: machine.deleting,
    });
    const { authUrl, region } = session.credentials;
    const cloud = { ...recorded, authUrl, region, projectId: await session.projectId(), credentials };
    const otherRegion = recorded?.region !== undefined && region !== undefined && recorded.region !== region;
    if (recorded && (recorded.projectId !== cloud.projectId || otherRegion)) {
      const message = `Secret ${credentials.secret} now leads to ${place(cloud)}, but this Machine's resources are in ${place(recorded)}.`;
      throw new TransientError('ProjectChanged', message);
    }
    return { session, cloud, onRecord: recorded?.authUrl === authUrl && recorded.region === region };
  };

  const edited = machine.credentials && !sameCredentials(machine.credentials, recorded?.credentials);
  const wanted = edited ? machine.credentials : recorded?.credentials;
  if (!wanted)
    throw new TransientError('CredentialsInvalid', 'The spec does not name a credentials Secret and a cloud in it.');
  try {
    return await reach(wanted);
  } catch (error) {
    if (!(error instanceof TransientError) || !recorded || !edited) throw error;
    return reach(recorded.credentials);
  }
}

function place({ projectId, region }: CloudRecord): string {
  return region ? `project ${projectId} in ${region}` : `project ${projectId}`;
}
