import { readFileSync } from 'node:fs';
import { DEFAULT_MEMORY_MB } from '../../infra/functions.ts';
import { MESSAGE_VERSION } from '../../shared/reconcile/messages.ts';
import { removeAssemblies, synthesize } from '../infra/synth.ts';
import { Deployment } from '../lab/stack/deployment.ts';
import { createSecret } from '../lab/stack/secret.ts';
import { startMoto } from '../lab/support/moto.ts';

/** Lambda gives a whole core at this much memory, and less in proportion. */
const MB_PER_CORE = 1769;
const ROUNDS = 3;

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
