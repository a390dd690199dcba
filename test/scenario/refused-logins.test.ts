import { expect, test } from 'vitest';
import { openShiftApi } from '../../shared/machines/openshift/api.ts';
import { openSession } from '../../shared/reconcile/credentials.ts';
import { DEFAULT_PASSWORD } from '../../shared/simulator/cloud/controls/setup.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { calls, type Loose, NS, World } from '../support/world.ts';

const isLogin = calls('POST', /\/auth\/tokens$/);

/** Asks for a token every 30 s, as the scans of an idle fleet do. */
function open() {
  const world = new World({ start: false });
  world.network.latencyMs = 0;
  const runtime = world.runtime();
  const { credentials } = openShiftApi.read(world.cluster.create<Loose>(sampleMachine('a')), () => undefined).machine;
  const works = async () => {
    const session = await openSession(runtime, openShiftApi, NS, credentials!);
    return session.projectId().then(Boolean, () => false);
  };
  const minutesUntilItWorks = async (limit: number) => {
    for (let minutes = 0; minutes < limit; minutes += 0.5) {
      if (await works()) return minutes;
      await world.runFor({ seconds: 30 });
    }
    return Infinity;
  };
  const cloudsYaml = world.cloud.cloudsYaml();
  const setSecret = (password: string) => {
    for (const secret of sampleSecrets(cloudsYaml.replaceAll(DEFAULT_PASSWORD, password)) as Loose[]) {
      world.cluster.delete('secrets', NS, secret.metadata.name);
      world.cluster.create(secret);
    }
  };
  const logins = () => world.network.calls.filter(({ request }) => isLogin(request)).length;
  return { world, works, minutesUntilItWorks, setSecret, logins };
}

test('a wrong password is tried ever more rarely, and a repair in Keystone is noticed in 15 minutes', async () => {
  const { world, minutesUntilItWorks, setSecret, logins } = open();
  setSecret('another-password');
  await minutesUntilItWorks(60);
  expect(logins()).toBe(9);
  await minutesUntilItWorks(60);
  expect(logins()).toBe(13);
  world.cloud.setup.changePassword('another-password');
  expect(await minutesUntilItWorks(60)).toBeLessThanOrEqual(15);
});

test('a changed Secret works at once, even with a password that was refused before', async () => {
  const { world, works, minutesUntilItWorks, setSecret } = open();
  setSecret('too-early');
  await minutesUntilItWorks(15);
  setSecret(DEFAULT_PASSWORD);
  expect(await works()).toBe(true);
  world.cloud.setup.changePassword('too-early');
  setSecret('too-early');
  expect(await works()).toBe(true);
});

test('a long outage of Keystone is over as soon as it ends', async () => {
  const { world, works, minutesUntilItWorks } = open();
  const response = { status: 503, headers: {}, body: '' };
  const mend = world.network.inject({ when: isLogin, fault: { kind: 'answer', response } });
  expect(await minutesUntilItWorks(30)).toBe(Infinity);
  mend();
  expect(await works()).toBe(true);
});
