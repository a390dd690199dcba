import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { button, focused, shows, useRig } from './rig.ts';

const rig = useRig();

/** Machines that fail for want of an image, which is one problem. */
async function failing(image: string, ...names: string[]) {
  for (const name of names) rig.stage.fleet.add(name, { image });
  await expect.poll(rig.lettered).toEqual(expect.arrayContaining(names));
}

async function tabTo(page: Page, name: string) {
  for (let presses = 0; (await focused(page)) !== name; presses++) {
    expect(presses, `Tab never reaches "${name}"`).toBeLessThan(40);
    await page.keyboard.press('Tab');
  }
}

async function confirm(page: Page, verb: string) {
  const dialog = page.getByRole('dialog');
  await button(dialog, verb).click();
  await shows(dialog, 'Done.');
  await button(dialog, 'Close').click();
}

test('by keyboard alone, a redrive is refused, then previewed, carried out and logged', async () => {
  const { fleet, cloud } = rig.stage;
  await failing('late', 'late-1', 'late-2');
  const { page } = await rig.open('/');
  const dialog = page.getByRole('dialog');
  await shows(page, 'Not settled');
  await tabTo(page, 'Dead letters');
  await page.keyboard.press('Enter');
  await expect.poll(() => page.locator('h1:focus').textContent()).toBe('Dead letters');
  await shows(page, '2 letters, 1 problem');

  await tabTo(page, 'Redrive 2 letters of InvalidConfiguration');
  await page.keyboard.press('Enter');
  await shows(dialog, 'Refused: 2');
  expect(await button(dialog, 'Redrive').count()).toBe(0);
  await dialog.getByLabel('Force it').press('Space');
  await shows(dialog, 'To reopen: 2');
  await page.keyboard.press('Escape');
  await dialog.waitFor({ state: 'detached' });
  expect(await focused(page)).toBe('Redrive 2 letters of InvalidConfiguration');
  expect(fleet.phase('late-1')).toBe('Failed');

  cloud.setup.addImage('late');
  await page.keyboard.press('Enter');
  await shows(dialog, 'To reopen: 2');
  await dialog.getByLabel('Reason').pressSequentially('The image is there now');
  await page.keyboard.press('Enter');
  await shows(dialog, 'Reopened: 2');
  await shows(page, 'No dead letters');
  await expect.poll(() => focused(page)).toBe('Close');
  await page.keyboard.press('Enter');
  await expect.poll(() => focused(page)).toBe('Dead letters');
  await expect.poll(() => [fleet.phase('late-1'), fleet.phase('late-2')]).toEqual(['Running', 'Running']);

  await page.goto('/actions');
  await shows(page, 'The image is there now');
  expect(await page.locator('.log > li').allTextContents()).toEqual([
    expect.stringMatching(/redrive by .*late-\d, late-\d/),
  ]);
});

test('a selection is discarded, and a prune that was overtaken shows its new preview first', async () => {
  const { fleet } = rig.stage;
  await failing('never', 'never-1', 'never-2', 'never-3');
  const { page } = await rig.open('/letters?q=never');
  const dialog = page.getByRole('dialog');
  await page.getByLabel('Select never-1').check();
  await button(page, 'Discard 1 selected letter').click();
  await shows(dialog, 'To remove: 1');
  await confirm(page, 'Discard');
  await expect.poll(async () => (await rig.lettered()).sort()).toEqual(['never-2', 'never-3']);

  await page.reload();
  fleet.delete('never-2');
  await shows(page, 'The Machine is gone.');
  await button(page, 'Prune all that match').click();
  await shows(dialog, 'To remove: 1');
  fleet.delete('never-3');
  await page.locator('.letters li', { hasText: /never-3.*is gone/ }).waitFor();
  await button(dialog, 'Prune').click();
  await shows(dialog, 'Things have changed since the preview');
  await shows(dialog, 'To remove: 2');
  expect(await rig.lettered()).toHaveLength(2);
  await confirm(page, 'Prune');
  await expect.poll(rig.lettered).toEqual([]);
});

test('one letter is discarded from its details, and its Machine is redriven from its own page', async () => {
  const { fleet, cloud } = rig.stage;
  await failing('soon', 'single');
  const { page } = await rig.open('/letters');
  await button(page, 'Details of single').click();
  await button(page, 'Discard the letter of single').click();
  await shows(page.getByRole('dialog'), 'Removing a letter does not mend that.');
  await confirm(page, 'Discard');
  await shows(page, 'Its letter expired, or was lost or discarded.');

  cloud.setup.addImage('soon');
  await page.getByRole('link', { name: 'single' }).click();
  await button(page, 'Redrive single').click();
  await shows(page.getByRole('dialog'), 'To reopen: 1');
  expect(fleet.phase('single')).toBe('Failed');
  await confirm(page, 'Redrive');
  await shows(page.locator('.lead'), 'Running');
  for (const verb of [/^discard$/, /^redrive$/]) await shows(page.locator('.timeline'), verb);
});

test('a freeze with an end holds a new Machine, which is seen live without losing the focus', async () => {
  const { fleet } = rig.stage;
  const { page, context } = await rig.open('/freezes');
  const dialog = page.getByRole('dialog');
  await page.getByLabel('End after').fill('2');
  await button(page, 'Preview the freeze').click();
  await shows(dialog, 'give a duration with its unit');
  await button(dialog, 'Close').click();
  await page.getByLabel('End after').fill(' 2 H');
  await button(page, 'Preview the freeze').click();
  await dialog.getByLabel('Reason').fill('Patching');
  await confirm(page, 'Freeze');
  await shows(page, /ends in 1\d\dm|ends in 2h/);
  await shows(page, 'Patching');

  const list = await context.newPage();
  fleet.add('held-2');
  await list.goto('/machines?q=held&sort=name');
  await list.getByRole('link', { name: 'held-2' }).focus();
  fleet.add('held-1');
  await list.getByRole('row', { name: /held-1.*Frozen/ }).waitFor();
  expect(await focused(list)).toBe('held-2');

  await page.getByRole('button', { name: /^Unfreeze/ }).click();
  await confirm(page, 'Unfreeze');
  await list.getByRole('row', { name: /held-1.*Running/ }).waitFor();
});

test('a read-only console offers no change, and says why', async () => {
  await failing('absent', 'untouched');
  const { page } = await rig.open('/', { readOnly: true });
  await shows(page, 'Read-only');
  for (const path of ['/letters', '/machines/openshift-machine-api/untouched', '/freezes']) {
    await page.goto(path);
    await shows(page, 'started as read-only');
    expect(await page.getByRole('button', { name: /redrive|discard|prune|freeze/i }).count()).toBe(0);
    expect(await page.getByRole('checkbox').count()).toBe(0);
  }
});
