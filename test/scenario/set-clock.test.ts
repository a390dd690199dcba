import { expect, test } from 'vitest';
import { TransientError } from '../../shared/errors/errors.ts';
import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { Breaker } from '../../shared/openstack/breaker.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { SharedLookups } from '../../shared/platform/shared-lookups.ts';
import { hostClock, VirtualClock } from '../support/virtual-clock.ts';
import { boots, calls, World } from '../support/world.ts';

const NAME = 'worker-1';

/** Only the controller's host has the wrong time. */
function open() {
  const world = new World({ start: false });
  const host = hostClock(world.clock);
  world.start({ clock: host });
  world.apply(NAME);
  return { world, host };
}

test.each([-15, 15])('scans go on, and miss nothing, when the clock jumps by %d minutes', async (minutes) => {
  const { world, host } = open();
  await world.reach(NAME, 'Provisioned');
  await world.runFor({ minutes: 1 });
  host.jump(minutes * MINUTE);
  for (const status of ['SHUTOFF', 'ACTIVE', 'SHUTOFF'] as const) {
    world.cloud.admin.setServerStatus(world.server(NAME).id, status);
    await world.until(`${status} is seen`, () => world.record(NAME).server.status === status, 1.1);
  }
});

test('a retry comes on time when the clock is set back', async () => {
  const { world, host } = open();
  const mend = world.network.inject({ when: boots, fault: { kind: 'refuse' } });
  await world.heldBy(NAME, 'CloudUnavailable');
  host.jump(-15 * MINUTE);
  mend();
  await world.reach(NAME, 'Provisioned', 1);
});

test('a step that is further off than any wait is taken now', async () => {
  const world = await World.running();
  const record = { ...world.record(NAME), notBefore: world.clock.now() + 24 * HOUR };
  world.patch(NAME, { metadata: { annotations: { [RECORD_ANNOTATION]: JSON.stringify(record) } } });
  await world.until('it is at rest again', () => world.record(NAME).notBefore === undefined, 1);
});

test.each([-3, 15])("a jump of %d minutes does not cut a boot's grace short", async (minutes) => {
  const { world, host } = open();
  world.network.inject({ when: boots, times: 1, fault: { kind: 'hang' } });
  const first = (matches: typeof boots) => world.network.calls.find(({ request }) => matches(request));
  await world.until('the boot is sent', () => first(boots));
  host.jump(minutes * MINUTE);
  await world.reach(NAME, 'Provisioned');
  const graceMs = first(calls('DELETE', /\/ports\//))!.sentAt - first(boots)!.sentAt;
  expect(graceMs).toBeGreaterThan(2 * MINUTE - SECOND);
});

test('a look-up and a pause last no longer for a clock that is set back', async () => {
  const time = new VirtualClock();
  const host = hostClock(time);
  const [lookups, breaker] = [new SharedLookups(host), new Breaker(host)];
  await lookups.share('key', async () => 'old');
  breaker.report(new TransientError('CloudThrottled', 'Slow down.', { retryAfterMs: MINUTE }));
  host.jump(-15 * MINUTE);
  await expect(breaker.admit()).rejects.toThrow('Slow down.');
  await time.advance(MINUTE);
  await breaker.admit();
  expect(await lookups.share('key', async () => 'new')).toBe('new');
});
