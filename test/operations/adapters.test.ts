import { expect, test } from 'vitest';
import { STEPS } from '../../functions/all.ts';
import { openMailbox } from '../../shared/operations/dead-letters/list.ts';
import { carryOutRedrive, planRedrive } from '../../shared/operations/dead-letters/redrive.ts';
import { explain } from '../../shared/operations/explain/explain.ts';
import { fleetStatus } from '../../shared/operations/fleet-status.ts';
import { proposeRelease, proposeTakeBack } from '../../shared/operations/release.ts';
import { ADAPTERS } from '../support/adapters.ts';
import { carryOut, operate } from './support.ts';

test.each(ADAPTERS)(
  'a Machine is listed, redriven, explained, released and taken back under $name',
  async ({ open }) => {
    const world = open();
    world.cloud.faults.failNextBuilds('Image is corrupt', { count: Infinity });
    world.apply('worker-1');
    await world.until('it has a letter', () => world.letters().length);
    expect(await operate(world, fleetStatus)).toMatchObject({
      phases: { Failed: 1 },
      unsettled: [{ code: 'ServerError' }],
    });
    const mailbox = await operate(world, openMailbox);
    expect(mailbox.entries).toMatchObject([{ letter: { applies: 'yes', copies: 1 } }]);

    world.cloud.faults.clear();
    await operate(world, async (runtime) =>
      carryOutRedrive(runtime, await planRedrive(runtime, mailbox, ['worker-1'])),
    );
    await world.reach('worker-1', 'Provisioned');
    const { cloud, phase } = await operate(world, (runtime) => explain(runtime, STEPS, 'worker-1'));
    expect([phase, cloud!.resources[0]!.id]).toEqual(['Provisioned', world.server('worker-1').id]);

    await carryOut(world, (runtime) => proposeRelease(runtime, []));
    await world.runFor({ minutes: 1 });
    expect(world.condition('worker-1', 'Reconciled')).toBeUndefined();
    await carryOut(world, (runtime) => proposeTakeBack(runtime, []));
    await world.until(
      'it is looked after again',
      () => world.condition('worker-1', 'Reconciled')?.status === 'True',
      2,
    );
    expect(world.counts()).toMatchObject({ servers: 1, ports: 1 });
  },
);
