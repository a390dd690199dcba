import { expect } from 'vitest';
import { MINUTE, SECOND, systemClock } from '../../shared/platform/clock.ts';
import type { Fault } from '../../shared/simulator/fault-rules.ts';
import { seededRandom } from '../support/seeded-random.ts';
import type { LabMachine } from './support/lab-machine.ts';
import { expectOneServerEach, siteTest, useProject } from './support/site-test.ts';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 10);
const MOST_MACHINES = 6;
// Above the longest delay below, as the grace must be above whatever a real request can take.
const FLAGS = ['--boot-grace', '30s'];

const gateway = (status: number) => ({ status, headers: {}, body: 'The gateway has a bad moment' });
const FAULTS: Fault[] = [
  { kind: 'refuse' },
  { kind: 'lose-answer' },
  { kind: 'answer', response: gateway(503) },
  { kind: 'answer', response: gateway(429) },
  { kind: 'replace-answer', response: gateway(504) },
  { kind: 'delay', ms: 5 * SECOND },
];

const test = siteTest(useProject('soak'));

test(
  `${MINUTES} minutes of kill -9 and faults end with one server for each Machine`,
  { timeout: (MINUTES + 20) * MINUTE },
  async ({ site }) => {
    const random = seededRandom(Number(process.env.SOAK_SEED ?? 1));
    const pick = <T>(items: T[]) => items[Math.floor(random.fraction() * items.length)]!;
    const mends = FAULTS.map((fault) =>
      site.proxy.inject({ when: ({ method }) => random.fraction() < (method === 'GET' ? 0.004 : 0.012), fault }),
    );
    // A start may fail, since its first look at the cluster can meet a fault too.
    const start = (triesLeft = 3): ReturnType<typeof site.start> =>
      site.start({ flags: FLAGS }).catch((error) => {
        if (triesLeft === 0) throw error;
        site.controllers.pop();
        return start(triesLeft - 1);
      });
    const copies = [await start(), await start()];
    const machines: LabMachine[] = [];
    const tally = { created: 0, deleted: 0, kills: 0 };

    for (const end = Date.now() + MINUTES * MINUTE; Date.now() < end;) {
      const roll = random.fraction();
      if (roll < 0.25) {
        const index = pick([0, 1]);
        await copies[index]!.kill();
        tally.kills++;
        copies[index] = await start();
      } else if (machines.length < MOST_MACHINES && (roll < 0.7 || machines.length < 2)) {
        machines.push(await site.apply(`worker-${tally.created++}`, { trunk: random.fraction() < 0.3 }));
      } else {
        const [doomed] = machines.splice(machines.indexOf(pick(machines)), 1);
        await site.api.ok('DELETE', `${site.machinesPath}/${doomed!.name}`);
        tally.deleted++;
      }
      await systemClock.sleep((1 + random.fraction() * 8) * SECOND);
    }

    for (const mend of mends) mend();
    const settled = async () => {
      const [objects, { servers, ports }] = [await site.machines(), await site.resources()];
      const provisioned = objects.every(({ status }) => status?.phase === 'Provisioned');
      return provisioned && [objects, servers, ports].every(({ length }) => length === machines.length);
    };
    await site.until('the fleet has settled', settled, { seconds: 600 });
    await expectOneServerEach(site, machines);
    expect((await site.letters()).filter(({ kind }) => kind !== 'stuck')).toEqual([]);

    const faults = site.proxy.calls.filter(({ fault }) => fault).length;
    console.log(
      `${tally.created} Machines created, ${tally.deleted} deleted, ${tally.kills} kills, ${faults} faults in ${site.proxy.calls.length} calls`,
    );
    expect(Math.min(faults, tally.kills, tally.deleted)).toBeGreaterThan(0);
    // The clean end that every site test demands is of the copies that are still alive.
    site.controllers.splice(0, Infinity, ...copies);
  },
);
