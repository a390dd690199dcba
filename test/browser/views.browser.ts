import type { Page } from 'playwright-core';
import { beforeAll, expect, test, vi } from 'vitest';
import { MINUTE } from '../../shared/platform/clock.ts';
import { SAMPLE_NAMESPACE, sampleMachine } from '../../shared/simulator/samples.ts';
import { button, expectAccessible, focused, shows, useRig } from './rig.ts';

const HOSTILE = '<img src=/injected onerror=alert(1)><script>alert(1)</script>[x](javascript:alert(1))';
const LONG = `worker-${'0123456789'.repeat(5)}`;
const MACHINES = `/machines/${SAMPLE_NAMESPACE}`;

const rig = useRig();
beforeAll(async () => {
  const { fleet, wires } = rig.stage;
  const body = JSON.stringify({ forbidden: { code: 403, message: `Quota exceeded for cores: ${HOSTILE}` } });
  wires.cloud.inject({
    when: ({ method, url, body }) => method === 'POST' && url.endsWith('/servers') && body!.includes('"greedy"'),
    fault: { kind: 'answer', response: { status: 403, headers: { 'x-openstack-request-id': 'req-1' }, body } },
  });
  fleet.addToSet('workers', LONG);
  fleet.add('leaver');
  fleet.add('hostile', { image: HOSTILE });
  fleet.add('greedy', { flavor: 'm1.large' });
  const until = (check: () => unknown) => vi.waitFor(check, 2 * MINUTE);
  await until(() => expect([fleet.phase(LONG), fleet.phase('leaver')]).toEqual(['Running', 'Running']));
  fleet.delete('leaver');
  await until(() => expect(fleet.get('leaver')).toBeUndefined());
  await until(async () => expect(await rig.lettered()).toEqual(expect.arrayContaining(['hostile', 'greedy'])));
});

/** Each text is shown as it is written, and the view passes axe and fits its screen. */
async function expectViews(page: Page, views: Record<string, string[]>) {
  for (const [path, texts] of Object.entries(views)) {
    await page.goto(path);
    for (const text of texts) await shows(page, text);
    expect(await page.locator('main :is(img, script, a[href^=javascript])').count()).toBe(0);
    await expectAccessible(page);
  }
}

test('the views of the fleet show their facts, and the words of a spec or a cloud stay text', async () => {
  const { page } = await rig.open('/letters', { namespace: '*' });
  const problem = await page.getByRole('link', { name: 'InvalidConfiguration' }).getAttribute('href');
  await expectViews(page, {
    '/': ['1 of 3 Machines Running', 'workers', 'dead-letter', '1 ready', HOSTILE],
    '/letters': ['These stay Failed', 'machineq keeps trying', 'req-1', `cores: ${HOSTILE}`],
    [problem!]: ['1 letter, 1 problem', 'Check:', HOSTILE],
    '/machines': [LONG, 'QuotaExceeded'],
    [`${MACHINES}/hostile`]: ['Why it failed', 'Dead letter', HOSTILE],
    [`${MACHINES}/greedy`]: ['What it waits for', `cores: ${HOSTILE}`],
    [`${MACHINES}/${LONG}`]: ['ACTIVE', 'bound'],
    [`${MACHINES}/leaver`]: ['This Machine is gone', 'Deleting'],
  });
});

test('links and filters lead from the overview to a problem, a Machine and a deleted one', async () => {
  const { page } = await rig.open('/');
  const link = (name: string) => page.getByRole('link', { name, exact: true });
  await link('1 Failed').click();
  await expect.poll(() => page.locator('tbody a').allTextContents()).toEqual(['hostile']);
  await page.getByLabel('Phase').selectOption('Gone');
  await link('leaver').click();
  await shows(page, 'This Machine is gone');
  expect(await page.title()).toBe('leaver · machineq');

  await link('Dead letters').click();
  await shows(page, '2 letters, 2 problems');
  await page.getByLabel('Kind').selectOption('Retrying');
  await shows(page, '1 letter, 1 problem');
  await link('QuotaExceeded').click();
  await shows(page, 'A quota of the project is full.');
  await button(page, 'Redrive all that match').click();
  await page.getByRole('dialog').getByRole('link', { name: 'greedy' }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.getByRole('link', { name: /^QuotaExceeded, with/ }).click();
  await shows(page, '1 letter, 1 problem');
  expect(page.url()).toMatch(/\/letters\?problem=\w+&namespace=/);
});

test("a preview, a freeze and the log show their facts, and an operator's reason stays text", async () => {
  const { page } = await rig.open('/freezes', { namespace: '*' });
  await button(page, 'Preview the freeze').click();
  await page.getByLabel('Reason').fill(HOSTILE);
  await expectAccessible(page);
  await button(page, 'Freeze').click();
  await shows(page, 'Done.');
  await expectViews(page, {
    '/freezes': ['with no end', HOSTILE],
    '/actions': ['from the console', '1 in force', HOSTILE],
  });
});

test('a list of 5,000 is paged, sorted and searched through its address', async () => {
  for (let at = 1; at <= 5000; at++)
    rig.stage.cluster.create(sampleMachine(`m-${String(at).padStart(4, '0')}`, {}, 'big'));
  const { page } = await rig.open('/machines?sort=name', { namespace: 'big' });
  const names = () => page.locator('tbody a').allTextContents();
  await shows(page, '5000 Machines');
  expect(await names()).toHaveLength(50);

  await page.getByRole('link', { name: 'Next' }).click();
  await expect.poll(names).toContain('m-0051');
  await button(page, 'Name').click();
  await expect.poll(names).toContain('m-5000');
  await page.getByRole('searchbox').pressSequentially(' M-123 ');
  await shows(page, /^10 Machines/);
  expect(await focused(page)).toMatch(/^Search/);
  expect(new URL(page.url()).search).toBe('?sort=name&order=down&q=M-123');
  await page.reload();
  await expect.poll(async () => (await names())[0]).toBe('m-1239');
  await page.goBack();
  await expect.poll(names).toContain('m-0001');
  expect(await page.getByRole('searchbox').inputValue()).toBe('');
});
