import { openStackContract } from './openstack/contract.ts';
import { simulatedCloud } from './openstack/simulated.ts';

openStackContract(() => simulatedCloud().underTest);
