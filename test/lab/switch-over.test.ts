import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect } from 'vitest';
import { Sessions } from '../../shared/openstack/cloud.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { ACT_AFTER_ANNOTATION } from '../../shared/reconcile/safety/take-over.ts';
import { sampleMachine, sampleNode } from '../../shared/simulator/samples.ts';
import type { Json } from '../contract/kubernetes-api.ts';
import {
  STOCK_LEASE,
  StockController,
  stockLease,
  stockMachine,
  type StockStage,
} from '../support/stock-controller.ts';
import { writeControllerKubeconfig } from './support/controller-kubeconfig.ts';
import { kubectl } from './support/kubectl.ts';
import { cloudsYaml } from './support/lab.ts';
import { FLAGS, siteTest, useProject } from './support/site-test.ts';
import type { Site } from './support/site.ts';

const test = siteTest(useProject('switch-over'), { direct: true });

const accounts: (() => Promise<void>)[] = [];
afterAll(async () => {
  for (const uninstall of accounts) await uninstall();
});

/** Starts a controller with the rights that `machineq manifests` prints for this flag. */
async function startWith(site: Site, flag: string) {
  const dir = join(site.dir, 'wider');
  mkdirSync(dir);
  const account = await writeControllerKubeconfig(dir, site.apiServer, site.namespace, undefined, [
    flag,
    '--name=wider',
  ]);
  accounts.push(() => account.uninstall().finally(() => site.apiServer.transport.close()));
  site.credentials.add(account.token);
  return site.start({ kubeconfig: account.path, flags: [...FLAGS, flag] });
}

/** Makes a Machine with a trunk and two volumes as the stock controller would, as far as `stage`. */
async function stockMakes(site: Site, shortName: string, stage: StockStage) {
  const { transport, project } = site.cloud;
  const sessions = new Sessions({ transport, clock: systemClock, meter: noMeter });
  const session = sessions.for({ cloudsYaml: cloudsYaml(project), cloudName: 'openstack' });
  const machine = site.machine(shortName);
  const order = { name: machine.name, trunk: true, volumes: true };
  const id = await new StockController(session, systemClock, site.namespace).build(order, stage);
  const object = stockMachine(order, systemClock.now(), stage === 'active' ? id : undefined, site.namespace);
  await site.api.ok('POST', site.machinesPath, object);
  await site.api.ok('PATCH', `${site.machinesPath}/${machine.name}/status`, { status: object.status });
  return { machine, id };
}

