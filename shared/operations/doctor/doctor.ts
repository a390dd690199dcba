import { NotServed } from '../../kubernetes/client.ts';
import { type Kind, KubeObject } from '../../kubernetes/objects.ts';
import { brakeReason, freezeReason, isEngaged } from '../../lifecycle/controls.ts';
import { requireServed } from '../../machines/apis.ts';
import type { Mode } from '../../machines/permissions.ts';
import { UserError } from '../../platform/user-error.ts';
import { QueuesInPod } from '../../reconcile/queue-address.ts';
import { QUEUE_NAMES } from '../../queue/queues.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { readControls } from '../../reconcile/safety/controls.ts';
import { takeOverStateIn } from '../../reconcile/safety/take-over.ts';
import { unique } from '../../text/json.ts';
import { absenceOf, controllerStatus } from '../controllers.ts';
import { forEachOf, listMachines } from '../fleet.ts';
import { withListedLeases } from '../listed-leases.ts';
import { unattendedSets } from '../unattended-sets.ts';
import { type Described, labelOf, listTemplates } from '../validate/kinds.ts';
import { type Area, attempt, type Check, fail, ok, reasonOf, type Result, warn } from './check.ts';
import { checkCredentials } from './credentials.ts';
import { checkHandOver } from './hand-over.ts';
import { type Account, checkRights, isAllowed } from './rbac.ts';
import { checkSpecs, checkUserData } from './specs.ts';

export interface DoctorOptions {
  /** Whose rights are checked. Absent: the caller's. */
  account?: Account;
  mode?: Mode;
  /** No queue was named, so finding none is no failure: the controller may be elsewhere, or not installed yet. */
  queueIsAGuess?: boolean;
}

/** Checks all that the controller depends on. It changes nothing, and never throws. */
export async function diagnose(runtime: Runtime, options: DoctorOptions = {}): Promise<Check[]> {
  const queues = inArea('queues', () => checkQueues(runtime, options));
  return [...(await checkCluster(runtime, options)), ...(await queues)];
}

async function inArea(area: Area, look: () => Promise<Result | Result[]>): Promise<Check[]> {
  return (await attempt(look)).map((result) => ({ area, ...result }));
}

async function checkCluster(runtime: Runtime, { mode = 'controller', account }: DoctorOptions): Promise<Check[]> {
  const access = await inArea('cluster', async () => {
    // Whoever is logged in may ask this, whatever their rights.
    await isAllowed(runtime, { verb: 'list', resource: 'nodes' });
    return ok('The API server answers, and accepts the credentials.');
  });
  if (access.some(({ status }) => status === 'failed')) {
    const areas: Area[] = ['crds', 'rbac', 'control', 'credentials', 'specs', 'user-data'];
    return [...access, ...areas.map((area): Check => ({ area, status: 'skipped', message: 'It needs the cluster.' }))];
  }

  const listing = listFleet(runtime);
  const areas = await Promise.all([
    inArea('crds', () => checkCrds(runtime)),
    inArea('rbac', () => checkRights(runtime, mode, account)),
    inArea('control', async () => checkController(runtime, (await listing).fleet)),
    inArea('control', async () => {
      const machines = (await listing).fleet.map(({ view }) => view.machine);
      return (await unattendedSets(runtime, machines)).map(warn);
    }),
    inArea('control', async () => checkControl(withListedLeases(runtime), (await listing).fleet)),
    inArea('credentials', async () => checkCredentials(runtime, (await listing).fleet)),
    inArea('specs', async () => {
      const { fleet, gaps } = await listing;
      return [...gaps, ...(await checkSpecs(runtime, fleet))];
    }),
    inArea('user-data', async () => checkUserData(runtime, (await listing).fleet)),
    inArea('hand-over', async () => checkHandOver(runtime, (await listing).fleet)),
  ]);
  return [...access, ...areas.flat()];
}

/** What cannot be listed is a gap, and the rest is checked all the same. */
async function listFleet(runtime: Runtime): Promise<{ fleet: Described[]; gaps: Result[] }> {
  const machines = async (): Promise<Described[]> =>
    (await listMachines(runtime)).map((one) => ({ ...one, label: labelOf(one.api.resource.kind, one.view.object) }));
  const lists = await Promise.allSettled([listTemplates(runtime), machines()]);
  return {
    fleet: lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : [])),
    gaps: lists.flatMap((list) => (list.status === 'rejected' ? fail(reasonOf(list.reason)) : [])),
  };
}

