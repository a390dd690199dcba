import { SimulatedCloud } from '../../../shared/simulator/cloud/cloud.ts';
import { seededRandom } from '../../support/seeded-random.ts';
import { SimulatedNetwork } from '../../support/simulated-network.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';
import type { CloudUnderTest } from './tenant.ts';

export function simulatedCloud() {
  const clock = new VirtualClock();
  const cloud = new SimulatedCloud({ clock, random: seededRandom(1), origin: 'https://cloud.test' });
  cloud.setup.addProject('stranger');
  const transport = new SimulatedNetwork({ clock });
  transport.attach(cloud.origin, cloud);
  const underTest: CloudUnderTest = {
    transport,
    cloudsYaml: cloud.cloudsYaml(),
    strangersCloudsYaml: cloud.cloudsYaml('stranger'),
    pass: (ms) => clock.advance(ms),
    setQuotas: (quotas) => cloud.setup.setQuotas(quotas),
    putInError: (id) => cloud.admin.setServerStatus(id, 'ERROR'),
    lock: (id) => cloud.admin.lockServer(id),
    unlock: (id) => cloud.admin.unlockServer(id),
    cellDown: () => cloud.faults.cellDown(),
    cellUp: () => cloud.faults.cellUp(),
  };
  return { cloud, underTest };
}
