import { TransientError } from '../../errors/errors.ts';
import { Conflict } from '../../kubernetes/client.ts';
import type { Lease } from '../../kubernetes/lease.ts';
import { Controls, CONTROLS_VERSION, NO_CONTROLS, withoutEnded } from '../../lifecycle/controls.ts';
import { parseJson, same } from '../../text/json.ts';
import { readVersioned } from '../../text/stored-format.ts';
import type { Runtime } from '../runtime.ts';

// A Lease, because machineq may write those anyway, and nothing else of its needs a wider right.
export const CONTROLS_LEASE = 'machineq-controls';
export const CONTROLS_ANNOTATION = 'machineq.io/controls';
/** Deleting a namespace deletes its Leases along with its Machines, which would lift a freeze just when it matters. */
const FREEZE_FINALIZER = 'machineq.io/freeze';

/** As they hold now, so without the freezes that have ended. */
export async function readControls(runtime: Pick<Runtime, 'leases' | 'clock'>, namespace: string): Promise<Controls> {
  return withoutEnded(await storedControls(runtime, namespace), runtime.clock.now());
}

export async function storedControls({ leases }: Pick<Runtime, 'leases'>, namespace: string): Promise<Controls> {
  return controlsIn(await leases.read({ namespace, name: CONTROLS_LEASE }));
}

/** `change` may be called again if another writer comes first. Returns what is stored afterwards. Ended freezes go. */
export function updateControls(
  { leases, clock }: Pick<Runtime, 'leases' | 'clock'>,
  namespace: string,
  change: (controls: Controls) => Controls | Promise<Controls>,
): Promise<Controls> {
  const ref = { namespace, name: CONTROLS_LEASE };
  return leases.change(ref, async (lease) => {
    const before = controlsIn(lease);
    const after = await change(withoutEnded(before, clock.now()));
    if (same(before, after)) return after;
    const annotations = { [CONTROLS_ANNOTATION]: JSON.stringify(after) };
    if (!(await leases.write(ref, lease, '', 1, annotations, finalizersFor(after, lease)))) throw new Conflict();
    return after;
  });
}

function finalizersFor({ freezes, released }: Controls, lease: Lease | undefined): string[] {
  const others = lease?.metadata.finalizers?.filter((name) => name !== FREEZE_FINALIZER) ?? [];
  return freezes.length > 0 && !released ? [...others, FREEZE_FINALIZER] : others;
}

export function controlsIn(lease: Lease | undefined): Controls {
  const text = lease?.metadata.annotations?.[CONTROLS_ANNOTATION];
  if (text === undefined) return NO_CONTROLS;
  const read = readVersioned(parseJson(text), CONTROLS_VERSION, Controls);
  if (read.kind === 'read') return read.value;
  if (read.kind === 'newer') {
    throw new TransientError(
      'NewerVersion',
      `Lease ${CONTROLS_LEASE} was written by a newer machineq, and may hold a freeze.`,
    );
  }
  // It may have held a freeze, so it counts as one until an operator lifts it.
  return { ...NO_CONTROLS, freezes: [{ since: 0, reason: `Lease ${CONTROLS_LEASE} is damaged` }] };
}
