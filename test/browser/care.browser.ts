import { expect, test } from 'vitest';
import { SAMPLE_NAMESPACE } from '../../shared/simulator/samples.ts';
import { logShowing } from '../support/console-logs.ts';
import { button, expectAccessible, shows, useRig } from './rig.ts';

const rig = useRig();

test("a Machine's page shows its log as text when asked, starts its server and replaces it", async () => {
  const { fleet, cloud } = rig.stage;
  fleet.addToSet('pool', 'pool-1');
  await expect.poll(() => fleet.phase('pool-1')).toBe('Running');
  const { id } = cloud.inventory().servers.find(({ name }) => name === 'pool-1')!;
  cloud.admin.setConsoleLog(id, `${logShowing('ignition-route')}<img src=x onerror=alert(1)>`);
  cloud.admin.stopServer(id, 'nova');

  const { page } = await rig.open(`/machines/${SAMPLE_NAMESPACE}/pool-1`);
  const dialog = page.getByRole('dialog');
  await shows(page, 'Nova itself stopped it');
  expect(await page.locator('pre').count()).toBe(0);
  await button(page, 'Show the log').click();
  await shows(page, 'cannot connect to');
  expect(await page.locator('pre').textContent()).toContain('<img src=x');
  await expectAccessible(page);

  await button(page, 'Start pool-1').click();
  await shows(dialog, 'To start: 1');
  await button(dialog, 'Start').click();
  await shows(dialog, 'Done.');
  await expect.poll(() => cloud.server(id)?.status).toBe('ACTIVE');

  await page.goto('/machines?set=MachineSet%2Fpool');
  await button(page, 'Replace all of pool').click();
  await shows(dialog, 'To delete now: 1');
  await expectAccessible(page);
  await button(dialog, 'Replace').click();
  await expect.poll(() => fleet.get('pool-1')).toBeUndefined();
});
