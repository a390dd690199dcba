import { describe, expect, test } from 'vitest';
import { ADAPTERS } from '../support/adapters.ts';
import { withPager } from '../support/pager.ts';
import { type Loose, NS, World } from '../support/world.ts';
import { openConsole } from './support.ts';

describe.each([ADAPTERS[0]!, ADAPTERS.at(-1)!])('under $name', ({ open }) => {
  test('a Failed Machine shows in every view, and is redriven after a preview', async () => {
    const world = open({ policy: { buildDeadlineMs: 0 } });
    const ui = openConsole(world, { namespace: NS });
    world.apply('worker-1');
    await world.reach('worker-1', 'Provisioned');
    world.cloud.faults.failNextBuilds('Image is <b>corrupt</b>', { count: Infinity });
    world.apply('worker-2');
    await world.until('it has a letter', () => world.letters().length);

    expect(await ui.get('overview')).toMatchObject({
      needsAttention: true,
      status: { machines: 2, phases: { Failed: 1 }, queues: { 'dead-letter': { ready: 1 } } },
      clouds: [{ namespace: NS, machines: 2, state: 'well' }],
    });
    expect((await ui.get('machines')).rows).toMatchObject([
      { name: 'worker-2', phase: 'Failed', waiting: { code: 'ServerError', worrying: true } },
      { name: 'worker-1', serverId: world.server('worker-1').id },
    ]);
    expect((await ui.get(`machines/${NS}/worker-2`)).explanation.redrive).toEqual({ possible: true });
    const [problem] = (await ui.get('letters')).problems;
    expect(problem).toMatchObject({ code: 'ServerError', shown: [{ machine: `${NS}/worker-2`, applies: 'yes' }] });
    expect(problem.message).toContain('<b>corrupt</b>');
    expect((await ui.get('runbook/ServerError')).text).toContain('redrive');

    world.cloud.faults.clear();
    const preview = await ui.post('redrive', { targets: [problem.id] });
    expect(preview.body).toMatchObject({ done: false, report: { results: [{ outcome: 'reopened' }] } });
    expect(world.record('worker-2').failure).toBeDefined();
    await ui.act('redrive', { targets: [problem.id], reason: ' new image ' });
    await world.reach('worker-2', 'Provisioned');
    expect(world.letters()).toEqual([]);
    expect((await ui.get('machines?phase=Failed')).total).toBe(0);
    expect((await ui.get('actions')).entries).toMatchObject([
      { code: 'redrive', machine: { name: 'worker-2' }, user: 'machineq', reason: 'new image', via: 'console' },
    ]);
  });
});

test("a notice links to its problem's letters, which can be discarded only as they were previewed", async () => {
  const { world, hears } = withPager(undefined, { uiUrl: 'https://console.test/' });
  const ui = openConsole(world);
  world.apply('worker-1', { flavor: 'typo' });
  const { id, url, text } = await hears('open', 5);
  expect(url).toBe(`https://console.test/letters?namespace=${NS}&problem=${id}`);
  expect(text.split('\n').at(-1)).toBe(`Console: ${url}`);
  expect(await ui.get(url.replace('https://console.test/', ''))).toMatchObject({ totalLetters: 1, problems: [{ id }] });

  const { confirm } = (await ui.post('discard', { targets: [] })).body;
  world.apply('worker-2', { flavor: 'another-typo' });
  await world.until('it has a letter too', () => world.letters().length === 2);
  await world.runFor({ seconds: 11 });
  expect((await ui.post('discard', { targets: [], confirm })).status).toBe(409);
  expect(world.letters()).toHaveLength(2);
  await ui.act('discard', { targets: [], matching: { q: 'another' } });
  expect(world.letters()).toMatchObject([{ machine: { name: 'worker-1' } }]);

  world.delete('worker-1');
  await world.gone('worker-1');
  expect((await ui.act('prune', { targets: [] })).removed).toHaveLength(1);
  expect(world.letters()).toEqual([]);
});

test('a freeze is shown at once, with its reason and end, and can be lifted', async () => {
  const world = new World({ start: false });
  const ui = openConsole(world, { namespace: NS });
  const freezes = async () => (await ui.get('overview')).status.namespaces[0].freezes;
  const { confirm } = (await ui.post('freeze', { for: '2h' })).body;
  expect((await ui.post('unfreeze', { confirm })).status).toBe(409);
  expect(await freezes()).toEqual([]);
  await ui.act('freeze', { for: '2h', reason: 'upgrade' });
  const [{ reason, since, until }] = await freezes();
  expect([reason, Date.parse(until) - Date.parse(since)]).toEqual(['upgrade', 2 * 3_600_000]);
  await ui.act('unfreeze', {});
  expect(await freezes()).toEqual([]);
  expect((await ui.get('actions')).entries).toMatchObject([
    { code: 'unfreeze' },
    { code: 'freeze', reason: 'upgrade' },
  ]);
});

test('the list is sorted, searched and paged', async () => {
  const world = new World({ start: false });
  const ui = openConsole(world);
  for (let index = 1; index <= 60; index++)
    world.apply(`worker-${index}`, { flavor: index === 7 ? 'a.tiny' : 'b.big' });
  const names = async (query: string) => (await ui.get(`machines?${query}`)).rows.map(({ name }: Loose) => name);
  expect((await names('sort=name')).slice(8, 10)).toEqual(['worker-9', 'worker-10']);
  expect(await names('sort=name&page=9')).toHaveLength(10);
  expect((await names('sort=flavor&order=down&page=2')).at(-1)).toBe('worker-7');
  expect(await names('q=+WORKER-6+&phase=&set=')).toEqual(['worker-6', 'worker-60']);
});

test('a deleted Machine is found by its name or its server, however much has happened since', async () => {
  const world = await World.running();
  const ui = openConsole(world);
  const serverId = world.server('worker-1').id;
  await world.runFor({ seconds: 30 });
  world.delete('worker-1');
  await world.gone('worker-1');
  await world.runFor({ seconds: 30 });
  const rows = [{ name: 'worker-1', phase: 'Gone', serverId }];
  expect((await ui.get('machines')).rows).toEqual([]);
  expect((await ui.get('machines?phase=Gone')).rows).toMatchObject(rows);
  const page = await ui.get(`machines/${NS}/worker-1`);
  expect([page.explanation, page.history[0].code]).toEqual([undefined, 'Gone']);
  const { ready } = await ui.get('overview');
  expect([ready[0].ready, Math.max(...ready.map((point: Loose) => point.ready)), ready.at(-1).ready]).toEqual([
    0, 1, 0,
  ]);

  // As if later transitions had filled the limit.
  const find = world.history.find.bind(world.history);
  world.history.find = async (query) => ((query.machineName ?? query.server) ? find(query) : []);
  await world.runFor({ seconds: 11 });
  for (const q of ['worker-1', `${NS}/worker-1`, serverId])
    expect((await ui.get(`machines?q=${q}`)).rows).toMatchObject(rows);
});
