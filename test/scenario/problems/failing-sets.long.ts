import { describe, expect, test } from 'vitest';
import { STEPS } from '../../../functions/all.ts';
import { openMailbox } from '../../../shared/operations/dead-letters/list.ts';
import { explain } from '../../../shared/operations/explain/explain.ts';
import { fleetStatus } from '../../../shared/operations/fleet-status.ts';
import { sampleMachine } from '../../../shared/simulator/samples.ts';
import { operate } from '../../operations/support.ts';
import { ADAPTERS, phaseIn } from '../../support/adapters.ts';
import { ClusterApiWorld } from '../../support/cluster-api-world.ts';
import { withPager } from '../../support/pager.ts';
import { type Loose, NS, type World } from '../../support/world.ts';

/** Stands in for a set's controller, and for a health check that deletes each Failed Machine at once. */
class ReplacingSet {
  readonly made: string[] = [];
  private readonly world: World;
  private flavor = '';

  constructor(world: World, replicas: number, flavor: string) {
    this.world = world;
    const kind = { apiVersion: 'machine.openshift.io/v1beta1', kind: 'MachineSet' };
    if (!(world instanceof ClusterApiWorld))
      world.cluster.create({ ...kind, metadata: { name: 'workers', namespace: NS }, spec: {} });
    this.ask(flavor);
    void (async () => {
      for (;;) {
        const live = this.live();
        for (const name of live) if (phaseIn(world, name) === 'Failed') world.delete(name);
        for (let count = live.length; count < replicas; count++) this.make();
        await world.clock.sleep(2000);
      }
    })();
  }

  live() {
    return this.made.filter((name) => this.world.machine(name));
  }

  ask(flavor: string) {
    this.flavor = flavor;
    const template = { spec: sampleMachine('x', { flavor }).spec };
    if (!(this.world instanceof ClusterApiWorld))
      this.world.cluster.patch('machinesets', NS, 'workers', { spec: { template } });
  }

  private make() {
    const { world, flavor } = this;
    const name = `workers-${this.made.length}`;
    this.made.push(name);
    if (world instanceof ClusterApiWorld) {
      world.apply(name, { flavor });
      return world.patchOwner(name, { metadata: { labels: { 'cluster.x-k8s.io/deployment-name': 'workers' } } });
    }
    const machine: Loose = sampleMachine(name, { flavor });
    const { apiVersion, kind, metadata }: Loose = world.cluster.get('machinesets', NS, 'workers');
    machine.metadata.ownerReferences = [{ apiVersion, kind, name: 'workers', uid: metadata.uid, controller: true }];
    world.cluster.create(machine);
  }
}

describe.each([ADAPTERS[0]!, ADAPTERS[2]!])('$name', ({ open, openShift }) => {
  test('a set with a bad flavor is one problem, and makes at most 20 Machines in its first hour', async () => {
    const { world, notices, hears } = withPager(open);
    const set = new ReplacingSet(world, 3, 'no-such');
    await world.runFor({ minutes: 3 });
    expect(world.letters().length).toBeGreaterThanOrEqual(3);
    await world.runFor({ minutes: 57 });
    expect(set.made.length).toBeLessThanOrEqual(20);
    expect(notices).toMatchObject([
      {
        state: 'open',
        code: 'InvalidConfiguration',
        set: openShift ? 'MachineSet/workers' : 'MachineDeployment/workers',
      },
    ]);
    const [waiting] = set.live();
    expect(world.condition(waiting!, 'Reconciled')).toMatchObject({ reason: 'SetFailing' });
    const [{ id }] = notices;
    expect((await operate(world, fleetStatus)).problems).toMatchObject([{ id }]);
    expect((await operate(world, (runtime) => explain(runtime, STEPS, waiting!))).problems).toMatchObject([{ id }]);
    const { entries } = await operate(world, openMailbox);
    expect(new Set(entries.map(({ letter }) => `${letter.problem} ${letter.applies}`))).toEqual(new Set([`${id} yes`]));

    // Cluster API rolls a changed template out. A MachineSet keeps the Machines that it has.
    set.ask('m1.small');
    if (!openShift) for (const name of set.live()) world.delete(name);
    await hears('resolved', 6);
    const provisioned = () => set.live().filter((name) => phaseIn(world, name) === 'Provisioned');
    await world.until('the set is whole', () => provisioned().length === 3, 2);
    expect(notices).toHaveLength(2);
  });

  test('Machines that wait get their servers when the flavor appears', async () => {
    const { world, hears } = withPager(open);
    const set = new ReplacingSet(world, 2, 'late');
    await world.runFor({ minutes: 40 });
    const waiting = set.live();
    world.cloud.setup.addFlavor('late');
    await hears('resolved', 8);
    for (const name of waiting) await world.reach(name, 'Provisioned', 3);
  });
});
