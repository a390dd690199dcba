// Loads each function of the synthesized stack, and gives it heavy work on a simulated fleet. Usage: bundles.ts [MACHINES]
import { availableParallelism, cpus, loadavg } from 'node:os';
import { stringify } from 'yaml';
import { FUNCTION_NAMES, type FunctionName } from '../../functions/lambda/settings.ts';
import { DEFAULT_MEMORY_MB } from '../../infra/functions.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { MESSAGE_VERSION, wakeUp } from '../../shared/reconcile/messages.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import { SAMPLE_NAMESPACE as namespace, sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { removeAssemblies, synthesize } from '../infra/synth.ts';
import { Deployment } from '../lab/stack/deployment.ts';
import { createSecret } from '../lab/stack/secret.ts';
import { startMoto } from '../lab/support/moto.ts';
import { Fleet, SPEC } from './aws-fleet.ts';

const MAX_LOAD_MS = 300;
const LOADS = 7;
const ROUNDS = 5;
const size = Number(process.argv[2] ?? 5000);
if (!Number.isInteger(size) || size < 100) throw new Error('Give a whole number of Machines, at least 100.');

const fleet = new Fleet();
await fleet.grow(size);
const [moto, cloud, cluster] = await Promise.all([
  startMoto(),
  serveOnLoopback(fleet.cloud),
  serveOnLoopback(fleet.cluster),
]);
fleet.cloud.origin = cloud.origin;
fleet.cluster.delete('secrets', namespace, 'openstack-cloud-credentials');
fleet.cluster.create(sampleSecrets(fleet.cloud.cloudsYaml())[0]!);
const kubeconfig = {
  'current-context': 'bench',
  contexts: [{ name: 'bench', context: { cluster: 'bench', user: 'bench' } }],
  users: [{ name: 'bench', user: { token: 'bench' } }],
  clusters: [{ name: 'bench', cluster: { server: cluster.origin } }],
};
await createSecret(moto, 'bench', stringify(kubeconfig));
const stack = await Deployment.create(moto, synthesize({ kubeconfigSecret: 'bench', namespace }));

const ten = (prefix: string, from = 0) => Array.from({ length: 10 }, (_, index) => `${prefix}-${from + index}`);
const batch = (messages: object[]) => ({
  Records: messages.map((message, index) => ({ messageId: `${index}`, body: JSON.stringify(message) })),
});
const wakeUps = (names: string[]) =>
  batch(names.map((name) => wakeUp({ api: 'openshift', namespace, name }, 'survey')));

/** The event for each round. */
const WORK: Record<FunctionName, () => unknown> = {
  forward: () => ({ seconds: 5 }),
  create: () => {
    for (const name of ten('new')) if (!fleet.machine(name)) fleet.cluster.create(sampleMachine(name, SPEC));
    return wakeUps(ten('new'));
  },
  poll: () => {
    const { credentials } = JSON.parse(fleet.machine('worker-0').metadata.annotations[RECORD_ANNOTATION]).cloud;
    return batch([
      { v: MESSAGE_VERSION, kind: 'survey', api: 'openshift', namespace, credentials, full: true, at: Date.now() },
    ]);
  },
  delete: () => {
    for (const name of ten('worker', 10)) if (fleet.machine(name)) fleet.cluster.delete('machines', namespace, name);
    return wakeUps(ten('worker', 10));
  },
  retry: () => wakeUps(ten('worker', 20)),
};

const median = (values: number[]) => Math.round(values.sort((a, b) => a - b)[values.length >> 1]!);

async function measure(name: FunctionName) {
  const id = stack.functionId(`index.${name}`);
  const loads = [];
  for (let load = 0; load < LOADS; load++) {
    const sandbox = stack.coldStart(id);
    loads.push(await sandbox.loaded);
    await sandbox.stop();
  }
  const rounds = [];
  const callsBefore = fleet.cloud.calls.total;
  for (let round = 0; round < ROUNDS; round++) rounds.push(await stack.invoke(id, WORK[name]()));
  const complaints = [...stack.failures, ...stack.logs.filter(({ level }) => level === 'warn' || level === 'error')];
  if (complaints.length > 0) throw new Error(`${name} did not do its work: ${JSON.stringify(complaints[0])}`);
  return {
    'load ms': median(loads.map(({ ms }) => ms)),
    'load CPU ms': median(loads.map(({ cpuMs }) => cpuMs)),
    'loaded MB': median(loads.map(({ peakMb }) => peakMb)),
    'work CPU ms': median(rounds.map((round) => round!.cpuMs)),
    'peak MB': Math.round(rounds.at(-1)!.peakMb),
    'cloud calls': fleet.cloud.calls.total - callsBefore,
  };
}

try {
  const rows: Record<string, Awaited<ReturnType<typeof measure>>> = {};
  for (const name of FUNCTION_NAMES) rows[name] = await measure(name);
  console.log(`${size} Machines; ${availableParallelism()} x ${cpus()[0]?.model}; load average ${loadavg()[0]}`);
  console.table(rows);
  // On a busy machine the wall time is mostly waiting for a core, and the CPU time is the better guide.
  const over = Object.entries(rows).filter(
    ([, row]) => Math.min(row['load ms'], row['load CPU ms']) >= MAX_LOAD_MS || row['peak MB'] >= DEFAULT_MEMORY_MB,
  );
  for (const [name] of over) console.log(`${name} is over ${MAX_LOAD_MS} ms or ${DEFAULT_MEMORY_MB} MB.`);
  process.exitCode = over.length > 0 ? 1 : 0;
} finally {
  await stack.stop();
  await Promise.all([moto.stop(), cloud.close(), cluster.close()]);
  removeAssemblies();
}
