import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect } from 'vitest';
import { sampleMachine } from '../../shared/simulator/samples.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import { COMMAND } from './support/controller.ts';
import { NOTHING } from './support/lab-cloud.ts';
import { expectOneServerEach, FLAGS, siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const cloud = useProject('lifecycle');
// The controller's account must outlast the namespace.
const test = siteTest(cloud, { direct: true, clusterWide: true });

function command(site: Site, ...args: string[]) {
  const where = ['--kubeconfig', site.kubeconfig, '-n', site.namespace];
  const state = ['--state-dir', site.controllers[0]!.options.stateDir];
  return promisify(execFile)(process.execPath, [COMMAND, ...args, ...where, ...state], { env: {} });
}

const namespaceOf = (site: Site) => `/api/v1/namespaces/${site.namespace}`;
const namespaceGoes = (site: Site) =>
  site.until('the namespace is gone', async () => !(await site.find(namespaceOf(site))));

async function runningWorker(site: Site) {
  await site.start({ flags: FLAGS });
  return (await site.apply()).join();
}

/** The real ReplicaSet controller makes the pods. They name their Node, so a cordon does not keep them off it. */
async function replicaSetOn(site: Site, nodeName: string, replicas: number) {
  const { api, namespace } = site;
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: { nodeName, containers: [{ name: 'web', image: 'web' }] } };
  await api.ok('POST', `/apis/apps/v1/namespaces/${namespace}/replicasets`, {
    metadata: { name: 'web' },
    spec: { replicas, selector: { matchLabels: labels }, template },
  });
  const path = `${namespaceOf(site)}/pods`;
  const names = async (which: (metadata: Json) => unknown): Promise<string[]> =>
    (await api.ok('GET', path)).items.flatMap(({ metadata }: Json) => (which(metadata) ? [metadata.name] : []));
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  const pods = {
    live: () => names(({ deletionTimestamp }) => !deletionTimestamp),
    stopping: () => names(({ deletionTimestamp }) => deletionTimestamp),
    // What their kubelet would report.
    start: (name: string) => api.ok('PATCH', `${path}/${name}/status`, { status }),
    stop: (name: string) => api.ok('DELETE', `${path}/${name}?gracePeriodSeconds=0`),
  };
  await site.until('the pods are made', async () => (await pods.live()).length === replicas);
  for (const name of await pods.live()) await pods.start(name);
  return pods;
}

describe.concurrent('with the real controller manager', () => {
  test('a deleted namespace cannot be frozen, and leaves nothing in the cloud', async ({ site }) => {
    const worker = await runningWorker(site);
    const pods = await replicaSetOn(site, worker.name, 1);
    // The drain then meets a pod that the namespace's controller has not come to.
    await site.api.ok('DELETE', namespaceOf(site));
    await worker.delete();
    await expect(command(site, 'freeze', '--yes')).rejects.toMatchObject({
      stdout: expect.not.stringMatching(/is frozen|froze/i),
      stderr: expect.stringMatching(/Could not freeze.*being terminated/),
    });
    await worker.heldBy('Draining');
    await pods.stop(await site.until('the pod is deleted', async () => (await pods.stopping())[0]));
    await namespaceGoes(site);
    expect(await site.counts()).toEqual(NOTHING);
    expect(await worker.node()).toBeUndefined();
    expect(site.controllers[0]!.output.join('\n')).not.toContain('cannot be evicted');
  });

  test('a freeze outlasts the deletion of its namespace', async ({ site }) => {
    const worker = await runningWorker(site);
    await command(site, 'freeze', '--yes');
    await site.api.ok('DELETE', namespaceOf(site));
    const lease = `/apis/coordination.k8s.io/v1/namespaces/${site.namespace}/leases/machineq-controls`;
    await site.until('the Lease is deleted', async () => (await site.find(lease)).metadata.deletionTimestamp);
    await worker.heldBy('Frozen');
    expect(await worker.server()).toMatchObject({ status: 'ACTIVE' });
    await command(site, 'unfreeze', '--yes');
    await namespaceGoes(site);
    expect(await site.counts()).toEqual(NOTHING);
  });

  test('deleting an owner takes its Machines and their servers away', async ({ site }) => {
    const { api, namespace } = site;
    await site.start({ flags: FLAGS });
    const sets = `/apis/machine.openshift.io/v1beta1/namespaces/${namespace}/machinesets`;
    const owner = { apiVersion: 'machine.openshift.io/v1beta1', kind: 'MachineSet' };
    const { metadata } = await api.ok('POST', sets, { ...owner, metadata: { name: 'workers' }, spec: { replicas: 2 } });
    const ownerReferences = [{ ...owner, name: 'workers', uid: metadata.uid, controller: true }];
    const machines = [site.machine('worker-1'), site.machine('worker-2')];
    for (const { name } of machines) {
      const machine: Json = sampleMachine(name, {}, namespace);
      await api.ok('POST', site.machinesPath, { ...machine, metadata: { ...machine.metadata, ownerReferences } });
    }
    await expectOneServerEach(site, machines);
    await api.ok('DELETE', `${sets}/workers`);
    for (const machine of machines) await machine.gone();
    expect(await site.counts()).toEqual(NOTHING);
  });

  test("a drain follows a budget, and leaves a ReplicaSet's new pods alone", async ({ site }) => {
    const worker = await runningWorker(site);
    const pods = await replicaSetOn(site, worker.name, 2);
    const originals = await pods.live();
    const budgets = `/apis/policy/v1/namespaces/${site.namespace}/poddisruptionbudgets`;
    const spec = { minAvailable: 1, selector: { matchLabels: { app: 'web' } } };
    await site.api.ok('POST', budgets, { metadata: { name: 'keep-web' }, spec });
    await site.until(
      'the budget has room',
      async () => (await site.find(`${budgets}/keep-web`)).status.disruptionsAllowed,
    );

    await worker.delete();
    expect((await worker.heldBy('DrainBlocked')).message).toContain('keep-web');
    expect(await pods.stopping()).toHaveLength(1);
    const successor = await site.until('a successor', async () =>
      (await pods.live()).find((name) => !originals.includes(name)),
    );
    await pods.start(successor);
    await site.until('the second is evicted', async () => (await pods.stopping()).length === 2);
    for (const name of originals) await pods.stop(name);
    await worker.gone();
    expect(await pods.stopping()).toEqual([]);
    expect(await pods.live()).toContain(successor);
  });
});
