import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import axe from 'axe-core';
import type { Browser, Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { openStage, type Stage } from '../../cli/demo/stage.ts';
import { openRuntime } from '../../cli/open-runtime.ts';
import { type ConsoleOptions, startConsole } from '../../cli/ui/server/console.ts';
import type { History } from '../../shared/history/history.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { SAMPLE_NAMESPACE } from '../../shared/simulator/samples.ts';
import { launchChromium, SIZES } from './chromium.ts';

/** For the tests of one file: Chromium, and the real controller on a simulated cluster and cloud. */
export function useRig() {
  const folder = mkdtempSync(join(tmpdir(), 'machineq-browser-'));
  let browser: Browser;
  const rig = { stage: undefined as unknown as Stage, open, lettered };
  beforeAll(async () => {
    [browser, rig.stage] = await Promise.all([launchChromium(), openStage(folder, silentLog)]);
  });
  afterAll(async () => {
    await Promise.all([browser.close(), rig.stage.close()]);
    rmSync(folder, { recursive: true });
  });

  /** The Machines that have a letter on the queue. */
  async function lettered() {
    return (await rig.stage.letters()).flatMap(({ machine }) => machine?.name ?? []);
  }

  /** A console and a browser profile for one test, which fails if a page throws, breaks the policy or calls elsewhere. */
  async function open(path: string, options: Partial<ConsoleOptions> & { namespace?: string; history?: History } = {}) {
    const { kubeconfig, stateDir } = rig.stage;
    const { namespace = SAMPLE_NAMESPACE } = options;
    const opened = await openRuntime({ kubeconfig, stateDir, namespace, allNamespaces: namespace === '*' }, silentLog, {
      createQueue: false,
    });
    const server = await startConsole(
      { ...opened.runtime, history: options.history ?? opened.runtime.history },
      { server: opened.server, ...options },
    );
    const { origin, searchParams } = new URL(server.url);
    const context = await browser.newContext({ baseURL: origin, viewport: SIZES.desktop });
    context.setDefaultTimeout(MINUTE / 2);
    const offences: string[] = [];
    context.on('request', (request) => void (request.url().startsWith(`${origin}/`) || offences.push(request.url())));
    context.on('weberror', (error) => offences.push(String(error.error())));
    context.on('console', (line) => void (/Content Security Policy/i.test(line.text()) && offences.push(line.text())));
    let closed: Promise<void> | undefined;
    const stopServer = () => (closed ??= server.close());
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail')
        for (const page of context.pages()) console.log(page.url(), await page.locator('body').innerText());
      await context.close();
      await stopServer();
      await opened.close();
      expect(offences).toEqual([]);
    });

    const page = await context.newPage();
    const address = new URL(path, origin);
    for (const [key, value] of searchParams) address.searchParams.set(key, value);
    await page.goto(address.href);
    // The page keeps the token only once the server has accepted it, so leaving earlier would lose it.
    if (searchParams.has('token')) await page.getByRole('navigation').first().waitFor();
    return { page, context, origin, url: server.url, stopServer };
  }
  return rig;
}

export const shows = (where: Page | Locator, text: string | RegExp) => where.getByText(text).first().waitFor();
export const button = (where: Page | Locator, name: string) => where.getByRole('button', { name, exact: true });

/** The name of what has the focus. */
export const focused = (page: Page) =>
  page.evaluate(() => document.activeElement!.getAttribute('aria-label') ?? document.activeElement!.textContent);

/** As it is now: in light and dark, at both sizes. */
export async function expectAccessible(page: Page) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })(); undefined`);
  for (const [size, viewport] of Object.entries(SIZES)) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      const faults = await page.evaluate(async (colourOnly) => {
        // Nothing but colours differs in the dark. Without `preload`, axe would fetch against the policy.
        const rules = colourOnly
          ? { runOnly: ['color-contrast', 'link-in-text-block'] }
          : { rules: { 'target-size': { enabled: true } } };
        const { violations } = await window.axe.run({ preload: false, resultTypes: ['violations'], ...rules });
        const boxes = [document.documentElement, ...document.querySelectorAll('dialog, .card')];
        return [
          ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
          ...boxes
            .filter((box) => box.scrollWidth > box.clientWidth)
            .map((box) => `too wide: ${box.cloneNode().outerHTML}`),
        ];
      }, colorScheme === 'dark');
      expect(faults, `${page.url()}, ${size}, ${colorScheme}`).toEqual([]);
    }
  }
  await page.setViewportSize(SIZES.desktop);
}
