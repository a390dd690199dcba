import { TransientError } from '../../errors/errors.ts';
import type { Lease } from '../../kubernetes/lease.ts';
import { Controls, CONTROLS_VERSION, NO_CONTROLS } from '../../lifecycle/controls.ts';
import { isObject, parseJson, same } from '../../text/json.ts';
import type { Runtime } from '../runtime.ts';

// A Lease, because machineq may write those anyway, and nothing else of its needs a wider right.
export const CONTROLS_LEASE = 'machineq-controls';
export const CONTROLS_ANNOTATION = 'machineq.io/controls';
const MAX_CONFLICTS = 10;

export async function readControls({ leases }: Pick<Runtime, 'leases'>, namespace: string): Promise<Controls> {
  return controlsIn(await leases.read({ namespace, name: CONTROLS_LEASE }));
}

/** `change` may be called again if another writer comes first. Returns what is stored afterwards. */
export async function updateControls(
  { leases }: Pick<Runtime, 'leases'>,
  namespace: string,
  change: (controls: Controls) => Controls | Promise<Controls>,
): Promise<Controls> {
  const ref = { namespace, name: CONTROLS_LEASE };
  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    const lease = await leases.read(ref);
    const before = controlsIn(lease);
    const after = await change(before);
    if (
      same(before, after) ||
      (await leases.write(ref, lease, '', 1, { [CONTROLS_ANNOTATION]: JSON.stringify(after) }))
    )
      return after;
  }
  throw new TransientError('ClusterUnavailable', `Lease ${namespace}/${CONTROLS_LEASE} keeps changing under us.`);
}

function controlsIn(lease: Lease | undefined): Controls {
  const text = lease?.metadata.annotations?.[CONTROLS_ANNOTATION];
  if (text === undefined) return NO_CONTROLS;
  const json = parseJson(text);
  if (isObject(json) && typeof json.v === 'number' && json.v > CONTROLS_VERSION) {
    throw new TransientError(
      'NewerVersion',
      `Lease ${CONTROLS_LEASE} was written by a newer machineq, and may hold a freeze.`,
    );
  }
  // It may have held a freeze, so it counts as one until an operator lifts it.
  const damaged = { ...NO_CONTROLS, freezes: [{ since: 0, reason: `Lease ${CONTROLS_LEASE} is damaged` }] };
  return Controls.safeParse(json).data ?? damaged;
}
