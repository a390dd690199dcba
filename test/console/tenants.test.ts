// The Kubernetes lab tries the same with real tokens and roles.
import { expect, test } from 'vitest';
import type { SignIn, Visitor } from '../../cli/ui/server/sign-in.ts';
import { CONTROLS_ANNOTATION, CONTROLS_LEASE } from '../../shared/reconcile/safety/controls.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { NS, World } from '../support/world.ts';
import { openConsole } from './support.ts';

const signInAs = (may: Visitor['may']) => (): SignIn => ({
  kind: 'kubernetes',
  advice: '',
  visitorOf: async () => ({ name: async () => 'tenant', may }),
});

test("another namespace's troubles neither show to a tenant nor get in the way", async () => {
  const world = new World();
  for (const namespace of ['mine', 'theirs']) {
    for (const secret of sampleSecrets(world.cloud.cloudsYaml(), namespace)) world.cluster.create(secret);
    world.cluster.create(sampleMachine(`of-${namespace}`, { flavor: 'typo' }, namespace));
  }
  await world.until('both have a letter', () => world.letters().length === 2);
  for (const namespace of ['mine', 'theirs'])
    await world.until('a problem opens', () => world.cluster.get('leases', namespace, CONTROLS_LEASE));
  world.cluster.delete('machines', 'mine', 'of-mine');
  await world.until('it is gone', () => !world.cluster.get('machines', 'mine', 'of-mine'));
  world.kill();
  const annotations = { [CONTROLS_ANNOTATION]: '{"v":99}' };
  world.cluster.patch('leases', 'theirs', CONTROLS_LEASE, { metadata: { annotations } });
  await world.queues.send([{ queue: 'dead-letter', body: 'held by another reader', delaySeconds: 0 }]);
  const held = await world.queues.receive('dead-letter', { max: 10, waitSeconds: 0, visibilitySeconds: 600 });
  for (const { body, receipt } of held) if (body.startsWith('{')) await world.queues.putBack('dead-letter', receipt, 0);

  let readable = 'mine';
  const ui = openConsole(world, { signIn: signInAs(async (_, namespace) => namespace === readable) });
  expect(await ui.get('letters')).toMatchObject({
    totalLetters: 1,
    problems: [{ shown: [{ machine: 'mine/of-mine', applies: 'no' }] }],
    warnings: [expect.stringMatching(/^Letters may be missing\D+$/)],
  });
  expect((await ui.get('overview')).status).toMatchObject({ machines: 0, problems: [], namespaces: [] });

  const tab = await ui.listen();
  readable = 'nothing';
  await world.until('the stream ends with the right', () => tab.ended, 1);
  expect((await ui.send('/api/overview')).status).toBe(403);
});

test('under Cluster API, the rights that count are those to the infrastructure machines', async () => {
  const world = ADAPTERS.at(-1)!.open({ start: false });
  const signIn = signInAs(async ({ group }, namespace) => group === readable && namespace === NS);
  const ui = openConsole(world, { namespace: NS, signIn });
  world.apply('worker-1');
  let readable = 'cluster.x-k8s.io';
  expect((await ui.send('/api/machines')).body).toEqual({ error: `tenant may not list Machines in namespace ${NS}.` });
  readable = 'infrastructure.cluster.x-k8s.io';
  expect((await ui.get('machines')).total).toBe(1);
});
