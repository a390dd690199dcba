import { execFile } from 'node:child_process';
import { beforeAll, describe, expect } from 'vitest';
import { FALLBACK_ANNOTATIONS } from '../../shared/lifecycle/fallbacks.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import { type Json, succeeded } from '../contract/openstack/session.ts';
import { NO_HOST_LEFT } from '../contract/openstack/tenant.ts';
import { COMMAND } from './support/controller.ts';
import { lab } from './support/lab.ts';
import { expectOneServerEach, FLAGS, siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const DEADLINE_MS = 3 * SECOND;
const flags = [...FLAGS, '--build-deadline', `${DEADLINE_MS / SECOND}s`];
const cloud = useProject('lifecycle');
// Behind the proxy, a stopped service would not refuse connections.
const test = siteTest(cloud, { direct: true });

beforeAll(async () => {
  await cloud().addFlavor('oversized');
  return () => cloud().removeFlavor('oversized');
});

/** Until Nova's API has reached Placement once, it cannot delete a failed server without it, and no retry follows. */
async function introduceNovaToPlacement(site: Site) {
  const { nova, glance } = site.cloud.member;
  const [image] = succeeded(await glance.get('/images?name=rhcos')).images;
  const server = { name: 'introduction', flavorRef: 'oversized', imageRef: image.id, networks: 'none' };
  const path = `/servers/${succeeded(await nova.post('/servers', { server })).server.id}`;
  await site.until('it finds no host', async () => succeeded(await nova.get(path)).server.status === 'ERROR');
  succeeded(await nova.delete(path));
}

/** Every server that the site has ever had, oldest first. */
async function booted(site: Site): Promise<Json[]> {
  const query = `changes-since=1970-01-01T00:00:00Z&name=${site.namespace}`;
  return succeeded(await site.cloud.member.nova.get(`/servers/detail?${query}`)).servers.reverse();
}

/** Until a boot is sent that a running clock would not have allowed: one after a failed boot beyond the deadline. */
function outlastDeadline(site: Site) {
  return site.until(
    'it tries again beyond the deadline',
    async () => {
      expect((await site.machines()).map(({ status }) => status?.errorMessage).filter(Boolean)).toEqual([]);
      const times = (await booted(site)).map(({ created }) => Date.parse(created));
      // The clock would start when the first failure is seen, which is before the second boot.
      return times.length > 2 && times.at(-2)! > times[1]! + DEADLINE_MS;
    },
    { everyMs: 1000 },
  );
}

function status({ kubeconfig, namespace, controllers }: Site) {
  const where = ['--kubeconfig', kubeconfig, '-n', namespace, '--state-dir', controllers[0]!.options.stateDir];
  return new Promise<Json>((resolve, reject) =>
    execFile(process.execPath, [COMMAND, 'status', '--json', ...where], { env: {} }, (error, stdout) =>
      stdout ? resolve(JSON.parse(stdout).namespaces[0]) : reject(error as Error),
    ),
  );
}

test('a stopped Placement stops the clock, and is not taken for a shortage', async ({ site, onTestFinished }) => {
  const mend = async () => void (await lab('openstack', 'start', 'placement'));
  onTestFinished(mend);
  await introduceNovaToPlacement(site);
  await lab('openstack', 'stop', 'placement');
  await site.start({ flags });
  const worker = await site.apply();

  expect((await worker.heldBy('CloudUnavailable')).message).toMatch(/^Placement does not answer.*No valid host/);
  expect((await status(site)).shortages).toEqual([]);
  await outlastDeadline(site);

  await mend();
  await expectOneServerEach(site, [worker]);
  expect(await site.letters()).toEqual([]);
});

test('a stopped compute host holds a build, and looks like a full cloud once Nova knows', async ({
  site,
  onTestFinished,
}) => {
  const mend = async () => {
    // In this order, since Nova waits to tell the host.
    await lab('openstack', 'start', 'nova-compute');
    await site.cloud.setHosts('well');
  };
  onTestFinished(mend);
  await lab('openstack', 'compute-down');
  await site.start({ flags });
  const early = await site.apply('early');
  await early.heldBy('ServerBuilding');
  // It has a zone once it has a host.
  await site.until('it is scheduled', async () => (await site.servers())[0]?.['OS-EXT-AZ:availability_zone']);

  await site.cloud.setHosts('dead');
  const late = await site.apply('late');
  expect((await late.reach('Failed')).status.errorMessage).toContain(NO_HOST_LEFT);
  expect(await site.awaitLetters()).toMatchObject([{ kind: 'failed', cause: { code: 'NoCapacity' } }]);
  await late.delete();
  await late.gone();
  const { id, status } = await early.server();
  expect(status).toBe('BUILD');

  await mend();
  await expectOneServerEach(site, [early]);
  expect((await early.server()).id).toBe(id);
});

describe.concurrent('a flavor that no host fits', () => {
  test("fails its Machine at the deadline, with Nova's words and no server", async ({ site }) => {
    await site.start({ flags });
    const worker = await site.apply('worker', { flavor: 'oversized' });

    expect((await worker.reach('Failed')).status.errorMessage).toMatch(/"oversized".*No valid host was found/);
    expect(await site.awaitLetters()).toMatchObject([{ kind: 'failed', cause: { code: 'NoCapacity' } }]);
    const times = (await booted(site)).map(({ created }) => Date.parse(created));
    expect(times.at(-1)! - times[0]!).toBeGreaterThanOrEqual(DEADLINE_MS);
    expect(await site.servers()).toEqual([]);
  });

  test('gives way to a fallback, and the next Machine skips it', async ({ site }) => {
    const provision = async (shortName: string) => {
      const machine = site.machine(shortName);
      const object = sampleMachine(machine.name, { flavor: 'oversized' }, site.namespace) as Json;
      object.metadata.annotations = { [FALLBACK_ANNOTATIONS.flavors]: 'no-such, m1.large' };
      await site.api.ok('POST', site.machinesPath, object);
      await machine.reach('Provisioned');
      return machine;
    };
    await site.start({ flags });
    const workers = [await provision('first'), await provision('second')];

    await expectOneServerEach(site, workers);
    expect((await booted(site)).map(({ flavor }) => flavor.original_name)).toEqual([
      'oversized',
      'm1.large',
      'm1.large',
    ]);
    for (const worker of workers) {
      expect((await worker.read()).metadata.labels['machine.openshift.io/instance-type']).toBe('m1.large');
      expect((await worker.condition('SpecApplied')).status).toBe('True');
      const told = async () => (await worker.events()).find(({ reason }) => reason === 'UsedFallback');
      expect((await site.until('an event tells of the fallback', told)).message).toContain('"m1.large"');
    }
    expect((await status(site)).shortages).toMatchObject([{ flavor: 'oversized', boots: 1 }]);
  });
});
