import type { Proposal } from '../../shared/operations/fleet.ts';
import type { Runtime, RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { NS, type World } from '../support/world.ts';

export const ALICE = { user: 'alice', reason: 'INC-7', via: 'command' } as const;

export const fleet = (size: number) => Array.from({ length: size }, (_, i) => `worker-${i}`);

/** Runs one command's logic in a process of its own, while the world goes on. */
export async function operate<T>(
  world: World,
  work: (runtime: Runtime) => Promise<T>,
  options: Partial<RuntimeOptions> = {},
) {
  let ended = false;
  const result = work(world.runtime({ namespace: NS, ...options }));
  void Promise.allSettled([result]).then(() => (ended = true));
  await world.until('the command ends', () => ended);
  return result;
}

/** As with --yes. */
export function carryOut<T>(
  world: World,
  propose: (runtime: Runtime) => Promise<Proposal<T>>,
  options?: Partial<RuntimeOptions>,
) {
  const work = async (runtime: Runtime) => {
    const proposal = await propose(runtime);
    return (await proposal.carryOut?.(ALICE)) ?? proposal.report;
  };
  return operate(world, work, options);
}

export function lose(world: World, names: string[]) {
  for (const name of names) {
    world.setNodeReady(name, 'Unknown');
    world.cloud.admin.deleteServer(world.server(name).id);
  }
}
