import { fleet, lose } from '../../operations/support.ts';
import { StockWorld } from '../../support/stock-world.ts';
import { type Loose, NS, World } from '../../support/world.ts';
import { commandIn } from '../command.ts';
import { controlsIn, controlsLease, NAME } from '../snapshot.ts';

/** The controls Lease in each state that it can be in. */
export async function liveThroughControls(watch: <W extends World>(world: W) => W) {
  const leases: Record<string, object> = {};
  const keep = async (name: string, world: World, holds: (controls: Loose) => unknown) => {
    await world.until(name, () => holds(controlsIn(controlsLease(world))), 30);
    leases[name] = controlsLease(world);
  };

  const frozen = new World({ start: false });
  await commandIn(frozen)('freeze', '--cloud', 'openstack', '--reason', 'Upgrade', '--yes');
  await keep('freeze', frozen, ({ freezes }) => freezes?.length);

  const handedOver = new World({ start: false });
  await commandIn(handedOver)('release', '--yes');
  await keep('released', handedOver, ({ released }) => released);

  const braked = watch(await World.running(fleet(5)));
  lose(braked, fleet(5));
  await keep('brake', braked, ({ brakes = {} }) => Object.values<Loose>(brakes)[0]?.engaged?.announced);
  await commandIn(braked)('unfreeze', '--yes');
  await keep('brake-waived', braked, ({ brakes }) => Object.values<Loose>(brakes)[0].waivedUntil);

  const down = watch(new World());
  down.cloud.faults.serviceDown('nova');
  down.apply(NAME);
  await keep('outage', down, ({ outages = {} }) => Object.keys(outages).length);
  await down.runFor({ seconds: 1 });

  const taken = watch(new StockWorld({ namespace: NS, policy: { takeOver: true } }));
  taken.stockLeads();
  taken.start();
  await keep('lease-held', taken, ({ lease }) => lease === 'held');
  taken.stockLeads();
  await keep('lease-lost', taken, ({ lease }) => lease === 'lost');
  return leases;
}
