import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import type { ServerSummary } from '../../shared/simulator/cloud/cloud.ts';
import { SAMPLE_NAMESPACE } from '../../shared/simulator/samples.ts';
import { same } from '../../shared/text/json.ts';
import type { Checks } from './checks.ts';
import type { Stage } from './stage.ts';
import { everythingIn } from './stranger.ts';

export interface Act {
  title: string;
  story: string;
  /** Stages the story, checks what came of it, and returns that in a sentence. */
  play(stage: Stage, check: Checks): Promise<string>;
}

const WORKERS = ['worker-1', 'worker-2', 'worker-3'];
/** While it builds, the cloud is scanned every 2 s. So the incidents that only a cloud scan notices come before its end. */
const SLOW = 'worker-4';
const FLEXIBLE = 'batch-1';
const FALLBACK_FLAVORS = 'machineq.io/fallback-flavors';
const CREDENTIALS = ['secrets', SAMPLE_NAMESPACE, 'openstack-cloud-credentials'] as const;

export const SCALE_UP: Act = {
  title: 'Scale up',
  story:
    `Four Machines are created. The server of ${SLOW} hangs in BUILD, which suits a show: ` +
    'while anything builds, machineq scans the cloud every 2 s instead of every 30 s.',
  async play(stage, check) {
    const { fleet } = stage;
    for (const name of WORKERS) fleet.add(name);
    fleet.add(SLOW, { serverMetadata: { lab_delay: '3600' } });
    await check.soon('three Machines are Running', () => allRunning(stage));
    await check.soon(`${SLOW} is building`, () => fleet.complaint(SLOW, 'Reconciled')?.reason === 'ServerBuilding');
    for (const name of WORKERS) check.now(`${name} is ACTIVE`, onlyServer(stage, check, name).status === 'ACTIVE');
    return 'Three Machines are Running, each on one ACTIVE server.';
  },
};

export const FALL_BACK: Act = {
  title: 'Fall back',
  story: `No host has room for m1.fast. ${FLEXIBLE} asks for it, and names m1.small in ${FALLBACK_FLAVORS}.`,
  async play(stage, check) {
    const { fleet, cloud } = stage;
    cloud.setup.addFlavor('m1.fast');
    cloud.faults.limitRoom({ flavor: 'm1.fast' });
    fleet.add(FLEXIBLE, { flavor: 'm1.fast' }, { [FALLBACK_FLAVORS]: 'm1.small' });
    await check.soon(`${FLEXIBLE} is Running`, () => fleet.phase(FLEXIBLE) === 'Running');
    const [first, second, ...more] = cloud.history().filter(({ name }) => name === FLEXIBLE);
    const fault = check.now(
      'm1.fast was tried first, and failed',
      first?.flavor.name === 'm1.fast' ? first.failure : undefined,
    );
    check.now('the next boot was an m1.small, and the last', second?.flavor.name === 'm1.small' && more.length === 0);
    check.now('that is its server', onlyServer(stage, check, FLEXIBLE).id === second?.id);
    const label = fleet.get(FLEXIBLE)?.metadata.labels?.['machine.openshift.io/instance-type'];
    check.now('its label names m1.small', label === 'm1.small');
    check.now('the fallback does not count as an edit', !fleet.complaint(FLEXIBLE, 'SpecApplied'));
    return `Nova said "${fault.message.trim()}" That server was cleared away. ${FLEXIBLE} is Running on one m1.small, as its label says.`;
  },
};

const oneServer: Act = {
  title: 'One server',
  story: 'Saving the provider id of a new Machine, worker-5, times out in etcd, yet is stored.',
  async play(stage, check) {
    const { fleet, wires } = stage;
    const body = JSON.stringify({ kind: 'Status', code: 500, message: 'etcdserver: request timed out' });
    let struck = false;
    wires.cluster.inject({
      when: (request) => (struck = request.method === 'PATCH' && /providerID/.test(request.body ?? '')),
      times: 1,
      fault: { kind: 'replace-answer', response: { status: 500, headers: {}, body } },
    });
    fleet.add('worker-5');
    await check.soon('worker-5 is Running', () => fleet.phase('worker-5') === 'Running');
    check.now('the write timed out', struck);
    check.now('worker-5 was booted once', bootsOf(stage, 'worker-5') === 1);
    const { id } = onlyServer(stage, check, 'worker-5');
    check.now('the provider id names that server', fleet.get('worker-5')?.spec?.providerID === `openstack:///${id}`);
    return 'worker-5 is Running on the only server ever booted for it.';
  },
};

