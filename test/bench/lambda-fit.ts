import { readFileSync } from 'node:fs';
import { DEFAULT_MEMORY_MB } from '../../infra/functions.ts';
import { MESSAGE_VERSION } from '../../shared/reconcile/messages.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { removeAssemblies, synthesize } from '../infra/synth.ts';
import { Deployment } from '../lab/stack/deployment.ts';
import { createSecret } from '../lab/stack/secret.ts';
import { startMoto } from '../lab/support/moto.ts';
import { until } from '../lab/support/until.ts';

/** Lambda gives a whole core at this much memory, and less in proportion. */
const MB_PER_CORE = 1769;
const ROUNDS = 3;
/** A forwarder then runs for about 100 s. */
const SPEED_UP = 3;

/** Gives the two bundles whose work grows with the fleet their heaviest invocation, a few times in one sandbox. */
export async function measureLambdas(kubeconfig: string, namespace: string, credentials: unknown) {
  const moto = await startMoto();
  await createSecret(moto, 'bench', readFileSync(kubeconfig, 'utf8'));
  const stack = await Deployment.create(moto, synthesize({ kubeconfigSecret: 'bench', namespace }));
  const measure = async (handler: string, event: () => object) => {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await stack.invoke(stack.functionId(handler), event()));
    const [complaint] = [...stack.failures, ...stack.logs.filter(({ level }) => level === 'warn' || level === 'error')];
    if (complaint) throw new Error(`${handler} did not do its work: ${JSON.stringify(complaint)}`);
    const cpuSeconds = Math.max(...rounds.map((round) => round!.cpuMs)) / 1000;
    return { peakMb: rounds.at(-1)!.peakMb, secondsOnLambda: (cpuSeconds * MB_PER_CORE) / DEFAULT_MEMORY_MB };
  };
  const survey = { v: MESSAGE_VERSION, kind: 'survey', api: 'openshift', namespace, credentials, full: true };
  try {
    return {
      forward: await measure('index.forward', () => ({ seconds: 5 })),
      poll: await measure('index.poll', () => ({
        Records: [{ messageId: '0', body: JSON.stringify({ ...survey, at: Date.now() }) }],
      })),
    };
  } finally {
    await stack.stop();
    await moto.stop();
    removeAssemblies();
  }
}

/** Runs the whole stack during `work`, and gives each function's heaviest invocation. Its first scans are made full. */
export async function measureStack(kubeconfig: string, settings: object, work: () => Promise<void>) {
  const moto = await startMoto();
  await createSecret(moto, 'bench', readFileSync(kubeconfig, 'utf8'));
  const stack = await Deployment.create(moto, synthesize({ kubeconfigSecret: 'bench', ...settings }));
  const heaviest = new Map<string, { peakMb: number; secondsOnLambda: number }>();
  const invoke = stack.invoke.bind(stack);
  const scanned = new Set<string>();
  const inFull = (record: Json) => {
    const message = JSON.parse(record.body);
    if (message.kind !== 'survey' || scanned.has(message.namespace)) return record;
    scanned.add(message.namespace);
    return { ...record, body: JSON.stringify({ ...message, full: true }) };
  };
  stack.invoke = async (id, event: Json) => {
    const answer = await invoke(id, event.Records ? { Records: event.Records.map(inFull) } : event);
    const { peakMb = 0, secondsOnLambda = 0 } = heaviest.get(id) ?? {};
    if (answer)
      heaviest.set(id, {
        peakMb: Math.max(peakMb, answer.peakMb),
        secondsOnLambda: Math.max(secondsOnLambda, (answer.cpuMs * MB_PER_CORE) / DEFAULT_MEMORY_MB / 1000),
      });
    return answer;
  };
  const of = (name: string) => heaviest.get(stack.functionId(`index.${name}`));
  try {
    stack.start({ speedUp: SPEED_UP });
    await work();
    await until('a forwarder has ended', () => of('forward') ?? stack.failures.length > 0);
    return { of, failures: [...stack.failures] };
  } finally {
    await stack.stop();
    await moto.stop();
    removeAssemblies();
  }
}
