import { beforeAll, describe } from 'vitest';
import { balancerCases } from './balancers.ts';
import { bootCases } from './boot.ts';
import { discoveryCases } from './discovery.ts';
import { listCases } from './lists.ts';
import { networkCases } from './network.ts';
import { powerCases } from './power.ts';
import { schedulingCases } from './scheduling.ts';
import { serverLifeCases } from './server-life.ts';
import { type CloudUnderTest, type Tenant, tenantOf } from './tenant.ts';
import { volumeCases } from './volumes.ts';

/** What the controller relies on OpenStack to do. The simulator and the real services must both pass it. */
export function openStackContract(open: () => CloudUnderTest) {
  // The cases are declared before anyone can log in, so they get an object that is filled in later.
  const tenant = {} as Tenant;
  beforeAll(async () => {
    Object.assign(tenant, await tenantOf(open()));
  });

  describe('login and discovery', () => discoveryCases(tenant));
  describe('ports, trunks and floating IPs', () => networkCases(tenant));
  describe('load balancers', () => balancerCases(tenant));
  describe('asking for a server', () => bootCases(tenant));
  describe('finding a host', () => schedulingCases(tenant));
  describe('listing servers', () => listCases(tenant));
  describe('volumes', () => volumeCases(tenant));
  describe('the life of a server', () => serverLifeCases(tenant));
  describe('power and the console', () => powerCases(tenant));
}
