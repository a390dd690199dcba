import { expect, test } from 'vitest';
import { Sessions } from '../../shared/openstack/cloud.ts';
import type { Turns } from '../../shared/openstack/silence.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import { named } from '../support/named.ts';
import { CLOUD, World } from '../support/world.ts';

/** `ask` calls Nova for a tenant, and tells how that ended and after how many seconds. */
function site(turns?: Turns) {
  const { clock, cloud, network } = new World({ start: false });
  const sessions = new Sessions({ transport: network, clock, meter: noMeter });
  sessions.platform.sites.turns = turns;
  const ask = async (tenants: string[], method: HttpRequest['method'] = 'GET') => {
    const began = clock.now();
    const ends: string[] = [];
    for (const tenant of tenants) {
      const { wire } = sessions.for({ cloudsYaml: cloud.cloudsYaml(), cloudName: 'openstack', trust: { ca: tenant } });
      void wire
        .exchange({ service: 'Nova', doing: 'answer', method, url: `${CLOUD}/compute/v2.1/servers` })
        .then(
          () => 'answered',
          () => 'failed',
        )
        .then((end) => ends.push(`${end} ${Math.round((clock.now() - began) / SECOND)}`));
    }
    await clock.runUntil(() => ends.length === tenants.length, 100 * SECOND);
    return [...new Set(ends)];
  };
  return { clock, network, ask };
}

const turn = (granted: boolean): Turns => ({ take: async () => granted, giveBack: async () => undefined });

test('once five tenants have timed out, the next fails at once, until the service is back', async () => {
  const { clock, network, ask } = site();
  const end = network.inject({ when: () => true, fault: { kind: 'hang' } });
  expect(await ask(named('tenant', 5))).toEqual(['failed 30']);
  expect(await ask(['next'])).toEqual(['failed 0']);
  end();
  await clock.advance(5 * SECOND);
  expect(await ask(['next'])).toEqual(['answered 0']);
});

test.each([
  ['timeouts of one tenant', { kind: 'hang' }, Array<string>(8).fill('bad')],
  ['connections that fail at once', { kind: 'refuse' }, named('bad', 8)],
  ['429s', { kind: 'answer', response: { status: 429, headers: {}, body: '' } }, named('bad', 8)],
] as const)('%s stop no other tenant', async (_what, fault, tenants) => {
  const { network, ask } = site();
  network.inject({ when: ({ tls }) => tls?.ca !== 'good', fault });
  await ask(tenants);
  expect(await ask(['good'])).toEqual(['answered 0']);
});

test.each([
  ['read', 'with', 'answered 20'],
  ['read', 'without', 'failed 2'],
  ['write', 'without', 'answered 20'],
])('a slow %s in an invocation %s the turn: %s', async (kind, has, end) => {
  const { network, ask } = site(turn(has === 'with'));
  network.inject({ when: ({ url }) => url.endsWith('/servers'), fault: { kind: 'delay', ms: 20 * SECOND } });
  expect(await ask(['tenant'], kind === 'read' ? 'GET' : 'POST')).toEqual([end]);
});

test('an invocation without the turn sends no write to a service that hangs', async () => {
  const { network, ask } = site(turn(false));
  network.inject({ when: () => true, fault: { kind: 'hang' } });
  expect(await ask(['tenant'], 'POST')).toEqual(['failed 2']);
  expect(network.calls.map(({ request }) => `${request.method} ${request.url}`)).toEqual([`GET ${CLOUD}/compute/`]);
});
