import { type Controls, kept } from '../../lifecycle/controls.ts';
import type { Machine } from '../../lifecycle/machine.ts';
import type { Runtime } from '../runtime.ts';
import { updateControls } from './controls.ts';

/** In one namespace. */
export const MAX_TURNS = 3;

/**
 * A turn at being repaired or replaced: a few Machines have one, and one of the control plane. It runs out by itself.
 * Returns the names of those that are in the way, and so none if it was taken.
 */
export async function takeTurn(
  runtime: Runtime,
  { ref: { namespace, name } }: Machine,
  { controlPlane, ms }: { controlPlane: boolean; ms: number },
): Promise<string[]> {
  let inTheWay: string[] = [];
  await updateControls(runtime, namespace, (controls) => {
    const now = runtime.clock.now();
    const others = othersTurns(controls, name, now) ?? {};
    // Workers never keep the control plane waiting.
    const alike = Object.keys(kept(others, (turn) => Boolean(turn.controlPlane) === controlPlane) ?? {});
    inTheWay = alike.length >= (controlPlane ? 1 : MAX_TURNS) ? alike : [];
    if (inTheWay.length > 0) return controls;
    return { ...controls, turns: { ...others, [name]: { until: now + ms, controlPlane: controlPlane || undefined } } };
  });
  return inTheWay;
}

export async function endTurn(runtime: Runtime, { ref: { namespace, name } }: Machine): Promise<void> {
  await updateControls(runtime, namespace, (controls) => ({
    ...controls,
    turns: othersTurns(controls, name, runtime.clock.now()),
  }));
}

function othersTurns({ turns }: Controls, own: string, now: number): Controls['turns'] {
  return kept(turns, ({ until }, name) => name !== own && until > now);
}
