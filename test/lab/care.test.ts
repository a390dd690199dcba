import { execFileSync, execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type Json, succeeded } from '../contract/openstack/session.ts';
import { GUEST_SECRET, logShowing } from '../support/console-logs.ts';
import { COMMAND } from './support/controller.ts';
import type { LabMachine } from './support/lab-machine.ts';
import { guestFile, kubeconfigPath } from './support/lab.ts';
import { FLAGS, siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const test = siteTest(useProject('lifecycle'));
const CERTIFICATE_REQUESTS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';

/** As the cluster's administrator. */
function machineq({ namespace, controllers }: Site, ...words: string[]) {
  const where = ['--kubeconfig', kubeconfigPath, '-n', namespace, '--state-dir', controllers[0]!.options.stateDir];
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(process.execPath, [COMMAND, ...words, ...where], { env: {} }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}
const json = async (site: Site, ...words: string[]): Promise<Json> =>
  JSON.parse((await machineq(site, ...words, '--json')).stdout);

async function actionsOn(site: Site, machine: LabMachine): Promise<string[]> {
  const path = `/servers/${(await machine.server()).id}/os-instance-actions`;
  return succeeded(await site.cloud.member.nova.get(path))
    .instanceActions.map(({ action }: Json) => action)
    .filter((action: string) => action !== 'resetState')
    .reverse();
}

const says = (site: Site, machine: LabMachine, type: string, words: string) =>
  site.until(`${machine.name}'s ${type} says "${words}"`, async () =>
    (await machine.condition(type))?.message?.includes(words),
  );

test('a console and a certificate request say why no Node joins, and a host that hangs holds up nothing', async ({
  site,
  onTestFinished,
}) => {
  const machines = await site.applyAll(['dns', 'csr', 'hung', 'early']);
  const [dns, csr, hung, early] = machines as [LabMachine, LabMachine, LabMachine, LabMachine];
  const subject = `/O=system:nodes/CN=system:node:${csr.name}`;
  const key = [
    '-newkey',
    'ec',
    '-pkeyopt',
    'ec_paramgen_curve:P-256',
    '-nodes',
    '-keyout',
    join(site.dir, 'kubelet.key'),
  ];
  const request = execFileSync('openssl', ['req', '-new', ...key, '-subj', subject], { stdio: 'pipe' }).toString(
    'base64',
  );
  // With a kubelet's own usages, a request by the lab's administrator could be approved at once.
  const spec = {
    request,
    signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
    usages: ['client auth', 'server auth'],
  };
  await site.api.ok('POST', CERTIFICATE_REQUESTS, { metadata: { name: csr.name }, spec });
  const first = await site.start({ flags: FLAGS });
  for (const machine of machines) await machine.reach('Provisioned');
  writeFileSync(guestFile((await dns.server()).id, 'console'), logShowing('ignition-name'));
  writeFileSync(guestFile((await early.server()).id, 'console'), logShowing('join-token'));
  const hang = guestFile((await hung.server()).id, 'hang');
  writeFileSync(hang, '');
  onTestFinished(() => rmSync(hang));
  await early.delete();
  await early.gone();

  await first.stop();
  await site.start({ flags: [...FLAGS, '--stuck-after', '5s'], stateDir: first.options.stateDir });
  await says(site, dns, 'Bootstrapped', 'cannot look up the name');
  await says(site, csr, 'Bootstrapped', 'waits for approval');
  await says(site, hung, 'Bootstrapped', 'cannot be read');
  const letters = JSON.stringify(await site.awaitLetters(4));
  for (const words of ['look up the name', 'waits for approval', 'join token was refused'])
    expect(letters).toContain(words);
  const logs = await machineq(site, 'logs', dns.name);
  expect(logs).toMatchObject({
    code: 0,
    stdout: logShowing('ignition-name'),
    stderr: expect.stringContaining('look up the name'),
  });
  const history = JSON.stringify(await json(site, 'history'));
  expect(history).toContain('join token was refused');
  expect(
    JSON.stringify([
      letters,
      history,
      await site.machines(),
      await site.events(),
      site.controllers.map(({ logs }) => logs),
    ]),
  ).not.toContain(GUEST_SECRET);
  await site.api.ok('DELETE', `${CERTIFICATE_REQUESTS}/${csr.name}`);
});

test("repair undoes Nova's stop and reboots under a silent Node, and leaves the rest to a person", async ({ site }) => {
  await site.start({ flags: [...FLAGS, '--repair'] });
  const machines = await Promise.all((await site.applyAll(['off', 'parked', 'dead', 'fine'])).map((one) => one.join()));
  const [off, parked, dead, fine] = machines as [LabMachine, LabMachine, LabMachine, LabMachine];
  const { nova } = site.cloud.member;
  await dead.setNodeReady('Unknown');
  writeFileSync(guestFile((await off.server()).id, 'off'), '');
  succeeded(await nova.post(`/servers/${(await parked.server()).id}/action`, { 'os-stop': null }));
  for (const machine of [dead, fine]) await site.cloud.resetState((await machine.server()).id, 'error');

  await says(site, parked, 'InstanceHealthy', 'It is not repaired now. User ');
  await says(site, fine, 'InstanceHealthy', 'Its Node is Ready');
  await dead.shows('Repaired', 'Repairing');
  await dead.setNodeReady('True');
  for (const machine of [off, dead])
    await site.until(`${machine.name} is repaired`, async () =>
      (await machine.events()).some(({ reason }) => reason === 'Repaired'),
    );
  const done = () => Promise.all(machines.map(async (machine) => (await actionsOn(site, machine)).slice(1).join()));
  expect(await done()).toEqual(['stop,start', 'stop', 'reboot', '']);

  expect((await json(site, 'explain', parked.name)).halted).toMatchObject({
    action: 'stop',
    user: expect.stringMatching(/^\w{32}$/),
  });
  expect(await machineq(site, 'start', parked.name, '--dry-run')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Would start'),
  });
  expect((await json(site, 'start', parked.name, '--yes')).results).toMatchObject([{ outcome: 'started' }]);
  expect((await json(site, 'reboot', fine.name, '--yes', '--reason', 'INC-7')).results).toMatchObject([
    { outcome: 'rebooted' },
  ]);
  expect(await done()).toEqual(['stop,start', 'stop,start', 'reboot', 'reboot']);
  expect(await machineq(site, 'replace', off.name, '--yes')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('no owner'),
  });
  expect((await machineq(site, 'history', fine.name)).stdout).toMatch(/reboot.*INC-7/s);

  await dead.setNodeReady('Unknown');
  succeeded(await nova.delete(`/servers/${(await dead.server()).id}`));
  expect((await dead.reach('Failed')).status.errorMessage).toMatch(/User \w{32} deleted it at 20/);
});
