import { describe, expect, onTestFinished, test } from 'vitest';
import { HOUR } from '../../../shared/platform/clock.ts';
import { HttpTransport } from '../../../shared/platform/http-transport.ts';
import type { HttpRequest } from '../../../shared/platform/transport.ts';
import { LineChannel } from '../../../shared/simulator/line-channel.ts';
import { serveOnLoopback } from '../../../shared/simulator/loopback.ts';
import { type Fault, SimulatedNetwork } from '../../support/simulated-network.ts';
import { VirtualClock } from '../../support/virtual-clock.ts';

const ORIGIN = 'https://server.test';
const response = { status: 502, headers: {}, body: 'injected' };
const always = () => true;

function echoServer(clock: VirtualClock) {
  const effects: number[] = [];
  const channel = new LineChannel();
  const handle = ({ method, url, headers, body }: HttpRequest) => {
    effects.push(clock.now());
    return { status: 200, headers: { 'x-url': url }, body: `${method} ${headers['x-note']} ${body}` };
  };
  return { effects, channel, handle, watch: () => ({ status: 200, lines: channel }) };
}

function request(more: Partial<HttpRequest> = {}): HttpRequest {
  return { method: 'POST', url: `${ORIGIN}/a`, headers: {}, timeoutMs: 1000, ...more };
}

function outcomeOf(answer: Promise<{ status: number }>) {
  return answer.then(
    ({ status }) => status,
    ({ maybeSent }) => (maybeSent ? 'unknown' : 'unsent'),
  );
}

describe('the simulated network', () => {
  function setUp() {
    const clock = new VirtualClock(0);
    const network = new SimulatedNetwork({ clock });
    const server = echoServer(clock);
    network.attach(ORIGIN, server);
    return { clock, network, server };
  }

  test.each<[Fault, number | string, number, number[]]>([
    [{ kind: 'refuse' }, 'unsent', 10, []],
    [{ kind: 'hang' }, 'unknown', 1000, []],
    [{ kind: 'answer', response }, 502, 10, []],
    [{ kind: 'lose-answer' }, 'unknown', 10, [10]],
    [{ kind: 'replace-answer', response }, 502, 10, [10]],
    [{ kind: 'late-effect', afterMs: 5000 }, 'unknown', 1000, [5010]],
    [{ kind: 'delay', ms: 500 }, 200, 510, [510]],
    [{ kind: 'delay', ms: 2000 }, 'unknown', 1000, [2010]],
  ])('%j ends as %s at %i ms, with effects at %j', async (fault, outcome, at, effects) => {
    const { clock, network, server } = setUp();
    network.latencyMs = 10;
    network.inject({ when: always, fault });
    const ended = outcomeOf(network.send(request())).then((result) => [result, clock.now()]);
    await clock.advance(10_000);
    expect(await ended).toEqual([outcome, at]);
    expect(server.effects).toEqual(effects);
  });

  test('a rule strikes what it matches, until it is spent or removed', async () => {
    const { network } = setUp();
    network.inject({ when: ({ method }) => method === 'PUT', times: 1, fault: { kind: 'answer', response } });
    for (const method of ['GET', 'PUT', 'PUT'] as const) await network.send(request({ method }));
    network.inject({ when: always, fault: { kind: 'refuse' } })();
    await network.send(request());
    network.logging = false;
    expect(await outcomeOf(network.send(request({ url: 'https://nobody.test/' })))).toBe('unsent');
    expect(network.calls.map(({ status, fault }) => fault ?? status)).toEqual([200, 'answer', 200, 200]);
  });

  test('an abort ends the wait, but not a request already on its way', async () => {
    const { clock, network, server } = setUp();
    network.latencyMs = 100;
    const abort = new AbortController();
    const outcome = outcomeOf(network.send(request({ signal: abort.signal })));
    abort.abort();
    expect(await outcome).toBe('unknown');
    await outcomeOf(network.send(request({ signal: abort.signal })));
    await clock.advance(1000);
    expect(server.effects).toEqual([100]);
  });

  test.each(['timeout', 'abort', 'return'])("a stream's %s closes it at the server too", async (ending) => {
    const { clock, network, server } = setUp();
    const abort = new AbortController();
    const lines = (await network.stream(request({ signal: abort.signal }))).lines[Symbol.asyncIterator]();
    server.channel.write('one');
    expect((await lines.next()).value).toBe('one');
    const next = lines.next().then(
      () => 'ended',
      () => 'broke',
    );
    if (ending === 'abort') abort.abort();
    if (ending === 'return') await lines.return!();
    await clock.advance(ending === 'timeout' ? 1000 : 0);
    expect(await next).toBe(ending === 'return' ? 'ended' : 'broke');
    expect(server.channel.closed.aborted).toBe(true);
  });
});

describe('a server on loopback', () => {
  async function setUp() {
    const clock = new VirtualClock(0);
    const server = echoServer(clock);
    const loopback = await serveOnLoopback(server, { clock });
    const transport = new HttpTransport();
    onTestFinished(async () => void (await Promise.all([loopback.close(), transport.close()])));
    return { clock, server, loopback, transport, url: `${loopback.origin}/a?b=c` };
  }

  test('gets the whole request, and sends the whole answer', async () => {
    const { transport, url } = await setUp();
    const answer = await transport.send(request({ url, headers: { 'x-note': 'hi' }, body: 'é', timeoutMs: HOUR }));
    expect(answer).toMatchObject({ status: 200, headers: { 'x-url': url }, body: 'POST hi é' });
  });

  test.each<[Fault, number | string, number]>([
    [{ kind: 'refuse' }, 'unknown', 0],
    [{ kind: 'answer', response }, 502, 0],
    [{ kind: 'lose-answer' }, 'unknown', 1],
    [{ kind: 'replace-answer', response }, 502, 1],
  ])('%j ends as %s, with %i effects', async (fault, outcome, effects) => {
    const { server, loopback, transport, url } = await setUp();
    loopback.inject({ when: always, fault });
    expect(await outcomeOf(transport.send(request({ url, timeoutMs: HOUR })))).toBe(outcome);
    expect(server.effects).toHaveLength(effects);
  });

  test('a late effect lands after the client has left', async () => {
    const { clock, server, loopback, transport, url } = await setUp();
    const abort = new AbortController();
    loopback.inject({ when: () => (abort.abort(), true), fault: { kind: 'late-effect', afterMs: 5000 } });
    expect(await outcomeOf(transport.send(request({ url, signal: abort.signal, timeoutMs: HOUR })))).toBe('unknown');
    await clock.advance(10_000);
    expect(server.effects).toEqual([5000]);
  });

  test('a watch is streamed, and closed when the client leaves', async () => {
    const { server, transport, url } = await setUp();
    const { lines } = await transport.stream(request({ method: 'GET', url: `${url}&watch=true`, timeoutMs: HOUR }));
    server.channel.write('one');
    for await (const line of lines) {
      expect(line).toBe('one');
      break;
    }
    await expect.poll(() => server.channel.closed.aborted).toBe(true);
  });
});
