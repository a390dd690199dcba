// Runs the demo, and makes the README's picture of its console. Given a folder, it also puts every view there.
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Page } from 'playwright-core';
import { packageRoot } from '../../shared/platform/package-root.ts';
import { launchChromium, SIZES } from './chromium.ts';

const NAMESPACE = 'openshift-machine-api';
const VIEWS = {
  overview: '/',
  letters: '/letters',
  machines: '/machines',
  'machine-failed': `/machines/${NAMESPACE}/worker-2`,
  'machine-retrying': `/machines/${NAMESPACE}/worker-7`,
  'machine-gone': `/machines/${NAMESPACE}/worker-6`,
  freezes: '/freezes',
  actions: '/actions',
};

const [folder] = process.argv.slice(2);
const demo = spawn(process.execPath, ['--import', 'tsx', 'cli/main.ts', 'demo', '--keep'], {
  cwd: packageRoot(),
  stdio: ['ignore', 'pipe', 'inherit'],
});
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 860 }, locale: 'en-GB' });
  await page.goto(await consoleAddress());
  await page.getByText('3 open problems').waitFor({ timeout: 120_000 });
  await page.screenshot({ path: join(packageRoot(), 'docs/console.png') });
  if (folder) await everyView(page);
} finally {
  await browser.close();
  demo.kill();
}

async function consoleAddress() {
  for await (const line of createInterface(demo.stdout)) if (line.includes('/?token=')) return line.trim();
  throw new Error('The demo ended without an address.');
}

async function everyView(page: Page) {
  const visit = (path: string) => page.goto(new URL(path, page.url()).href);
  const press = (name: string | RegExp) => page.getByRole('button', { name }).last().click();
  const shoot = async (name: string) => {
    await page.locator('.card, .empty').first().waitFor();
    await page.locator('.loading').waitFor({ state: 'detached' });
    for (const [size, viewport] of Object.entries(SIZES)) {
      for (const colorScheme of ['light', 'dark'] as const) {
        await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })]);
        await page.screenshot({
          path: join(folder!, `${name}-${size}-${colorScheme}.png`),
          fullPage: name !== 'preview',
        });
      }
    }
  };
  await visit('/letters');
  await page.getByRole('link', { name: 'InvalidConfiguration' }).click();
  await page.getByText('Check:').waitFor();
  await shoot('problem');
  await visit('/letters');
  await press('Redrive all that match');
  await page.getByLabel('Reason').waitFor();
  await shoot('preview');

  await visit('/freezes');
  await page.getByRole('combobox', { name: 'Cloud' }).selectOption({ index: 1 });
  await page.getByLabel('End after').fill('2h');
  await press('Preview the freeze');
  await page.getByLabel('Reason').fill('Hypervisors are being patched');
  await press(/^Freeze$/);
  await page.getByText('Done.').waitFor();
  for (const [name, path] of Object.entries(VIEWS)) {
    await visit(path);
    await shoot(name);
  }
}
