import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Json } from '../../contract/kubernetes-api.ts';
import { installCrds } from '../crds.ts';
import { History } from './history.ts';
import { LabCloud, NOTHING } from './lab-cloud.ts';
import type { LabMachine } from './lab-machine.ts';
import { leaksOf } from './leaks.ts';
import { Site } from './site.ts';

/** Says all that it can, for the search for leaks, and waits as little as it may for an unanswered boot. */
export const FLAGS = ['--log-level', 'debug', '--boot-grace', '10s'];

/** For a build that is meant to fail. */
export const FAIL_AT_ONCE = [...FLAGS, '--build-deadline', '0'];

/** Empties a project before a file's tests, and demands that they leave it empty. */
export function useProject(project: string) {
  let cloud: LabCloud;
  beforeAll(async () => {
    [cloud] = await Promise.all([LabCloud.open(project), installCrds()]);
    await cloud.reset();
  });
  afterAll(async () => {
    const left = await cloud.counts();
    if (Object.values(left).some(Boolean)) await cloud.reset();
    await cloud.close();
    expect(left).toEqual(NOTHING);
  });
  return () => cloud;
}

/**
 * A `test` that gets a site of its own. Each also ends by checking that deleting its Machines leaves nothing in the
 * cloud, that no controller crashed or logged anything but JSON, and that no secret was shown.
 */
export function siteTest(cloud: () => LabCloud, options?: Parameters<typeof Site.open>[1]) {
  return test.extend<{ site: Site; history: History }>({
    site: async ({ task }, use) => {
      const site = await Site.open(cloud(), options);
      await use(site);
      try {
        if (task.result?.state === 'fail') console.error(`${task.name}\n${await site.explain()}`);
      } finally {
        await site.close();
      }
    },
    history: [
      async ({ site, task }, use) => {
        const history = await History.record(site);
        await use(history);
        try {
          if (task.result?.state !== 'fail') await expectCleanEnd(site, history);
        } finally {
          await history.close();
        }
      },
      { auto: true },
    ],
  });
}

async function expectCleanEnd(site: Site, history: History) {
  await site.deleteAll();
  expect(await site.counts()).toEqual(NOTHING);
  for (const controller of site.controllers)
    expect(await controller.stop(), controller.tail()).toMatchObject({ code: 0 });
  expect(site.controllers.flatMap(({ logs }) => logs).filter((line) => line.unparsed || line.frames)).toEqual([]);
  expect(await leaksOf(site, history)).toEqual([]);
}

/** The cloud holds one ACTIVE server for each of these Machines, on one port, and nothing else of the site's. */
export async function expectOneServerEach(site: Site, machines: LabMachine[]) {
  const objects = await Promise.all(machines.map((machine) => machine.reach('Provisioned')));
  // On a slow cloud a Machine may be Provisioned while it reports that it is still sweeping up a late port.
  await Promise.all(machines.map((machine) => machine.shows('Reconciled', 'True')));
  const { servers, ports } = await site.resources();
  const ids = objects.map(({ spec }: Json) => spec.providerID.replace('openstack:///', ''));
  expect(servers.map(({ name, id, status }) => [name, id, status].join(' ')).sort()).toEqual(
    machines.map(({ name }, index) => [name, ids[index], 'ACTIVE'].join(' ')).sort(),
  );
  expect(ports.map((port) => port.device_id).sort()).toEqual(ids.sort());
}
