import { expect, test } from 'vitest';
import type { SignIn } from '../../cli/ui/server/sign-in.ts';
import { runningOwned, stop } from '../scenario/care/support.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { GUEST_SECRET, logShowing } from '../support/console-logs.ts';
import { NS, World } from '../support/world.ts';
import { openConsole } from './support.ts';

test.each([ADAPTERS[0]!, ADAPTERS[3]!])(
  'under $name, a log, a start and a replacement each take their own right',
  async ({ open, openShift }) => {
    const world = await runningOwned(open(), ['a']);
    world.cloud.admin.setConsoleLog(world.server('a').id, logShowing('script'));
    stop(world, 'a', 'person');
    const rights = ['list'];
    const signIn = (): SignIn => ({
      ...{ kind: 'kubernetes', advice: '' },
      visitorOf: async () => ({
        name: async () => 'tenant',
        may: async ({ verb, group, resource }) =>
          [verb, `${verb} ${resource}.${group}`].some((right) => rights.includes(right!)),
      }),
    });
    const ui = openConsole(world, { namespace: NS, signIn });
    const request = { machines: [`${NS}/a`] };
    const outcome = async (verb: string) => (await ui.post(verb, request)).body.report.results[0].outcome;
    const log = `machines/${NS}/a/log`;

    expect([(await ui.send(`/api/${log}`)).status, await outcome('start'), await outcome('replace')]).toEqual([
      403,
      'refused',
      'refused',
    ]);
    expect(JSON.stringify(await ui.get(`machines/${NS}/a`))).not.toContain(GUEST_SECRET);
    rights.push('get secrets.', 'patch');
    expect(await ui.get(log)).toMatchObject({ finding: { fault: 'script' } });
    expect([await outcome('start'), await outcome('replace')]).toEqual(['started', 'refused']);
    rights.push(`delete machines.${openShift ? 'machine.openshift.io' : 'cluster.x-k8s.io'}`);
    await ui.act('replace', request);
    await world.gone('a');
    expect((await ui.send(`/api/${log}`)).status).toBe(404);
  },
);

test("a set's replacement answers after the first few, and goes on without the tab", async () => {
  const world = await runningOwned(new World(), ['a', 'b']);
  const ui = openConsole(world, { namespace: NS });
  const { results } = await ui.act('replace', { set: 'MachineSet/workers', reason: 'new image' });
  expect(results).toMatchObject([{ outcome: 'replaced' }, { outcome: 'later' }]);
  await runningOwned(world, ['c']);
  await world.gone('b');
  const entry = { code: 'replace', via: 'console', reason: 'new image' };
  expect((await ui.get('actions')).entries).toMatchObject([entry, entry]);
  expect((await ui.post('replace', {})).status).toBe(400);
});
