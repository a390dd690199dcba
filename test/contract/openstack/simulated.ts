import { SimulatedCloud } from '../../../shared/simulator/cloud/cloud.ts';
import { seededRandom } from '../../support/seeded-random.ts';
import { SimulatedNetwork } from '../../support/simulated-network.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';
import type { CloudUnderTest, Release } from './tenant.ts';

export function simulatedCloud(release: Release = 'zed') {
  const clock = new VirtualClock();
  const cloud = new SimulatedCloud({ clock, random: seededRandom(1), origin: 'https://cloud.test' });
  cloud.setup.addProject('stranger');
  if (release === '2025.1') {
    cloud.settings.microversions.max = 100;
    for (const alias of ['port-trusted-vif', 'port-hardware-offload-type', 'subnet-external-network'])
      cloud.setup.addExtension(alias);
  }
  const transport = new SimulatedNetwork({ clock });
  transport.attach(cloud.origin, cloud);
  const underTest: CloudUnderTest = {
    release,
    transport,
    cloudsYaml: cloud.cloudsYaml(),
    strangersCloudsYaml: cloud.cloudsYaml('stranger'),
    pass: (ms) => clock.advance(ms),
    setQuotas: (quotas) => cloud.setup.setQuotas(quotas),
    putInError: (id) => cloud.admin.setServerStatus(id, 'ERROR'),
    powerOffGuest: (id) => cloud.admin.stopServer(id, 'nova'),
    setConsoleLog: (id, text) => cloud.admin.setConsoleLog(id, text),
    lock: (id) => cloud.admin.lockServer(id),
    unlock: (id) => cloud.admin.unlockServer(id),
    cellDown: () => cloud.faults.cellDown(),
    cellUp: () => cloud.faults.cellUp(),
    placementDown: () => cloud.faults.serviceDown('placement'),
    placementUp: () => cloud.faults.serviceUp('placement'),
    setHosts(state) {
      cloud.setup.addZone('nova', { available: state !== 'disabled' });
      if (state !== 'dead') return cloud.faults.computeUp();
      cloud.faults.computeDown();
      return clock.advance(cloud.timings.hostTimeout);
    },
    async withFlavor(kind, use) {
      const id = cloud.setup.addFlavor(kind, kind === 'diskless' ? { disk: 0 } : {});
      if (kind === 'oversized') cloud.faults.limitRoom({ flavor: id });
      await use(id).finally(() => cloud.setup.removeFlavor(id));
    },
    addBalancer(name, { working, inError }) {
      const id = cloud.balancers.add(name, [...working, ...inError]);
      for (const port of inError) cloud.balancers.setPoolStatus(id, port, 'ERROR');
      return id;
    },
    removeBalancer: (id) => cloud.balancers.remove(id),
    withSlowBalancers: (use) => use(),
    withFailingMembers(id, part, use) {
      cloud.balancers.failMembers(id, part);
      return use().finally(() => cloud.balancers.failMembers(id));
    },
  };
  return { cloud, underTest };
}
