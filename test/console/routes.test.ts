import { describe, expect, test } from 'vitest';
import { ADAPTERS } from '../support/adapters.ts';
import { NS } from '../support/world.ts';
import { openConsole } from './support.ts';

describe.each(ADAPTERS)('under $name', ({ open }) => {
  test('a Failed Machine shows in every view, and is redriven after a preview', async () => {
    const world = open();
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
  });
});
