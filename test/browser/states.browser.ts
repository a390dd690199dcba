import { expect, onTestFinished, test } from 'vitest';
import { UserError } from '../../shared/platform/user-error.ts';
import { SAMPLE_NAMESPACE } from '../../shared/simulator/samples.ts';
import { expectAccessible, shows, useRig } from './rig.ts';

const MACHINES = `/machines/${SAMPLE_NAMESPACE}`;
const EMPTY = {
  '/': 'There is no Machine.',
  '/letters': 'No dead letters',
  '/machines': 'There is no Machine',
  '/freezes': 'Nothing is frozen',
  '/actions': 'No action is on record',
};

const rig = useRig();

test('each view is first loading, then says why it failed, and only then that it is empty', async () => {
  const { page } = await rig.open('/');
  const main = page.locator('main');
  for (const [path, empty] of Object.entries(EMPTY)) {
    let answer!: () => void;
    const held = new Promise<void>((resolve) => (answer = resolve));
    let failing = true;
    await page.route(/\/api\/(?!session|live)/, async (route) => {
      await held;
      await (failing ? route.fulfill({ status: 502, body: '<h1>Bad Gateway</h1>' }) : route.continue());
    });
    await page.goto(path);
    await shows(page, /^Live$/);
    await shows(main, 'Loading…');
    answer();
    await shows(main, 'The server answered with HTTP 502.');
    expect(await main.textContent()).not.toContain(empty);
    if (path === '/') await expectAccessible(page);
    failing = false;
    await shows(main, empty);
    expect(await page.getByRole('alert').count()).toBe(0);
    await page.unrouteAll({ behavior: 'wait' });
  }
  await expectAccessible(page);
});

test('an address that leads nowhere says so', async () => {
  const { page } = await rig.open('/nowhere');
  await shows(page, 'There is no such page');
  for (const [path, text] of [
    [`${MACHINES}/nobody`, 'No such Machine is known'],
    ['/letters?problem=0123abcd', 'This problem has no letters'],
    ['/letters?q=nobody', 'No letter matches'],
    ['/machines?sort=colour', /This cannot be shown.*sort/],
  ] as const) {
    await page.goto(path);
    await page.locator('main', { hasText: text }).waitFor();
  }
});

test('an answer that cannot be drawn does not leave the last one standing', async () => {
  const { page } = await rig.open('/');
  await shows(page, 'There is no Machine.');
  await page.route('**/api/overview', (route) => route.fulfill({ json: {} }));
  await shows(page, 'This page cannot be shown');
  await page.unrouteAll();
  await page.getByRole('link', { name: 'Load the console again' }).click();
  await shows(page, 'There is no Machine.');
});

test('without its history or its cloud, a view shows the rest and says what is missing', async () => {
  const { fleet, wires } = rig.stage;
  fleet.add('steady');
  await expect.poll(() => fleet.phase('steady')).toBe('Running');
  const broken = () => Promise.reject(new UserError('The disk is gone.'));
  const { page } = await rig.open('/', { history: { find: broken, add: broken, close() {} } });
  await shows(page, 'All is well');
  await shows(page, 'The disk is gone.');
  await page.goto('/actions');
  await shows(page, 'The disk is gone.');

  const response = { status: 403, headers: {}, body: '' };
  onTestFinished(
    wires.cloud.inject({ when: ({ url }) => url.includes('/ports'), fault: { kind: 'answer', response } }),
  );
  await page.goto(`${MACHINES}/steady`);
  for (const text of ['The cloud cannot be read.', 'The disk is gone.', 'The server came up']) await shows(page, text);
});

test('neither an unreachable cluster nor a dead server looks healthy', async () => {
  const { cluster } = rig.stage;
  const { page, context, stopServer } = await rig.open('/');
  const letters = await context.newPage();
  await shows(page, 'All is well');
  await letters.goto('/letters');
  await shows(letters, 'No dead letters');
  const dot = (name: string) =>
    page
      .locator('main .status', { hasText: name })
      .first()
      .evaluate((status) => getComputedStyle(status, '::before').backgroundColor);
  const green = await dot('Alive');

  cluster.down = true;
  onTestFinished(() => void (cluster.down = false));
  await shows(page, 'The cluster cannot be reached.');
  await shows(page, 'The present state is unknown');
  await shows(letters, 'No letter is known');
  expect(await dot('Alive')).not.toBe(green);
  await expectAccessible(page);
  const late = await context.newPage();
  await late.goto('/');
  await shows(late, 'The cluster cannot be reached.');
  expect(await late.getByText('All is well').count()).toBe(0);

  cluster.down = false;
  await shows(page, 'All is well');
  await shows(page, /^Live$/);
  await stopServer();
  await shows(page, "The console's server does not answer.");
  await shows(page, 'The present state is unknown');
  expect(await dot('Alive')).not.toBe(green);
});
