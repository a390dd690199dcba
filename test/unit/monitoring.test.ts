import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { Metrics } from '../../shared/monitoring/metrics.ts';
import { serveMonitoring } from '../../shared/monitoring/server.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import type { Queues } from '../../shared/queue/queues.ts';

const MANUAL = readFileSync(new URL('../../docs/monitoring.md', import.meta.url), 'utf8');
const RULES = readFileSync(new URL('../../infra/prometheus-rules.yaml', import.meta.url), 'utf8');

async function monitored() {
  const world = { now: 1_000_000, queues: 'up' as 'up' | 'down' | 'hung', looks: 0 };
  const answer = async <T>(value: T) => {
    if (world.queues === 'down') throw new Error('down');
    return world.queues === 'hung' ? new Promise<T>(() => undefined) : value;
  };
  const sleep = () => new Promise<void>((resolve) => setImmediate(resolve));
  const metrics = new Metrics({ now: () => world.now, sleep });
  const bare = {
    send: () => answer(undefined),
    depth: () => (world.looks++, answer({ ready: 3, delayed: 2, inFlight: 1 })),
  };
  const queues = metrics.watch(bare as unknown as Queues, { depths: true });
  const server = await serveMonitoring(metrics, '127.0.0.1', 0);
  onTestFinished(() => server.close());
  const get = async (path: string, method = 'GET') => {
    const response = await fetch(server.url + path, { method });
    return { status: response.status, text: await response.text() };
  };
  const send = () => queues.send([{ queue: 'poll', body: 'a' }]);
  return { world, metrics, server, get, send };
}

async function fullScrape() {
  const { metrics, get } = await monitored();
  metrics.step('create', 'done', 250);
  metrics.cloudCall('Nova', 'GET', '503', 40);
  metrics.phaseReached('Provisioned', 12 * SECOND);
  metrics.phaseReached('Provisioning', -5);
  metrics.letterSent('failed', 'ServerError');
  metrics.letterSent('poison', 'UnreadableMessage');
  metrics.heartbeat();
  metrics.fleet({ phases: { Running: 3 }, problems: { ServerError: 1 } });
  metrics.cloudScanned('machines/secret/openstack', 0);
  metrics.deliveryFailed('poll');
  metrics.notificationFailed('webhook');
  return (await get('/metrics')).text;
}

test('measurements come out in seconds', async () => {
  expect((await fullScrape()).split('\n')).toEqual(
    expect.arrayContaining([
      'machineq_step_duration_seconds_sum{step="create",outcome="done"} 0.25',
      'machineq_cloud_call_duration_seconds_sum{service="Nova",method="GET",status="503"} 0.04',
      'machineq_time_to_phase_seconds_sum{phase="Provisioned"} 12',
      'machineq_time_to_phase_seconds_sum{phase="Provisioning"} 0',
      'machineq_letters_total{kind="failed",code="ServerError"} 1',
      'machineq_queue_messages{queue="poll",state="in_flight"} 1',
      'machineq_forwarder_heartbeat_timestamp_seconds 1000',
      'machineq_delivery_failures_total{queue="poll"} 1',
      'machineq_delivery_failures_total{queue="create"} 0',
      'machineq_notification_failures_total{receiver="webhook"} 1',
    ]),
  );
});

test('an outage fails readiness with its reason, and never liveness', async () => {
  const { world, metrics, get, send } = await monitored();
  const expectReadiness = async (status: number, words: string) => {
    expect(await get('/readyz')).toEqual({ status, text: expect.stringContaining(words) });
    expect((await get('/healthz')).status).toBe(200);
  };
  await expectReadiness(503, 'not been listed');
  metrics.heartbeat();
  await expectReadiness(200, 'ok');
  world.now += 3 * MINUTE;
  await expectReadiness(503, 'the cluster has not answered');
  metrics.heartbeat();
  world.queues = 'down';
  await expect(send()).rejects.toThrow('down');
  await expectReadiness(503, 'queues');
  world.queues = 'up';
  await send();
  await expectReadiness(200, 'ok');
  expect((await get('/metrics')).text).toContain('machineq_queue_send_failures_total 1');
});

test.each(['down', 'hung'] as const)('the depth of a queue that is %s is absent, not stale', async (state) => {
  const { world, get } = await monitored();
  await get('/metrics');
  expect((await get('/metrics')).text).toContain('machineq_queue_up{queue="poll"} 1');
  expect(world.looks).toBe(5);
  world.now += MINUTE;
  world.queues = state;
  const { text } = await get('/metrics');
  expect(text).toContain('machineq_queue_up{queue="poll"} 0');
  expect(text).not.toContain('machineq_queue_messages{');
});

