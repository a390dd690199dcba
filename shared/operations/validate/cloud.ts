import { TerminalError, TransientError } from '../../errors/errors.ts';
import type { Reason } from '../../errors/reason.ts';
import type { KubeObject } from '../../kubernetes/objects.ts';
import { secretReader } from '../../kubernetes/secrets.ts';
import { cloudKey, cloudLabel } from '../../lifecycle/controls.ts';
import { currentRecord } from '../../lifecycle/machine.ts';
import { eachMachine } from '../../machines/list.ts';
import { noneIfNotServed } from '../../machines/related.ts';
import { type Cloud, cloudOf } from '../../openstack/cloud.ts';
import type { ServerSpec } from '../../openstack/server-spec.ts';
import { openSession } from '../../reconcile/credentials.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { compareWithQuota, type Demand, type QuotaLine } from '../quota.ts';
import type { Placement } from './checked-kind.ts';
import { fallbackFaultsInCloud, ownFlavorFaults } from './choices.ts';
import { asStored, type Subject, type Validation } from './offline.ts';
import { withApplied } from './overlay.ts';
import { error, type Path, type Problem } from './problems.ts';
import { resolveAll } from './resolve-all.ts';

export interface ProjectQuota {
  /** `secret/cloudName`. */
  cloud: string;
  projectId: string;
  newServers: number;
  quotas: QuotaLine[];
}

export interface CloudValidation {
  problems: Problem[];
  projects: ProjectQuota[];
  /** What kept the check from being finished. */
  interrupted?: Reason;
}

type Stored = Subject & { object: KubeObject };
type Project = Pick<ProjectQuota, 'cloud' | 'projectId'> & { client: Cloud; demands: Demand[] };

/** These say nothing about the files, and would only be repeated for each object. */
const OUTAGE = /^(Cluster\w+|CloudUnavailable|CloudThrottled)$/;

/** Resolves the sound objects as the controller would, and compares their need with the quota. It changes nothing. */
export async function validateInCloud(given: Runtime, { sound, manifests }: Validation): Promise<CloudValidation> {
  const stored = ({ value }: Subject['manifest']): KubeObject => asStored(value, given.namespace ?? 'default');
  const runtime = { ...given, kube: withApplied(given.kube, manifests.map(stored)) };
  const subjects = sound.map((subject) => ({ ...subject, object: stored(subject.manifest) }));
  const projects = new Map<string, Project>();
  const result: CloudValidation = { problems: [], projects: [] };
  try {
    for (const subject of subjects) {
      const count = await newServers(runtime, subject, subjects);
      const placements = placementsOf(subject);
      const problems: Problem[] = [];
      for (const [index, placement] of placements.entries()) {
        const share = Math.ceil((count - index) / placements.length);
        problems.push(...(await check(runtime, subject, placement, Math.max(0, share), projects)));
      }
      // What the placements have in common is said once.
      result.problems.push(...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values());
    }
    for (const { client, demands, ...project } of projects.values()) {
      const total = demands.reduce((sum, { count }) => sum + count, 0);
      result.projects.push({ ...project, newServers: total, quotas: await compareWithQuota(client, demands) });
    }
    return result;
  } catch (thrown) {
    if (!(thrown instanceof TransientError)) throw thrown;
    return { ...result, interrupted: thrown.cause };
  }
}

function placementsOf({ kind, object }: Stored): Placement[] {
  const placements = kind.placements?.(object) ?? [];
  return placements.length > 0 ? placements : [{ object, pathOf: (field) => [...kind.specPath, ...field] }];
}

async function check(
  runtime: Runtime,
  subject: Stored,
  placement: Placement,
  count: number,
  projects: Map<string, Project>,
): Promise<Problem[]> {
  const { kind, manifest } = subject;
  const problems: Problem[] = [];
  const report = (words: string): void => {
    const [, field = '', message = words] = /^([\w.[\]]+): (.*)$/.exec(words) ?? [];
    // A fault of the user data begins with its Secret's field and name.
    const path = pathIn(field || (/^(\w+Secret) /.exec(words)?.[1] ?? ''));
    problems.push(manifest.place(error(placement.pathOf(path), message)));
  };
  const reported = (thrown: unknown): undefined => {
    if (!(thrown instanceof TerminalError || (thrown instanceof TransientError && !OUTAGE.test(thrown.code))))
      throw thrown;
    report(thrown.message);
    return undefined;
  };

  const view = await kind.view(placement.object, runtime);
  const { ref, credentials } = view.machine;
  const resolveNames = async (): Promise<void> => {
    const serverSpec = await view.serverSpec(runtime);
    await view
      .userData(secretReader(runtime.kube, ref.namespace, runtime.policy.allowedSecretNamespaces))
      .catch(reported);
    if (!credentials) throw new TerminalError('The spec does not name a credentials Secret and a cloud in it.');
    const session = await openSession(runtime, kind.api, ref.namespace, credentials);
    const [client, projectId] = [cloudOf(session), await session.projectId()];
    const { spec, faults } = await resolveAll(client, ref.name, serverSpec);
    faults.forEach(report);
    problems.push(...(await checkChoices(runtime, client, subject, serverSpec)));
    if (!spec) return;
    const key = cloudKey({ ...session.credentials, projectId });
    const project = projects.get(key) ?? { cloud: cloudLabel(credentials), projectId, client, demands: [] };
    project.demands.push({ spec, count });
    projects.set(key, project);
  };
  await resolveNames().catch(reported);
  return problems;
}

/** Its own flavor, and the fallbacks that it or an owner gives its Machines. */
async function checkChoices(
  { policy }: Runtime,
  cloud: Cloud,
  { kind, manifest, owners }: Subject,
  spec: ServerSpec,
): Promise<Problem[]> {
  const own = await ownFlavorFaults(cloud, spec, [...kind.specPath, 'flavor']);
  const problems = own.map((fault) => manifest.place(fault));
  const givers = [...(kind.machineMetadata ? [{ manifest, metadata: kind.machineMetadata }] : []), ...owners];
  for (const { manifest: giver, metadata } of givers) {
    const faults = await fallbackFaultsInCloud(cloud, spec, giver.value, metadata, policy.pciAliases);
    problems.push(...faults.map((fault) => giver.place(fault)));
  }
  return problems;
}

function pathIn(field: string): Path {
  return (field.match(/\w+/g) ?? []).map((step) => (/^\d+$/.test(step) ? Number(step) : step));
}

/** How many of the object's Machines have no server yet. */
async function newServers(runtime: Runtime, { kind, object }: Stored, all: readonly Stored[]): Promise<number> {
  const { api } = kind;
  const { namespace } = object.metadata;
  const inItsSet = (other: Stored): boolean =>
    other.kind !== kind && other.object.metadata.namespace === namespace && other.kind.standsFor(other.object, object);
  if (kind.resource === api.resource && all.some(inItsSet)) return 0;

  const served = await runtime.lookups.share(['with a server', api.name, namespace], async () => {
    const objects: KubeObject[] = [];
    // The CRDs may be applied along with the files.
    await eachMachine(runtime, api, { namespace }, ({ machine, object: live }) => {
      const serverId = machine.providerServerId ?? currentRecord(machine)?.attempt?.serverId;
      if (serverId !== undefined && !machine.deleting) objects.push(live);
    }).catch(noneIfNotServed);
    return objects;
  });
  return Math.max(0, kind.replicas(object) - served.filter((machine) => kind.standsFor(object, machine)).length);
}
