import { proposePrune } from '../../shared/operations/dead-letters/actions.ts';
import { openMailbox } from '../../shared/operations/dead-letters/list.ts';
import { SAMPLE_NAMESPACE, sampleSecret } from '../../shared/simulator/samples.ts';
import { shellWord } from '../views/words.ts';
import type { Act } from './script.ts';
import type { Stage } from './stage.ts';

const SECRET = 'analytics-credentials';
const IMAGE = 'rhcos-next';
const numbered = (set: string, count: number): string[] => Array.from({ length: count }, (_, at) => `${set}-${at + 1}`);
const [INFRA, CANARIES] = [numbered('infra', 6), numbered('canary', 3)];

/** Leaves Failed Machines that a redrive mends. They have a project of their own, as the first one's quota is full. */
export const LATE_IMAGE: Act = {
  title: 'For the console',
  story: `Two MachineSets scale up in a second project. One asks for the image ${IMAGE}, which is uploaded too late.`,
  async play(stage, check) {
    const { cloud, cluster, fleet } = stage;
    cloud.setup.addProject('analytics');
    cluster.create(sampleSecret(SECRET, { 'clouds.yaml': cloud.cloudsYaml('analytics') }));
    const spec = { cloudsSecret: { name: SECRET } };
    for (const name of INFRA) fleet.addToSet('infra', name, spec);
    for (const name of CANARIES) fleet.addToSet('canary', name, { ...spec, image: IMAGE });
    await check.soon('the canaries are Failed', () => CANARIES.every((name) => fleet.phase(name) === 'Failed'));
    await check.soon('the others are Running', () => INFRA.every((name) => fleet.phase(name) === 'Running'));
    await pruneSlowBuilds(stage);
    cloud.setup.addImage(IMAGE);
    return `${INFRA.length} more Machines are Running. ${CANARIES.length} are Failed, and the image is there now.`;
  },
};

/** With the demo's short patience, a build that waits for its turn may have sent a letter, which needs no mending. */
async function pruneSlowBuilds({ runtime: own, stack }: Stage): Promise<void> {
  const runtime = { ...own, queues: stack?.queues ?? own.queues };
  await proposePrune(runtime, await openMailbox(runtime), []).carryOut?.({ user: 'demo', via: 'command' });
}

export interface Mend {
  words: string;
  /** For a shell. */
  command?: string;
}

/** For each problem that the show leaves behind. They use curl, which more computers have than kubectl. */
export function mendsOn({ wires }: Stage): Mend[] {
  const machines = `${wires.cluster.origin}/apis/machine.openshift.io/v1beta1/namespaces/${SAMPLE_NAMESPACE}/machines`;
  const curl = (...words: string[]): string =>
    ['curl', '-fsS', '--noproxy', '*', '-o', '/dev/null', ...words].map(shellWord).join(' ');
  const smaller = JSON.stringify({ spec: { providerSpec: { value: { flavor: 'm1.small' } } } });
  return [
    { words: `${CANARIES.join(', ')} are Failed for an image that has come since. Press Redrive.` },
    {
      words: 'worker-7 is retrying against a full quota. Give it a smaller flavor, then press Prune:',
      command: curl(
        '-X',
        'PATCH',
        '-H',
        'Content-Type: application/merge-patch+json',
        '-d',
        smaller,
        `${machines}/worker-7`,
      ),
    },
    {
      words: 'worker-2 lost its server, so a redrive is refused. Delete it as a health check would, then press Prune:',
      command: curl('-X', 'DELETE', `${machines}/worker-2`),
    },
  ];
}