async function checkCrds({ kube, apis, namespace }: Runtime): Promise<Result[]> {
  const served = (kind: Kind, ifAbsent: typeof fail): Promise<Result[]> =>
    attempt(async () => {
      try {
        await kube.eachPage({ ...kind, namespace }, KubeObject, {}, () => 'enough');
        return ok(
          `The cluster serves ${kind.plural} in ${kind.olderVersion ? kind.apiVersion.split('/')[0] : kind.apiVersion}.`,
        );
      } catch (error) {
        if (error instanceof NotServed) return ifAbsent(error.cause);
        throw error;
      }
    });
  const skip: typeof fail = ({ message }) => ({ status: 'skipped', message });
  const checks = apis.flatMap(({ resource, optional, relatedKinds = [], templates }) => [
    served(resource, optional ? skip : fail),
    ...[...relatedKinds, ...(templates ? [templates.resource] : [])].map((kind) =>
      served(kind, optional ? skip : warn),
    ),
  ]);
  // Both of Cluster API's kinds refer to the same others.
  const results = [...new Map((await Promise.all(checks)).flat().map((one) => [one.message, one])).values()];
  // Each kind may be optional, but not all of them.
  if (results.some(({ status }) => status === 'failed')) return results;
  return [...results, ...(await attempt(() => requireServed(kube, apis, { namespace }).then(() => [])))];
}

function namespacesIn({ namespace }: Runtime, fleet: readonly Described[]): string[] {
  return namespace ? [namespace] : unique(fleet.map(({ view }) => view.machine.ref.namespace));
}

/** People run this before they install one, so only a controller that was there and is gone fails. */
async function checkController(runtime: Runtime, fleet: readonly Described[]): Promise<Result[]> {
  return (await controllerStatus(runtime, namespacesIn(runtime, fleet))).map((controller) => {
    const { state, message } = controller;
    const absence = absenceOf(controller);
    if (absence) return (state === 'gone' ? fail : warn)(absence);
    return state === 'unknown' ? warn({ message }) : ok(message);
  });
}

async function checkControl(runtime: Runtime, fleet: readonly Described[]): Promise<Result[]> {
  const { apis, clock, policy } = runtime;
  const namespaces = namespacesIn(runtime, fleet);
  const look = async (namespace: string): Promise<Result[]> => {
    const controls = await readControls(runtime, namespace);
    const states = await Promise.all(apis.map((api) => takeOverStateIn(runtime, api, namespace)));
    const standingBy = states.flatMap((takeOver) => {
      if (takeOver.acts) return [];
      const intended = takeOver.why.code === 'Released' || (takeOver.why.code === 'RivalController' && policy.takeOver);
      return (intended ? warn : fail)(takeOver.why);
    });
    const freezes = controls.freezes.map(freezeReason);
    const brakes = Object.values(controls.brakes).filter((brake) => isEngaged(brake, clock.now()));
    const results = [...standingBy, ...[...freezes, ...brakes.map(brakeReason)].map(warn)];
    return results.length > 0 ? results : [ok('No other controller holds the Lease, and nothing is frozen.')];
  };
  return (await forEachOf(namespaces, (namespace) => attempt(() => look(namespace), namespace))).flat();
}

async function checkQueues({ queues }: Runtime, { queueIsAGuess }: DoctorOptions): Promise<Result[]> {
  const answers = await Promise.allSettled(QUEUE_NAMES.map((name) => queues.depth(name)));
  const errors = answers.flatMap((answer) => (answer.status === 'rejected' ? [answer.reason as unknown] : []));
  const [first] = errors;
  if (first instanceof QueuesInPod) return [{ status: 'skipped', message: first.message, command: first.command }];
  // When all five fail, it is one problem.
  const failures = errors.length === answers.length ? errors.slice(0, 1) : errors;
  if (failures.length > 0)
    return failures.map((error) => (queueIsAGuess && error instanceof UserError ? warn : fail)(reasonOf(error)));

  const sizes = answers.map((answer) =>
    answer.status === 'fulfilled' ? answer.value.ready + answer.value.delayed + answer.value.inFlight : 0,
  );
  const letters = sizes[QUEUE_NAMES.indexOf('dead-letter')];
  return [
    ok(`All five answer: ${QUEUE_NAMES.map((name, at) => `${name} ${sizes[at]}`).join(', ')}.`),
    ...(letters ? [warn({ message: 'The dead-letter queue is not empty. Run "machineq dlq list".' })] : []),
  ];
}
