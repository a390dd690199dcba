import { describe, expect } from 'vitest';
import { SAMPLE_USER_DATA, sampleSecret } from '../../shared/simulator/samples.ts';
import { succeeded } from '../contract/openstack/session.ts';
import { boots, logins } from './support/fault-proxy.ts';
import { kubectl } from './support/kubectl.ts';
import { NOTHING } from './support/lab-cloud.ts';
import { leaksOf } from './support/leaks.ts';
import { listeningPorts } from './support/listening-ports.ts';
import { expectOneServerEach, FAIL_AT_ONCE, FLAGS, siteTest, useProject } from './support/site-test.ts';

const cloud = useProject('lifecycle');
const test = siteTest(cloud);
const unproxiedTest = siteTest(cloud, { direct: true });

describe.concurrent('the lifecycle', () => {
  unproxiedTest(
    'kubectl apply gives one ACTIVE server, and kubectl delete leaves nothing',
    async ({ site, history }) => {
      await site.start();
      const spec = { tags: ['team=a'], serverMetadata: { role: 'worker' }, availabilityZone: 'nova' };
      const worker = await site.apply('worker-1', spec);
      await expectOneServerEach(site, [worker]);

      const { id } = await worker.server();
      const { server } = succeeded(await site.cloud.admin.nova.get(`/servers/${id}`));
      expect(server).toMatchObject({
        key_name: 'ops',
        flavor: { original_name: 'm1.small' },
        metadata: { role: 'worker' },
        security_groups: [{ name: 'workers' }],
        tags: expect.arrayContaining(['team=a', 'cluster-api-provider-openstack', `${site.namespace}-demo`]),
        'OS-EXT-SRV-ATTR:user_data': btoa(SAMPLE_USER_DATA),
      });
      expect(await worker.read()).toMatchObject({
        metadata: {
          finalizers: ['machine.machine.openshift.io'],
          labels: {
            'machine.openshift.io/region': 'RegionOne',
            'machine.openshift.io/zone': 'nova',
            'machine.openshift.io/instance-type': 'm1.small',
          },
          annotations: { 'openstack-resourceId': id, 'machine.openshift.io/instance-state': 'ACTIVE' },
        },
        status: {
          addresses: [
            { type: 'InternalIP', address: server.addresses.machines[0].addr },
            { type: 'Hostname', address: worker.name },
            { type: 'InternalDNS', address: worker.name },
          ],
        },
      });
      for (const type of [
        'InstanceExists',
        'InstanceHealthy',
        'Reconciled',
        'SpecApplied',
        'Drainable',
        'Terminable',
      ]) {
        expect(await worker.condition(type), type).toMatchObject({ status: 'True' });
      }

      await worker.join();
      expect(await site.kubectl('get', 'machines.machine.openshift.io')).toMatch(/worker-1 +Running/);
      await site.kubectl('delete', 'machines.machine.openshift.io', worker.name, '--timeout=120s');

      expect(await site.counts()).toEqual(NOTHING);
      expect(await worker.node()).toBeUndefined();
      expect(history.phases(worker.name)).toEqual(['Provisioning', 'Provisioned', 'Running', 'Deleting']);
      await site.until('the events tell the story', async () => {
        const reasons = (await worker.events()).map(({ reason }) => reason);
        return ['Created', 'Updated', 'Deleted'].every((reason) => reasons.includes(reason));
      });
      expect((await worker.events()).filter(({ type }) => type !== 'Normal')).toEqual([]);
      expect(site.controllers[0]!.logs.filter(({ level }) => level !== 'info')).toEqual([]);
      expect(await site.letters()).toEqual([]);
    },
  );

  test('it listens on no port, exits 0 on SIGTERM in the middle of a build, and carries on afterwards', async ({
    site,
  }) => {
    const controller = await site.start({ flags: FLAGS });
    const worker = await site.apply('worker-1', { serverMetadata: { lab_delay: '8' } });
    await worker.heldBy('ServerBuilding');
    expect(listeningPorts(controller.pid!)).toEqual([]);
    // The same look does find the proxy's ports, in this process.
    expect(listeningPorts(process.pid)).not.toEqual([]);

    expect(await controller.stop()).toEqual({ code: 0, signal: null });
    expect(controller.logs.at(-1)).toMatchObject({ msg: 'stopped' });
    await controller.start();
    await expectOneServerEach(site, [worker]);
    expect(site.proxy.seen(boots)).toHaveLength(1);
  });

  test('an application credential logs in once for two Machines', async ({ site }) => {
    await site.start({ flags: FLAGS });
    await expectOneServerEach(site, await site.applyAll(['worker-1', 'worker-2'], { cloudName: 'appcred' }));
    const methods = site.proxy.seen(logins).map(({ request }) => JSON.parse(request.body!).auth.identity.methods);
    expect(methods).toEqual([['application_credential']]);
  });

  test('a spec that names what is not there fails its Machine, and creates nothing', async ({ site }) => {
    await site.start({ flags: FLAGS });
    const cases = [
      ['flavor', { flavor: 'm1.smal' }, 'flavor: no flavor matches "m1.smal". Did you mean "m1.small"?'],
      ['image', { image: 'nope' }, 'image: no image matches "nope"'],
      ['key', { keyName: 'nope' }, 'keyName: the user of these credentials has no key pair "nope"'],
      ['zone', { availabilityZone: 'nove' }, 'availabilityZone: no compute zone matches "nove"'],
      ['network', { networks: [{ filter: { name: 'nope' } }] }, 'networks[0]: no network matches'],
      ['group', { securityGroups: [{ name: 'nope' }] }, 'securityGroups[0]: no security group matches'],
    ] as const;
    for (const [name, spec] of cases) await site.apply(name, spec);
    const letters = await site.awaitLetters(cases.length);

    for (const [name, , words] of cases) {
      const machine = site.machine(name);
      const message = expect.stringContaining(words);
      const { status } = await machine.reach('Failed');
      expect(status).toMatchObject({ errorReason: 'InvalidConfiguration', errorMessage: message });
      expect(letters.filter((letter) => letter.machine.name === machine.name)).toMatchObject([
        { kind: 'failed', cause: { code: 'InvalidConfiguration', message } },
      ]);
    }
    const cloudWrites = site.proxy.calls.filter(
      ({ service, request }) => !['kubernetes', 'identity'].includes(service) && request.method !== 'GET',
    );
    expect(cloudWrites).toEqual([]);
  });

  test("a build that ends in ERROR fails the Machine with Nova's fault", async ({ site }) => {
    await site.start({ flags: FAIL_AT_ONCE });
    const worker = await site.apply('worker-1', { serverMetadata: { lab_fail: 'yes' } });

    expect((await worker.reach('Failed')).status.errorMessage).toContain('lab_fail is set');
    expect(await site.servers()).toEqual([]);
    expect(await site.awaitLetters()).toMatchObject([{ kind: 'failed', cause: { code: 'ServerError' } }]);

    await worker.delete();
    await worker.gone();
    expect(await site.counts()).toEqual(NOTHING);
    expect(site.proxy.seen(boots)).toHaveLength(1);
  });

  test('a locked server holds up the deletion until it is unlocked', async ({ site }) => {
    await site.start({ flags: [...FLAGS, '--stuck-after', '3s'] });
    const worker = await (await site.apply()).join();
    const { id } = await worker.server();
    await site.cloud.lock(id);

    await worker.delete();
    expect((await worker.heldBy('ServerLocked')).message).toMatch(/is locked.*unlock/);
    await site.until('a letter says so', async () =>
      (await site.letters()).some(({ kind, cause }) => kind === 'stuck' && cause.code === 'ServerLocked'),
    );
    expect(await site.counts()).toMatchObject({ servers: 1, ports: 1 });
    expect(await worker.node()).toBeDefined();

    await site.cloud.unlock(id);
    await worker.gone();
    expect(await worker.node()).toBeUndefined();
  });

  test('oversized user data and a wrong password are reported without being shown', async ({ site, history }) => {
    await site.start({ flags: [...FLAGS, '--stuck-after', '1s'] });
    const { data } = await site.find(`/api/v1/namespaces/${site.namespace}/secrets/openstack-cloud-credentials`);
    const wrong = atob(data['clouds.yaml']).replace(/ password: .*/, ' password: not-the-password');
    site.credentials.add('not-the-password');
    await kubectl(
      ['create', '-f', '-'],
      [
        sampleSecret('huge', { userData: SAMPLE_USER_DATA.repeat(1000) }, site.namespace),
        sampleSecret('wrong', { 'clouds.yaml': wrong }, site.namespace),
      ],
    );
    const huge = await site.apply('huge', { userDataSecret: { name: 'huge' } });
    const stranger = await site.apply('stranger', { cloudsSecret: { name: 'wrong' } });

    await stranger.heldBy('LoginFailed');
    const letters = await site.awaitLetters(2);
    expect(letters.find(({ machine }) => machine.name === huge.name).cause.message).toMatch(/user ?data/i);
    expect(await stranger.phase()).toBe('Provisioning');
    expect(await leaksOf(site, history)).toEqual([]);

    // The same search does find a text that is shown.
    site.credentials.add('LoginFailed');
    const places = (await leaksOf(site, history)).map((leak) => leak.split(':')[0]);
    expect(places).toEqual(expect.arrayContaining(['logs', 'machines', 'letters', 'state folder']));
    site.credentials.delete('LoginFailed');
  });
});
