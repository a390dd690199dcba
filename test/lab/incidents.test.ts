import { describe, expect } from 'vitest';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { succeeded } from '../contract/openstack/session.ts';
import { boots, calls } from './support/fault-proxy.ts';
import { NOTHING } from './support/lab-cloud.ts';
import { expectOneServerEach, FLAGS, siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const test = siteTest(useProject('lifecycle'));
// A quota would hold up the other tests of its project.
const quotaTest = siteTest(useProject('quota'));

const surveys = calls('GET', /\/servers\/detail\?.*changes-since/);
const deletions = calls('DELETE', /\/(servers|ports)\//);

/** Gives the controller its next chance to do something wrong. */
async function nextSurvey(site: Site) {
  const earlier = site.proxy.seen(surveys).length;
  await site.until('another survey is answered', () => site.proxy.seen(surveys)[earlier]?.status);
}

async function deleteInDashboard(site: Site, serverId: string) {
  const { nova } = site.cloud.member;
  succeeded(await nova.delete(`/servers/${serverId}`));
  const isGone = async () => (await nova.get(`/servers/${serverId}`)).status === 404;
  await site.until('the server is gone', isGone, { everyMs: 1000 });
}

describe.concurrent('the incidents', () => {
  test('failed means hopeless: a hiccup shows every server as ERROR, and passes', async ({ site, history }) => {
    await site.start({ flags: FLAGS });
    const workers = await site.applyAll(['worker-1', 'worker-2']);
    await Promise.all(workers.map((worker) => worker.join()));
    const servers = await site.servers();

    for (const { id } of servers) await site.cloud.resetState(id, 'error');
    for (const worker of workers) {
      expect((await worker.shows('InstanceHealthy', 'False')).message).toContain('is in ERROR');
      await site.until('a warning', async () => (await worker.events()).some(({ type }) => type === 'Warning'));
    }

    for (const { id } of servers) await site.cloud.resetState(id, 'active');
    for (const worker of workers) {
      await worker.shows('InstanceHealthy', 'True');
      expect(history.phases(worker.name)).toEqual(['Provisioning', 'Provisioned', 'Running']);
    }
    expect(history.versions.filter(({ status }) => status?.errorMessage)).toEqual([]);
    expect(await site.letters()).toEqual([]);
  });

  test('no resurrection: a server is deleted in the dashboard', async ({ site }) => {
    await site.start({ flags: FLAGS });
    const worker = await (await site.apply()).join();
    const { id } = await worker.server();

    await deleteInDashboard(site, id);
    await worker.heldBy('NodeStillReady');
    expect(await worker.phase()).toBe('Running');

    await worker.setNodeReady('Unknown');
    await worker.reach('Failed');
    await worker.edit({ flavor: 'm1.large' });
    await nextSurvey(site);

    expect(site.proxy.seen(boots)).toHaveLength(1);
    expect(await worker.phase()).toBe('Failed');
    expect(await site.letters()).toMatchObject([{ kind: 'failed', cause: { code: 'ServerLost' }, serverId: id }]);
  });

  test('edits never destroy: a typo in the flavor of a running worker', async ({ site }) => {
    await site.start({ flags: FLAGS });
    const worker = await (await site.apply()).join();
    const { id } = await worker.server();

    await worker.edit({ flavor: 'm1.smal' });
    expect((await worker.shows('SpecApplied', 'False')).message).toContain('flavor is now "m1.smal"');
    await nextSurvey(site);
    const settled = await worker.read();
    await nextSurvey(site);

    expect(await worker.read()).toEqual(settled);
    expect(settled.status.phase).toBe('Running');
    expect(settled.metadata.labels['machine.openshift.io/instance-type']).toBe('m1.small');
    expect(await worker.server()).toMatchObject({ id, status: 'ACTIVE', flavor: { original_name: 'm1.small' } });

    await worker.edit({ flavor: 'm1.small' });
    await worker.shows('SpecApplied', 'True');
  });

  test('one server: saving the provider id times out in etcd, yet is stored', async ({ site }) => {
    const body = JSON.stringify({ kind: 'Status', code: 500, message: 'etcdserver: request timed out' });
    site.proxy.inject({
      when: (request) => request.method === 'PATCH' && request.body!.includes('providerID'),
      times: 1,
      fault: { kind: 'replace-answer', response: { status: 500, headers: {}, body } },
    });
    await site.start({ flags: FLAGS });

    await expectOneServerEach(site, [await site.apply()]);
    expect(site.proxy.calls.filter(({ fault }) => fault)).toMatchObject([{ status: 200 }]);
    expect(site.proxy.seen(boots)).toHaveLength(1);
    expect(site.proxy.seen(deletions)).toEqual([]);
  });

  test('deletion finishes: a Machine never finished provisioning, and its resources are missing', async ({ site }) => {
    const controller = await site.start({ flags: FLAGS });
    const worker = await site.apply('worker-1', { serverMetadata: { lab_delay: '10' } });
    await worker.heldBy('ServerBuilding');
    await controller.kill();
    const { servers, ports } = await site.resources();
    await deleteInDashboard(site, servers[0].id);
    succeeded(await site.cloud.member.neutron.delete(`/ports/${ports[0].id}`));
    expect(await worker.phase()).toBe('Provisioning');

    await worker.delete();
    await controller.start();
    await worker.gone();
    expect(await site.counts()).toEqual(NOTHING);
  });

  test('deletion is honest: a 404 from a proxy does not release the finalizer', async ({ site }) => {
    await site.start({ flags: FLAGS });
    const worker = await (await site.apply()).join();
    const response = { status: 404, headers: {}, body: '<html>Resource not found</html>' };
    const mend = site.proxy.inject({ when: site.proxy.to('compute'), fault: { kind: 'answer', response } });

    await worker.delete();
    await site.until('it names the 404', async () =>
      (await worker.condition('Reconciled')).message?.includes('HTTP 404'),
    );
    const refused = () => site.proxy.calls.filter(({ fault, request }) => fault && !surveys(request)).length;
    const earlier = refused();
    await site.until('it has tried again', () => refused() >= earlier + 2);
    expect(await worker.phase()).toBe('Deleting');
    expect(await site.counts()).toMatchObject({ servers: 1, ports: 1 });

    mend();
    await worker.gone();
    expect(await site.counts()).toEqual(NOTHING);
  });

  test("hands off: other people's servers and ports have the same names", async ({ site }) => {
    const { nova, neutron, glance } = site.cloud.member;
    const { name } = site.machine('worker-1');
    const [network] = succeeded(await neutron.get('/networks?name=machines')).networks;
    const [image] = succeeded(await glance.get('/images?name=rhcos')).images;
    const [flavor] = succeeded(await nova.get('/flavors')).flavors;
    const addPort = async () =>
      succeeded(await neutron.post('/ports', { port: { name: `${name}-0`, network_id: network.id } })).port;
    const ports = [await addPort(), await addPort()];
    const boot = { name, imageRef: image.id, flavorRef: flavor.id, networks: [{ port: ports[0].id }] };
    const { server } = succeeded(await nova.post('/servers', { server: boot }));
    await site.until('theirs is up', async () => (await site.servers())[0]?.status === 'ACTIVE', { everyMs: 1000 });
    const theirs = await site.resources();

    await site.start({ flags: FLAGS });
    const worker = await site.apply();
    expect((await worker.reach('Provisioned')).spec.providerID).not.toContain(server.id);
    expect(await site.counts()).toMatchObject({ servers: 2, ports: 3 });
    await worker.patch({ metadata: { annotations: { [RECORD_ANNOTATION]: null } } });
    await worker.delete();
    await worker.gone();
    expect(await site.resources()).toEqual(theirs);

    await deleteInDashboard(site, server.id);
    for (const { id } of ports) succeeded(await neutron.delete(`/ports/${id}`));
  });

  quotaTest('never silent: the quota is full', async ({ site }) => {
    await site.cloud.setQuotas({ cores: 0 });
    await site.start({ flags: [...FLAGS, '--stuck-after', '5s'] });
    const worker = await site.apply();

    expect((await worker.heldBy('QuotaExceeded')).message).toContain('Quota exceeded for cores');
    const { lastUpdated } = (await worker.read()).status;
    expect(await site.awaitLetters()).toMatchObject([{ kind: 'stuck', cause: { code: 'QuotaExceeded' } }]);
    const { status } = await worker.read();
    expect(status).toMatchObject({ phase: 'Provisioning', lastUpdated });
    expect(status.errorMessage).toBeUndefined();
    expect(await site.kubectl('describe', 'machines.machine.openshift.io')).toMatch(
      /Warning .*Quota exceeded for cores/,
    );

    await site.cloud.setQuotas({ cores: -1 });
    await expectOneServerEach(site, [worker]);
  });
});
