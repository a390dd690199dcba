// Times the operator's commands and the console's views at two sizes, on the embedded queue and a simulated cluster and cloud in this process.
// Usage: commands.ts [NAMESPACES]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEAD_LETTER_VERSION, deadLetterId } from '../../shared/lifecycle/dead-letter.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { openMailbox, removeLetters } from '../../shared/operations/dead-letters/list.ts';
import { planRedrive } from '../../shared/operations/dead-letters/redrive.ts';
import { prunable } from '../../shared/operations/dead-letters/select.ts';
import { summarise } from '../../shared/operations/dead-letters/summary.ts';
import { diagnose } from '../../shared/operations/doctor/doctor.ts';
import { fleetStatus } from '../../shared/operations/fleet-status.ts';
import { readFleet, type Viewpoint } from '../../shared/operations/fleet.ts';
import { findOrphans } from '../../shared/operations/orphans/find.ts';
import { proposeRelease } from '../../shared/operations/release.ts';
import { machineList } from '../../shared/operations/views/machine-list.ts';
import { overview } from '../../shared/operations/views/overview.ts';
import { SECOND, systemClock } from '../../shared/platform/clock.ts';
import { EmbeddedQueues } from '../../shared/queue/embedded.ts';
import { outgoingDeadLetter } from '../../shared/reconcile/messages.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { named } from '../support/named.ts';
import { Fleet, SPEC } from './aws-fleet.ts';
import { countOf, hardware, printFigures } from './report.ts';

const [MACHINES_EACH, LETTERS_EACH, FACTOR] = [5, 20, 4];
const larger = countOf(process.argv[2] ?? '1000', FACTOR);
const sizes = [Math.round(larger / FACTOR), larger];

/** Copies of one Running Machine, with a project for each namespace. Most letters are about Machines that are gone. */
async function populate(fleet: Fleet, queues: EmbeddedQueues, size: number) {
  const { cluster, cloud, clock } = fleet;
  await fleet.grow(1);
  const model = fleet.machine('worker-0');
  const record = JSON.parse(model.metadata.annotations[RECORD_ANNOTATION]);
  for (const namespace of named('tenant', size)) {
    const projectId = cloud.setup.addProject(namespace);
    for (const secret of sampleSecrets(cloud.cloudsYaml(namespace), namespace)) cluster.create(secret);
    for (const name of named('worker', MACHINES_EACH)) {
      const { uid } = cluster.create<Json>(sampleMachine(name, SPEC, namespace)).metadata;
      const place = { ...record.cloud, projectId, credentials: { ...record.cloud.credentials, namespace } };
      const own = { ...record, uid, owner: { ...record.owner, namespace, name, uid }, cloud: place };
      const annotations = { [RECORD_ANNOTATION]: JSON.stringify(own) };
      cluster.patch('machines', namespace, name, { metadata: { annotations } });
      cluster.patch('machines', namespace, name, { status: model.status }, 'status');
    }
    const letters = named('worker', LETTERS_EACH).map((name) => {
      const [machine, at] = [{ api: 'openshift', namespace, name }, clock.now()];
      const cause = { code: 'QuotaExceeded', message: `There is no quota left for ${name}.` };
      const id = deadLetterId(machine, 'stuck', cause.code);
      const about = { kind: 'stuck', machine, step: 'create', cause, since: at, at, tries: 9 };
      return outgoingDeadLetter({ v: DEAD_LETTER_VERSION, id, ...about });
    });
    await queues.send(letters);
  }
}

/** Each says whether it saw the whole input. */
const COMMANDS: Record<string, (runtime: Viewpoint, size: number) => Promise<boolean>> = {
  status: async (runtime, size) => (await fleetStatus(runtime)).machines > size * MACHINES_EACH,
  'dlq list': async (runtime, size) =>
    summarise((await openMailbox(runtime)).entries.map(({ letter }) => letter))[0]?.letters === size * LETTERS_EACH,
  'dlq show': async (runtime, size) => {
    const mailbox = await openMailbox(runtime);
    await planRedrive(runtime, mailbox, [mailbox.entries[0]!.letter.problem]);
    return mailbox.entries.length === size * LETTERS_EACH;
  },
  orphans: async (runtime, size) => (await findOrphans(runtime)).projects.length > size,
  doctor: async (runtime, size) => (await diagnose(runtime)).filter(({ area }) => area === 'credentials').length > size,
  'release --dry-run': async (runtime, size) => {
    const names = named('tenant', size).map((namespace) => `${namespace}/worker-0`);
    return (await proposeRelease(runtime, names)).report.machines.length === size;
  },
  'console: overview': async (runtime, size) => (await overview(runtime)).status.machines > size * MACHINES_EACH,
  'console: Machines': async (runtime, size) =>
    (await machineList(runtime, { q: 'tenant', sort: 'age' })).total === size * MACHINES_EACH,
  'dlq prune': async (runtime, size) => {
    const over = prunable((await openMailbox(runtime)).entries);
    return (await removeLetters(runtime, over)).length === 0 && over.length === size * LETTERS_EACH;
  },
};

async function measure(size: number) {
  const [fleet, stateDir] = [new Fleet(), mkdtempSync(join(tmpdir(), 'machineq-bench-'))];
  const queues = new EmbeddedQueues({ stateDir, clock: systemClock, random: fleet.random });
  const seconds = new Map<string, number>();
  try {
    await populate(fleet, queues, size);
    const during = async <T>(work: Promise<T>) => {
      let ended = false;
      const result = work.finally(() => (ended = true));
      while (!ended) await Promise.all([fleet.clock.advance(SECOND), systemClock.sleep(20)]);
      return result;
    };
    for (const [name, command] of Object.entries(COMMANDS)) {
      const runtime: Viewpoint = fleet.runtime({ queues });
      // A console has the Machines from its watch.
      const members = name.startsWith('console') && (await during(readFleet(runtime)));
      if (members) runtime.watched = () => Promise.resolve(members);
      const before = process.cpuUsage();
      if (!(await during(command(runtime, size)))) throw new Error(`${name} did not see all of its input`);
      const { user, system } = process.cpuUsage(before);
      seconds.set(name, (user + system) / 1e6);
    }
    return seconds;
  } finally {
    queues.close();
    rmSync(stateDir, { recursive: true });
  }
}

const [small, large] = [await measure(sizes[0]!), await measure(sizes[1]!)];
console.log(`${hardware()}; CPU time, the simulator's included`);
printFigures(
  [...sizes.map((size) => `${size} namespaces`), 'ratio'],
  [...large].flatMap(([name, seconds]) => [
    { name: `${name}, s`, values: [small.get(name), seconds] },
    { name: `${name}, growth`, values: [undefined, undefined, seconds / small.get(name)!], atMost: 1.5 * FACTOR },
  ]),
);
