import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect } from 'vitest';
import { succeeded } from '../contract/openstack/session.ts';
import { lab, settingsFolderOf } from './support/lab.ts';
import { FLAGS, siteTest, useProject } from './support/site-test.ts';

const cloud = useProject('soft');
const test = siteTest(cloud, { direct: true });
const [settings, policy] = ['soft-delete.conf', 'soft-delete.yaml'].map((name) => join(settingsFolderOf('nova'), name));

async function restartNova() {
  await lab('openstack', 'stop', 'nova-api');
  await lab('openstack', 'up');
}

/** Nova soft-deletes, and lets only an administrator force a server out. */
beforeAll(async () => {
  writeFileSync(policy!, '"os_compute_api:os-deferred-delete:force": "role:admin"\n');
  writeFileSync(settings!, `[DEFAULT]\nreclaim_instance_interval = 3600\n[oslo_policy]\npolicy_file = ${policy}\n`);
  await restartNova();
  return async () => {
    for (const file of [settings!, policy!]) rmSync(file);
    await restartNova();
  };
});

describe.concurrent('a soft-deleted server counts as deleted', () => {
  test.for([
    ['with --soft-delete keep', ['--soft-delete', 'keep']],
    ['where forcing is forbidden', []],
  ] as const)('%s', async ([, flags], { site }) => {
    await site.start({ flags: [...FLAGS, ...flags] });
    const worker = await (await site.apply('worker')).join();
    const { id } = await worker.server();
    await worker.delete();
    await worker.gone();

    expect(succeeded(await site.cloud.member.nova.get(`/servers/${id}`)).server.status).toBe('SOFT_DELETED');
    expect((await site.resources()).ports).toEqual([]);
    await site.until('an event names the server', async () =>
      (await site.events()).some(({ reason, message }) => reason === 'Deleted' && message.includes(`server ${id}`)),
    );
    succeeded(await site.cloud.admin.nova.post(`/servers/${id}/action`, { forceDelete: null }));
    await site.until('it is gone', async () => (await site.cloud.member.nova.get(`/servers/${id}`)).status === 404);
  });
});
