import { expect, onTestFinished, test } from 'vitest';
import { NoAnswer } from '../../../shared/platform/transport.ts';
import { endpoint } from './session.ts';
import { expectFault, NO_HOST_LEFT, NO_HOST_OFFERED, type Tenant } from './tenant.ts';

export function schedulingCases(t: Tenant) {
  const knock = () => endpoint(t.cloud.transport, t.placement.url).get('/');
  const mendHosts = async () => void (await t.cloud.setHosts('well'));

  test("Placement's root needs no token, and the rest is closed to a member", async () => {
    expect(await knock()).toMatchObject({ status: 200, body: { versions: [{ id: 'v1.0' }] } });
    expect((await t.placement.get('/resource_providers')).status).toBe(403);
  });

  test('a flavor that no host fits is accepted, and ends in ERROR', () =>
    t.cloud.withFlavor('oversized', async (flavorRef) => {
      expect(await t.unscheduled({ flavorRef })).toBe(NO_HOST_OFFERED);
    }));

  test('with Placement down, Nova says the very same, and only Placement tells', async () => {
    onTestFinished(async () => void (await t.cloud.placementUp()));
    // Nova's API must have reached Placement once, or it cannot delete the failed server.
    await t.cloud.withFlavor('oversized', async (flavorRef) => void (await t.unscheduled({ flavorRef })));
    await t.cloud.placementDown();
    expect(await t.unscheduled()).toBe(NO_HOST_OFFERED);
    expect(await t.zones()).toEqual({ nova: true });
    // Which of the two depends on whether a load balancer stands in front.
    const seen = await knock().catch((error: unknown) => error);
    expect(seen).toMatchObject(seen instanceof NoAnswer ? { maybeSent: false } : { status: 503 });
  });

  test('a zone whose hosts are dead still counts as available', async () => {
    onTestFinished(mendHosts);
    await t.cloud.setHosts('dead');
    expect(await t.zones()).toEqual({ nova: true });
    expect(await t.unscheduled({ availability_zone: 'nova' })).toBe(NO_HOST_LEFT);
  });

  test('a zone whose hosts are disabled is listed as unavailable', async () => {
    onTestFinished(mendHosts);
    await t.cloud.setHosts('disabled');
    expect(await t.zones()).toEqual({ nova: false });
    expectFault(await t.askForServer({ availability_zone: 'nova' }), 400, 'availability zone is not available');
    expect(await t.unscheduled()).toContain(NO_HOST_OFFERED);
  });
}
