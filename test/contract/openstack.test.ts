import { describe } from 'vitest';
import { openStackContract } from './openstack/contract.ts';
import { simulatedCloud } from './openstack/simulated.ts';

describe.each(['zed', '2025.1'] as const)('as %s', (release) =>
  openStackContract(() => simulatedCloud(release).underTest),
);