describe.concurrent('in place of the stock controller', () => {
  test(
    '--take-over waits out the displaced leader, then adopts what it made',
    { timeout: 480_000 },
    async ({ site }) => {
      const leases = `/apis/coordination.k8s.io/v1/namespaces/${site.namespace}/leases`;
      await site.api.ok('POST', leases, stockLease(systemClock.now(), site.namespace));
      await startWith(site, '--take-over');
      const lease = await site.until('the Lease is taken', async () => {
        const latest = await site.find(`${leases}/${STOCK_LEASE}`);
        return latest.spec.holderIdentity === 'machineq' && latest;
      });

      const finished = await stockMakes(site, 'finished', 'active');
      const booted = await stockMakes(site, 'booted', 'boot');
      const unbooted = await stockMakes(site, 'unbooted', 'volumes');
      const { spec } = await finished.machine.read();
      const server = await finished.machine.server();

      const isAdopted = async () => (await finished.machine.events()).find(({ reason }) => reason === 'Adopted');
      const event = await site.until('the first is adopted', isAdopted, { seconds: 240, everyMs: 1000 });
      expect(Date.parse(event.firstTimestamp)).toBeGreaterThanOrEqual(
        Date.parse(lease.metadata.annotations[ACT_AFTER_ANNOTATION]),
      );
      expect((await booted.machine.reach('Provisioned')).spec.providerID).toBe(`openstack:///${booted.id}`);
      await unbooted.machine.reach('Provisioned');

      expect((await finished.machine.read()).spec).toEqual(spec);
      expect(await finished.machine.server()).toEqual(server);
      expect(await site.counts()).toMatchObject({ servers: 3, ports: 3, trunks: 3, volumes: 6 });
      expect((await site.find(`${leases}/${STOCK_LEASE}`)).spec.renewTime > lease.spec.renewTime).toBe(true);
      expect(await site.letters()).toEqual([]);
    },
  );

  test('--link-nodes links a Node, and a disruption budget holds up its drain', async ({ site }) => {
    const { api, namespace } = site;
    await startWith(site, '--link-nodes');
    const worker = await site.apply();
    await worker.patch({ spec: { metadata: { labels: { pool: 'db' } } } });
    await api.ok('POST', '/api/v1/nodes', sampleNode(worker.name, (await worker.reach('Provisioned')).spec.providerID));
    expect((await worker.reach('Running')).status.nodeRef.name).toBe(worker.name);
    expect((await worker.node()).metadata).toMatchObject({
      labels: { pool: 'db' },
      annotations: { 'machine.openshift.io/machine': `${namespace}/${worker.name}` },
    });

    // The lab has no kubelet, so the test writes what it would.
    const pod = `/api/v1/namespaces/${namespace}/pods`;
    const budget = `/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`;
    await api.ok('POST', pod, {
      metadata: { name: 'db-0', labels: { app: 'db' } },
      spec: { nodeName: worker.name, serviceAccountName: 'machineq', containers: [{ name: 'db', image: 'db' }] },
    });
    await api.ok('PATCH', `${pod}/db-0/status`, {
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    });
    await api.ok('POST', budget, {
      metadata: { name: 'keep-db' },
      spec: { minAvailable: 1, selector: { matchLabels: { app: 'db' } } },
    });
    await site.until('the budget is counted', async () => (await site.find(`${budget}/keep-db`)).status.currentHealthy);

    await worker.delete();
    expect((await worker.heldBy('DrainBlocked')).message).toMatch(/db-0.*keep-db/);
    expect((await worker.node()).spec.unschedulable).toBe(true);

    await api.ok('PATCH', `${budget}/keep-db`, { spec: { minAvailable: 0 } });
    await site.until('the pod is evicted', async () => (await site.find(`${pod}/db-0`)).metadata.deletionTimestamp);
    expect(await worker.server()).toMatchObject({ status: 'ACTIVE', 'OS-EXT-STS:task_state': null });
    await api.ok('DELETE', `${pod}/db-0?gracePeriodSeconds=0`);
    await worker.gone();
    expect(await worker.node()).toBeUndefined();
    await api.ok('DELETE', budget);
  });

  test('a MachineSet of no replicas gets the size of its flavor', async ({ site }) => {
    await site.start({ flags: FLAGS });
    const path = `/apis/machine.openshift.io/v1beta1/namespaces/${site.namespace}/machinesets/workers`;
    const template = { spec: sampleMachine('any', { flavor: 'm1.large' }).spec };
    const metadata = { name: 'workers', namespace: site.namespace };
    const set = {
      apiVersion: 'machine.openshift.io/v1beta1',
      kind: 'MachineSet',
      metadata,
      spec: { replicas: 0, template },
    };
    await kubectl(['create', '-f', '-'], [set]);

    const annotated: Json = await site.until('it is annotated', async () => {
      const latest = await site.find(path);
      return latest.metadata.annotations && latest;
    });
    expect(annotated.metadata).toMatchObject({
      generation: 1,
      annotations: {
        'machine.openshift.io/vCPU': '4',
        'machine.openshift.io/memoryMb': '8192',
        'capacity.cluster-autoscaler.kubernetes.io/cpu': '4',
        'capacity.cluster-autoscaler.kubernetes.io/memory': '8192Mi',
      },
    });
    await site.api.ok('DELETE', path);
  });
});
