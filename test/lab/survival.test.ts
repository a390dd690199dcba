import { describe, expect } from 'vitest';
import { boots, calls, type ProxiedCall, watches } from './support/fault-proxy.ts';
import { expectOneServerEach, FLAGS, siteTest, useProject } from './support/site-test.ts';

const test = siteTest(useProject('lifecycle'));

const GATEWAY_TIMEOUT = { kind: 'answer', response: { status: 504, headers: {}, body: 'Gateway Time-out' } } as const;
const portOf = ({ request }: ProxiedCall) => JSON.parse(request.body!).server.networks[0].port;
const workers = (count: number) => Array.from({ length: count }, (_, index) => `worker-${index}`);

describe.concurrent('bad luck', () => {
  test('a boot that never arrives is fenced, and the next uses a new port', async ({ site }) => {
    site.proxy.inject({ when: boots, times: 1, fault: { kind: 'hang' } });
    await site.start({ flags: FLAGS });
    await expectOneServerEach(site, [await site.apply()]);

    const sent = site.proxy.seen(boots);
    expect(sent.map(({ status }) => status)).toEqual([undefined, 202]);
    expect(portOf(sent[1]!)).not.toBe(portOf(sent[0]!));
  });

  test('a boot whose answer is lost is adopted', async ({ site }) => {
    site.proxy.inject({ when: boots, fault: { kind: 'lose-answer' } });
    await site.start({ flags: FLAGS });
    await expectOneServerEach(site, [await site.apply()]);
    expect(site.proxy.seen(boots)).toMatchObject([{ fault: 'lose-answer', status: 202 }]);
  });

  test('a boot that arrives late, while it is still awaited, is adopted', async ({ site }) => {
    site.proxy.inject({ when: boots, times: 1, fault: GATEWAY_TIMEOUT });
    await site.start({ flags: [...FLAGS, '--boot-grace', '1m'] });
    const worker = await site.apply();
    await worker.heldBy('BootUnconfirmed');

    await site.proxy.deliver(site.proxy.seen(boots)[0]!);
    await expectOneServerEach(site, [worker]);
    expect(site.proxy.seen(boots)).toMatchObject([{ status: 202 }]);
  });

  test('a boot that arrives after its fence is refused by Nova', async ({ site }) => {
    site.proxy.inject({ when: boots, times: 1, fault: GATEWAY_TIMEOUT });
    await site.start({ flags: FLAGS });
    const worker = await site.apply();
    const [late] = await site.until(
      'the second boot',
      () => site.proxy.seen(boots).length > 1 && site.proxy.seen(boots),
    );

    expect(await site.proxy.deliver(late!)).toMatchObject({
      status: 400,
      body: expect.stringContaining(portOf(late!)),
    });
    await expectOneServerEach(site, [worker]);
  });

  test('a boot that slips in just ahead of its fence still ends in one server', async ({ site }) => {
    const fences = calls('DELETE', /\/ports\//);
    site.proxy.inject({ when: boots, times: 1, fault: GATEWAY_TIMEOUT });
    site.proxy.inject({ when: fences, times: 1, fault: { kind: 'delay', ms: 10_000 } });
    await site.start({ flags: FLAGS });
    const worker = await site.apply();
    const fence = await site.until('the fence is on its way', () => site.proxy.seen(fences)[0]);

    await site.proxy.deliver(site.proxy.seen(boots)[0]!);
    await site.until('the fence arrives', () => fence.status);
    await worker.reach('Provisioned');
    await site.until('one server is left', async () => (await site.servers()).length === 1, { everyMs: 1000 });
    await expectOneServerEach(site, [worker]);
    expect(await site.letters()).toEqual([]);
  });

  test('kill -9 just after Nova accepts three boots, and the state folder is lost too', async ({ site }) => {
    const mend = site.proxy.inject({ when: boots, fault: { kind: 'late-effect', afterMs: 0 } });
    const machines = await site.applyAll(workers(3));
    const controller = await site.start({ flags: FLAGS });
    await site.until('Nova accepts', () => site.proxy.seen(boots).filter(({ status }) => status === 202).length === 3);

    expect(await controller.kill()).toMatchObject({ signal: 'SIGKILL' });
    controller.loseState();
    mend();
    await controller.start();

    await expectOneServerEach(site, machines);
    expect(site.proxy.seen(boots)).toHaveLength(3);
  });

  test('what happens while the watch is broken is caught up with', async ({ site }) => {
    const controller = await site.start({ flags: FLAGS });
    const old = await site.apply('old');
    await old.reach('Provisioned');

    const mend = site.proxy.inject({ when: site.proxy.to('kubernetes'), fault: { kind: 'refuse' } });
    await site.until('a watch is cut', () => site.proxy.cutWatches());
    await old.delete();
    const young = await site.apply('young');
    await site.until('it says so', () =>
      controller.logs.some(({ level, msg }) => level === 'warn' && /^Watching/.test(msg)),
    );
    expect(await young.phase()).toBeUndefined();

    const body = JSON.stringify({ kind: 'Status', code: 410, reason: 'Expired', message: 'too old resource version' });
    site.proxy.inject({
      when: watches,
      times: 1,
      fault: { kind: 'answer', response: { status: 410, headers: {}, body } },
    });
    mend();
    await old.gone();
    await expectOneServerEach(site, [young]);
    expect(site.proxy.seen(watches).filter(({ fault }) => fault === 'answer')).toHaveLength(1);
    expect(await site.letters()).toEqual([]);
  });

  for (const sharing of [false, true]) {
    test(`two copies ${sharing ? 'on one state folder' : 'side by side'} boot each Machine once`, async ({ site }) => {
      const { options } = await site.start({ flags: FLAGS });
      await site.start(sharing ? options : { flags: FLAGS });
      await expectOneServerEach(site, await site.applyAll(workers(4)));
      expect(site.proxy.seen(boots)).toHaveLength(4);

      await site.deleteAll();
      expect(await site.letters()).toEqual([]);
      // Each copy has its own token, so both took part.
      expect(site.proxy.tokens.size).toBe(2);
    });
  }
});
