import { SimulatedCluster } from '../../shared/simulator/cluster/cluster.ts';
import { seededRandom } from '../support/seeded-random.ts';
import { SimulatedNetwork } from '../support/simulated-network.ts';
import { VirtualClock } from '../support/virtual-clock.ts';
import { kubernetesContract } from './kubernetes.ts';

const [origin, token] = ['https://cluster.test', 'secret'];
const clock = new VirtualClock();
const transport = new SimulatedNetwork({ clock });
transport.attach(origin, new SimulatedCluster({ clock, random: seededRandom(1), token }));

kubernetesContract({ transport, origin, token, pass: (ms) => clock.advance(ms) });