test('a series goes with its problem, and counts that are not refreshed are absent', async () => {
  const { world, metrics, get } = await monitored();
  const counts = async () => (await get('/metrics')).text.match(/^machineq_(machines|open_problems).*/gm);
  expect(await counts()).toBeNull();
  metrics.fleet({ phases: { Failed: 5 }, problems: { LoginFailed: 1, ServerError: 2 } });
  expect(await counts()).toHaveLength(3);
  metrics.fleet({ phases: { Failed: 0 }, problems: { LoginFailed: 1 } });
  world.now += 2 * MINUTE;
  expect(await counts()).toEqual([
    'machineq_machines{phase="Failed"} 0',
    'machineq_open_problems{reason="LoginFailed"} 1',
  ]);
  world.now += MINUTE;
  expect(await counts()).toBeNull();
});

test('counts that stood in the queue do not replace newer ones', async () => {
  const { world, metrics, get } = await monitored();
  metrics.fleet({ phases: { Running: 9 }, problems: {}, at: world.now });
  metrics.fleet({ phases: { Running: 2 }, problems: {}, at: world.now - MINUTE });
  expect((await get('/metrics')).text).toContain('machineq_machines{phase="Running"} 9');
});

test('a freeze is counted while it holds, with its end if it has one', async () => {
  const { metrics, get } = await monitored();
  const shown = async (frozen?: { count: number; nextEnd?: number }) => {
    metrics.fleet({ phases: {}, problems: {}, frozen });
    return (await get('/metrics')).text.match(/^machineq_freeze.*/gm);
  };
  expect(await shown({ count: 2, nextEnd: MINUTE })).toEqual([
    'machineq_freezes 2',
    'machineq_freeze_end_timestamp_seconds 60',
  ]);
  expect(await shown({ count: 1 })).toEqual(['machineq_freezes 1']);
  expect(await shown()).toEqual(['machineq_freezes 0']);
});

test('the age of the last good scan grows, is the worst of all clouds, and names none', async () => {
  const { world, metrics, get } = await monitored();
  const ageAfter = async (ms: number) => {
    world.now += ms;
    return /^machineq_cloud_scan_age_seconds(.*)/m.exec((await get('/metrics')).text)?.[1];
  };
  expect(await ageAfter(0)).toBeUndefined();
  metrics.cloudScanned('machines/east/openstack', 0);
  expect(await ageAfter(20 * SECOND)).toBe(' 20');
  metrics.cloudScanned('machines/west/openstack', MINUTE);
  expect(await ageAfter(10 * MINUTE), 'through the longest pause').toBe(' 660');
  metrics.cloudScanned('machines/west/openstack', 0);
  expect(await ageAfter(SECOND), 'east is no longer scanned').toBe(' 1');
  expect(await ageAfter(5 * MINUTE)).toBeUndefined();
});

test('other requests, and a port that is taken, are refused', async () => {
  const { metrics, server, get } = await monitored();
  expect((await get('/')).status).toBe(404);
  expect((await get('/metrics', 'POST')).status).toBe(405);
  await expect(serveMonitoring(metrics, '127.0.0.1', Number(new URL(server.url).port))).rejects.toThrow(UserError);
});

test('the manual lists exactly the metrics that there are', async () => {
  const names = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, name]) => name).sort();
  expect(names(MANUAL, /^\| `(machineq_\w+)`/gm)).toEqual(names(await fullScrape(), /^# TYPE (machineq_\w+)/gm));
});

test('every selector and grouping in the alert rules finds a series', async () => {
  const series = [...(await fullScrape()).matchAll(/^(machineq_\w+)(?:\{(.*)\})? /gm)].map(([, name, labels = '']) => ({
    name,
    labels: new Map([...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, value]) => [key!, value!])),
  }));
  const rules: { alert: string; expr: string }[] = parse(RULES).groups[0].rules;
  expect(rules).not.toEqual([]);
  for (const { alert, expr } of rules) {
    const selectors = [...expr.matchAll(/(machineq_\w+)(?:\{(.*?)\})?/g)];
    expect(selectors, alert).not.toEqual([]);
    const grouped = [...expr.matchAll(/by \((.*?)\)/g)].flatMap(([, keys]) => keys!.split(/, */));
    for (const [selector, name, matchers = ''] of selectors) {
      const fits = ({ labels }: (typeof series)[number]) =>
        (expr.includes(`absent(${selector})`) || grouped.every((key) => labels.has(key))) &&
        [...matchers.matchAll(/(\w+)(=~|!=|=)"([^"]*)"/g)].every(
          ([, key, operator, value]) =>
            labels.has(key!) && new RegExp(`^(${value})$`).test(labels.get(key!)!) === (operator !== '!='),
        );
      expect(series.filter((each) => each.name === name).some(fits), `${alert}: ${selector}`).toBe(true);
    }
  }
});