const editsNeverDestroy: Act = {
  title: 'Edits never destroy',
  story: 'Somebody changes the flavor of the running worker-1, with a typo.',
  async play(stage, check) {
    const { fleet, cloud } = stage;
    const before = onlyServer(stage, check, 'worker-1');
    fleet.edit('worker-1', { flavor: 'm1.smal' });
    const { message = '' } = await check.soon('the edit is reported', () => fleet.complaint('worker-1', 'SpecApplied'));
    check.now('the report names the typo', message.includes('"m1.smal"'));
    await check.stays(
      'worker-1 runs on an unchanged server',
      () => fleet.phase('worker-1') === 'Running' && same(cloud.server(before.id), before),
    );
    return `Its server is unchanged, and the Machine says: ${message}`;
  },
};

const failedMeansHopeless: Act = {
  title: 'Failed means hopeless',
  story: 'A hiccup in the cloud shows three running servers as ERROR, and passes.',
  async play(stage, check) {
    const { fleet, cloud } = stage;
    const ids = WORKERS.map((name) => onlyServer(stage, check, name).id);
    const unhealthy = (): number => {
      check.now('all three stay Running', allRunning(stage));
      return WORKERS.filter((name) => fleet.complaint(name, 'InstanceHealthy')).length;
    };
    for (const id of ids) cloud.admin.setServerStatus(id, 'ERROR', 'libvirt went away');
    await check.soon('all three report the error', () => unhealthy() === WORKERS.length);
    for (const id of ids) cloud.admin.setServerStatus(id, 'ACTIVE');
    await check.soon('the reports have cleared', () => unhealthy() === 0);
    return 'All three stayed Running, reported the error, and cleared it by themselves.';
  },
};

const noResurrection: Act = {
  title: 'No resurrection',
  story: 'The server of worker-2 is deleted in the dashboard, and its Node goes silent.',
  async play(stage, check) {
    const { fleet, cloud } = stage;
    cloud.admin.deleteServer(onlyServer(stage, check, 'worker-2').id);
    fleet.silenceNode('worker-2');
    await check.soon('worker-2 is Failed', () => fleet.phase('worker-2') === 'Failed');
    await check.soon('a dead letter says why', () => hasLetter(stage, 'worker-2', 'failed', 'ServerLost'));
    await check.stays(
      'worker-2 stays Failed, with no new server',
      () => fleet.phase('worker-2') === 'Failed' && bootsOf(stage, 'worker-2') === 1,
    );
    return 'No second server was booted. worker-2 is Failed, for a health check to replace.';
  },
};

const deletionFinishes: Act = {
  title: 'Deletion finishes, honestly',
  story: `${SLOW} is deleted half built, with its server and port already missing. At first a proxy answers 404 in Nova's place.`,
  async play(stage, check) {
    const { fleet, cloud, wires } = stage;
    const { id, portIds } = onlyServer(stage, check, SLOW);
    const removeProxy = wires.cloud.inject({
      when: ({ url }) => url.includes(`/servers/${id}`),
      fault: { kind: 'answer', response: { status: 404, headers: {}, body: '<html>Resource not found</html>' } },
    });
    cloud.admin.deleteServer(id);
    for (const portId of portIds) cloud.admin.deletePort(portId);
    fleet.delete(SLOW);
    await check.soon("the finalizer holds against the proxy's 404", () => {
      check.now(`${SLOW} waits for proof`, fleet.get(SLOW));
      return fleet.phase(SLOW) === 'Deleting' && fleet.complaint(SLOW, 'Reconciled')?.message?.includes('HTTP 404');
    });
    removeProxy();
    await check.soon(`${SLOW} is gone`, () => !fleet.get(SLOW));
    return 'The finalizer held against the proxy, and went once Nova itself said "gone".';
  },
};

