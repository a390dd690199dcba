import { expect, test } from 'vitest';
import { PAGER, withPager } from '../../support/pager.ts';
import type { World } from '../../support/world.ts';

const FIVE = ['a', 'b', 'c', 'd', 'e'];
const failAll = (world: World, flavor = 'no-such') => FIVE.forEach((name) => world.apply(name, { flavor }));

test('five Machines with one bad flavor are one message, whatever restarts and however many copies run', async () => {
  const { world, notices, told } = withPager();
  world.start();
  failAll(world);
  await world.runFor({ minutes: 3 });
  world.restart();
  world.start();
  await world.runFor({ minutes: 3 });
  expect(told()).toEqual(['open InvalidConfiguration']);
  const [{ text, id, machines, advice }] = notices;
  expect(machines).toEqual(FIVE);
  for (const part of ['no-such', 'a, b, c, d, e', advice, `machineq dlq show ${id}`]) expect(text).toContain(part);

  for (const name of FIVE) world.delete(name);
  await world.runFor({ seconds: 30 });
  world.restart();
  await world.runFor({ minutes: 3 });
  expect(told()).toEqual(['open InvalidConfiguration', 'resolved InvalidConfiguration']);
  expect(notices[1].text).toMatch(/^Resolved/);
});

test('a dead receiver holds nothing up, is told when it returns, and is never named in the log', async () => {
  const { world, told } = withPager();
  const revive = world.network.inject({ when: ({ url }) => url.startsWith(PAGER), fault: { kind: 'hang' } });
  failAll(world);
  await world.until('it was tried', () => world.logs.some(({ message }) => message.startsWith('Cannot notify')));
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned', 0.5);
  revive();
  await world.runFor({ minutes: 2 });
  expect(told()).toEqual(['open InvalidConfiguration']);
  expect(JSON.stringify([world.logs, world.cluster.list('leases')])).not.toMatch(/chat\.test|a-secret-path/);
});

test("someone else's text can neither mention a channel nor make a link", async () => {
  const { world, hears } = withPager();
  const flavor = '`<!channel> @here [see](https://example.com) www.example.com';
  world.apply('worker-1', { flavor });
  const { text, message } = await hears('open', 3);
  expect(message).toContain(flavor);
  expect(text).toContain('channel');
  expect(text).not.toMatch(/<|@here|https:\/\/|example\.com/);
  expect(text.split('\n')[1]).toMatch(/^`[^`]+`$/);
});
