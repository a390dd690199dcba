import { expect, onTestFinished, test } from 'vitest';
import { button, expectAccessible, shows, useRig } from './rig.ts';

const rig = useRig();

test('the token leaves the address, and serves more tabs than the browser has connections', async () => {
  const { page, context, origin } = await rig.open('/machines?phase=Failed');
  await shows(page, 'No Machine matches');
  expect(page.url()).toBe(`${origin}/machines?phase=Failed`);

  // Headless Chromium hides no tab by itself.
  const setHidden = (hidden: boolean) => {
    Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
  };
  for (let tab = page, count = 1; count <= 6; count++) {
    await tab.evaluate(setHidden, true);
    tab = await context.newPage();
    await tab.goto('/actions');
    await shows(tab, /^Live$/);
    await shows(tab, 'No action is on record');
  }
  rig.stage.fleet.add('meanwhile', { image: 'absent' });
  await page.evaluate(setHidden, false);
  await shows(page, 'meanwhile');
});

test('an old link is refused without signing anybody out, and the printed address can be pasted', async () => {
  const { page, url } = await rig.open('/');
  await shows(page, /^Live$/);
  await page.goto('/freezes?token=old');
  await shows(page, 'That token was refused.');
  await page.reload();
  await shows(page, 'Nothing is frozen');

  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await page.getByLabel('Address or token').fill(` ${url} `);
  await button(page, 'Sign in').click();
  await shows(page, 'Nothing is frozen');
});

test('a Kubernetes token is pasted, leads to the address asked for, and can be given up', async () => {
  const answer = (kind: string, body: string, status: object) =>
    onTestFinished(
      rig.stage.wires.cluster.inject({
        when: (request) => request.url.includes(kind) && request.body!.includes(body),
        fault: { kind: 'answer', response: { status: 201, headers: {}, body: JSON.stringify({ status }) } },
      }),
    );
  answer('/tokenreviews', '"right"', { authenticated: true, user: { username: 'ada' }, audiences: ['machineq'] });
  answer('/tokenreviews', '', { authenticated: false });
  answer('/subjectaccessreviews', '"ada"', { allowed: true });
  const { page } = await rig.open('/machines?q=nobody', { kubernetes: { audience: 'machineq', address: '127.0.0.1' } });
  const signIn = async (token: string) => {
    await page.getByLabel('Token').fill(token);
    await button(page, 'Sign in').click();
  };
  await shows(page, '--audience machineq');
  await signIn('wrong');
  await shows(page, 'That token was refused.');
  await expectAccessible(page);

  await signIn('Bearer right ');
  await shows(page, 'No Machine matches');
  await shows(page, /^ada$/);
  await button(page, 'Sign out').click();
  await shows(page, 'Sign in to machineq');
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});
