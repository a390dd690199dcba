import { expect, test } from 'vitest';
import { TransientError } from '../../shared/errors/errors.ts';
import { Breaker } from '../../shared/openstack/breaker.ts';
import { HOUR, SECOND } from '../../shared/platform/clock.ts';
import { VirtualClock } from '../support/virtual-clock.ts';

const DOWN = new TransientError('CloudUnavailable', 'Nova is down.', { mayTakeEffect: true });
const throttled = (retryAfterMs?: number) => new TransientError('CloudThrottled', 'Slow down.', { retryAfterMs });

function after(...reports: (TransientError | undefined)[]) {
  const clock = new VirtualClock();
  const breaker = new Breaker(clock);
  for (const trouble of reports) breaker.report(trouble);
  const ask = () =>
    breaker.admit().then(
      () => 'admitted',
      ({ code }: TransientError) => code,
    );
  return { clock, breaker, ask };
}

const failures = (count: number) => Array<TransientError>(count).fill(DOWN);

test('opens after five failures in a row, and not before', async () => {
  expect(await after(...failures(4), undefined, ...failures(4)).ask()).toBe('admitted');
  expect(await after(...failures(5)).ask()).toBe('CloudUnavailable');
});

test('a call that it turns away gets the last trouble, and is known to have had no effect', async () => {
  const error = await after(...failures(5))
    .breaker.admit()
    .catch((trouble) => trouble);
  expect(error.message).toBe('Nova is down.');
  expect(error.mayTakeEffect).toBeFalsy();
});

test.each([
  [undefined, 'admitted'],
  [DOWN, 'CloudUnavailable'],
])('after its pause one call tests the service, and the others share its fate (%s)', async (result, fate) => {
  const { clock, breaker, ask } = after(...failures(5));
  await clock.advance(5 * SECOND);
  expect(await ask()).toBe('admitted');
  const others = Promise.all([ask(), ask()]);
  breaker.report(result);
  expect(await others).toEqual([fate, fate]);
});

test('nobody waits long for a test call that hangs', async () => {
  const { clock, ask } = after(...failures(5));
  await clock.advance(5 * SECOND);
  await ask();
  const waiting = ask();
  await clock.advance(3 * SECOND);
  expect([await waiting, await ask()]).toEqual(['CloudUnavailable', 'CloudUnavailable']);
});

test('a test call that is not sent leaves its turn to one other', async () => {
  const { clock, breaker, ask } = after(...failures(5));
  await clock.advance(5 * SECOND);
  await ask();
  const others = Promise.all([ask(), ask()]);
  breaker.withdraw();
  await clock.advance(3 * SECOND);
  expect(await others).toEqual(['admitted', 'CloudUnavailable']);
});

test("one 429 pauses every call for its Retry-After, which an earlier call's answer does not take back", async () => {
  const { clock, breaker, ask } = after(throttled(20 * SECOND), undefined);
  await clock.advance(15 * SECOND);
  await expect(breaker.admit()).rejects.toMatchObject({ code: 'CloudThrottled', retryAfterMs: 5 * SECOND });
  await clock.advance(5 * SECOND);
  expect(await ask()).toBe('admitted');
});

test('a Retry-After of days pauses it for an hour', async () => {
  const { clock, ask } = after(throttled(72 * HOUR));
  await clock.advance(HOUR - 1);
  expect(await ask()).toBe('CloudThrottled');
  await clock.advance(1);
  expect(await ask()).toBe('admitted');
});

test("one that only follows another's call never becomes the test call", async () => {
  const { clock, breaker, ask } = after(...failures(5));
  await clock.advance(5 * SECOND);
  await breaker.admitFollower();
  expect(await ask()).toBe('admitted');
  const follower = breaker.admitFollower().catch(({ code }: TransientError) => code);
  await clock.advance(3 * SECOND);
  expect(await follower).toBe('CloudUnavailable');
});