const handsOff: Act = {
  title: 'Hands off',
  story:
    "A stranger's server and two ports have the names that worker-6 will use. " +
    'worker-6 boots, loses its record of what it owns, and is deleted.',
  async play({ fleet, cloud, stranger }, check) {
    stranger.takeNamesOf('worker-6');
    const ids = (): string[] => everythingIn(cloud).map(({ id }) => id);
    const before = ids();
    fleet.add('worker-6');
    await check.soon('worker-6 is Running', () => fleet.phase('worker-6') === 'Running');
    const namesakes = cloud.inventory().servers.filter(({ name }) => name === 'worker-6');
    check.now('it has a server of its own', namesakes.length === 2);
    fleet.patch('worker-6', { metadata: { annotations: { [RECORD_ANNOTATION]: null } } });
    fleet.delete('worker-6');
    await check.soon('worker-6 is gone', () => !fleet.get('worker-6'));
    check.now("the stranger's resources are untouched", stranger.isUntouched());
    check.now('worker-6 left nothing behind', same(ids(), before));
    return "Its own server and port are gone. The stranger's are exactly as they were.";
  },
};

const neverSilent: Act = {
  title: 'Never silent',
  story: 'worker-7 asks for four cores, and the quota has room for three.',
  async play(stage, check) {
    const { fleet, cloud } = stage;
    // Every server so far has one core.
    cloud.setup.setQuotas({ cores: cloud.inventory().servers.length + 3 });
    fleet.add('worker-7', { flavor: 'm1.large' });
    const { message } = await check.soon('worker-7 names the quota', () => {
      const complaint = fleet.complaint('worker-7', 'Reconciled');
      return complaint?.reason === 'QuotaExceeded' ? complaint : undefined;
    });
    await check.soon('a dead letter says it is stuck', () => hasLetter(stage, 'worker-7', 'stuck', 'QuotaExceeded'));
    check.now('worker-7 is not failed for it', fleet.phase('worker-7') === 'Provisioning');
    return `It is not Failed, a "stuck" letter was sent, and the Machine says: ${message}`;
  },
};

export const INCIDENTS: readonly Act[] = [
  oneServer,
  editsNeverDestroy,
  failedMeansHopeless,
  noResurrection,
  deletionFinishes,
  handsOff,
  neverSilent,
];

export const SCALE_DOWN: Act = {
  title: 'Scale down',
  story: 'Every Machine is deleted: the running, the failed and the stuck.',
  async play({ fleet, cloud, stranger }, check) {
    for (const { metadata } of fleet.all()) fleet.delete(metadata.name);
    await check.soon('every Machine is gone', () => fleet.all().length === 0);
    check.now('every Node is gone', fleet.nodeCount() === 0);
    const leaked = everythingIn(cloud).filter((resource) => !stranger.owns(resource));
    check.now('the fleet left nothing in the cloud', leaked.length === 0);
    check.now("the stranger's resources are untouched", stranger.isUntouched());
    return "The fleet left nothing behind, and the stranger's resources are untouched.";
  },
};

export const SECRET_GOES_FIRST: Act = {
  title: SCALE_DOWN.title,
  story: `The credentials Secret is deleted, as with its namespace. ${SCALE_DOWN.story}`,
  async play(stage, check) {
    const { cluster } = stage;
    cluster.delete(...CREDENTIALS);
    check.now('a finalizer keeps the Secret', cluster.get(...CREDENTIALS));
    const outcome = await SCALE_DOWN.play(stage, check);
    await check.soon('the Secret is gone', () => !cluster.get(...CREDENTIALS));
    return `A finalizer kept the Secret until the last Machine was done with it. ${outcome}`;
  },
};

function allRunning({ fleet }: Stage): boolean {
  return WORKERS.every((name) => fleet.phase(name) === 'Running');
}

function onlyServer({ cloud }: Stage, check: Checks, machine: string): ServerSummary {
  const named = cloud.inventory().servers.filter(({ name }) => name === machine);
  return check.now(`${machine} has exactly one server`, named.length === 1 ? named[0] : undefined);
}

function bootsOf({ cloud }: Stage, machine: string): number {
  return cloud.history().filter(({ name }) => name === machine).length;
}

async function hasLetter(stage: Stage, name: string, kind: string, code: string): Promise<boolean> {
  const letters = await stage.letters();
  return letters.some((letter) => letter.machine?.name === name && letter.kind === kind && letter.cause.code === code);
}
