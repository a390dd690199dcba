import { TransientError } from '../../errors/errors.ts';
import type { Reason } from '../../errors/reason.ts';
import { cloudKey, cloudLabel } from '../../lifecycle/controls.ts';
import { currentRecord } from '../../lifecycle/machine.ts';
import type { CredentialsRef } from '../../lifecycle/record.ts';
import { requireServed } from '../../machines/apis.ts';
import type { MachineApi } from '../../machines/machine-api.ts';
import { type Cloud, cloudOf } from '../../openstack/cloud.ts';
import { UserError } from '../../platform/user-error.ts';
import { openSession } from '../../reconcile/credentials.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { canonical } from '../../text/json.ts';
import { forEachOf, listMachines } from '../fleet.ts';
import { listTemplates } from '../validate/kinds.ts';

/** For when no Machine or MachineSet is left to tell. Both are of the runtime's namespace. */
export interface Hints {
  /** Values of the cluster label. */
  clusters?: readonly string[];
  credentials?: readonly Pick<CredentialsRef, 'secret' | 'cloudName'>[];
}

export interface Project {
  /** `secret/cloudName`. */
  label: string;
  cloud: Cloud;
  /** All that lead here: a freeze may name any of them. */
  credentials: CredentialsRef[];
}

export interface Scope {
  /** Each `Machine.cluster`, with the namespaces that it was seen in. */
  clusters: Map<string, Set<string>>;
  projects: Project[];
  /** Credentials that could not be used. */
  troubles: (Reason & { cloud: string })[];
}

/** Whose marks to look for, and where. */
export async function findScope(given: Runtime, hints: Hints): Promise<Scope> {
  const runtime = { ...given, policy: { ...given.policy, selector: undefined } };
  // In the wrong cluster, every Machine would seem to be gone.
  await requireServed(runtime.kube, runtime.apis, { namespace: runtime.namespace });
  const clusters: Scope['clusters'] = new Map();
  const logins = new Map<string, { api: MachineApi; namespace: string; ref: CredentialsRef }>();
  const note = (api: MachineApi, namespace: string, cluster?: string, ref?: CredentialsRef): void => {
    if (cluster) clusters.set(cluster, (clusters.get(cluster) ?? new Set<string>()).add(namespace));
    if (ref) logins.set(canonical([namespace, ref]), { api, namespace, ref });
  };
  for (const { api, view } of [...(await listMachines(runtime)), ...(await listTemplates(runtime))]) {
    const { machine } = view;
    const record = currentRecord(machine);
    note(api, machine.ref.namespace, machine.cluster, machine.credentials);
    note(api, machine.ref.namespace, record?.owner.cluster, record?.cloud?.credentials);
  }

  const { namespace, apis } = runtime;
  if (hints.clusters?.length || hints.credentials?.length) {
    if (namespace === undefined) throw new UserError('--cluster and --credentials need one --namespace.');
    // Built from the namespace, so that a wrong one finds nothing, and not a whole cluster without its Machines.
    for (const label of hints.clusters ?? []) note(apis[0]!, namespace, `${namespace}-${label}`);
    for (const ref of hints.credentials ?? []) note(apis[0]!, namespace, undefined, { namespace, ...ref });
  }
  const lacking = [clusters.size === 0 && '--cluster', logins.size === 0 && '--credentials'].filter(Boolean);
  if (lacking.length > 0) {
    const where = namespace === undefined ? 'in the cluster' : `in namespace ${namespace}`;
    throw new UserError(`No Machine or MachineSet ${where} says what to look for. Give ${lacking.join(' and ')}.`);
  }

  const projects = new Map<string, Project>();
  const troubles: Scope['troubles'] = [];
  await forEachOf([...logins.values()], async ({ api, namespace: own, ref }) => {
    try {
      const session = await openSession(runtime, api, own, ref);
      const key = cloudKey({ ...session.credentials, projectId: await session.projectId() });
      const project = projects.get(key) ?? { label: cloudLabel(ref), cloud: cloudOf(session), credentials: [] };
      project.credentials.push(ref);
      projects.set(key, project);
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      troubles.push({ cloud: cloudLabel(ref), ...error.cause });
    }
  });
  return { clusters, projects: [...projects.values()], troubles };
}
