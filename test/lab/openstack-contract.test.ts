import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect } from 'vitest';
import { systemClock } from '../../shared/platform/clock.ts';
import { openStackContract } from '../contract/openstack/contract.ts';
import { addBalancer, removeBalancer, whileFailing, whileHeld } from './support/balancers.ts';
import { LabCloud, NOTHING } from './support/lab-cloud.ts';
import { cloudsYaml, guestFile, lab, release } from './support/lab.ts';

let cloud: LabCloud;

beforeAll(async () => {
  cloud = await LabCloud.open('contract');
  await cloud.reset();
});

afterAll(async () => {
  await cloud.reset();
  expect(await cloud.counts()).toEqual(NOTHING);
  await cloud.close();
});

openStackContract(() => ({
  release,
  transport: cloud.transport,
  cloudsYaml: cloudsYaml(cloud.project),
  strangersCloudsYaml: cloudsYaml('demo'),
  pass: (ms) => systemClock.sleep(ms),
  setQuotas: (quotas) => cloud.setQuotas(quotas),
  putInError: (id) => cloud.resetState(id, 'error'),
  powerOffGuest: (id) => writeFileSync(guestFile(id, 'off'), ''),
  setConsoleLog: (id, text) => writeFileSync(guestFile(id, 'console'), text),
  lock: (id) => cloud.lock(id),
  unlock: (id) => cloud.unlock(id),
  cellDown: () => lab('openstack', 'cell-down'),
  cellUp: () => lab('openstack', 'cell-up'),
  placementDown: () => lab('openstack', 'stop', 'placement'),
  placementUp: () => lab('openstack', 'start', 'placement'),
  setHosts: (state) => cloud.setHosts(state),
  async withFlavor(kind, use) {
    await cloud.addFlavor(kind);
    await use(kind).finally(() => cloud.removeFlavor(kind));
  },
  addBalancer: (name, ports) => addBalancer(cloud.member, name, ports),
  removeBalancer: (id) => removeBalancer(cloud.member, id),
  withSlowBalancers: whileHeld,
  withFailingMembers: (_, part, use) => whileFailing(part, use),
}));
