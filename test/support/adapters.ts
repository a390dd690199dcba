import { type ClusterApiOptions, ClusterApiWorld, VARIANTS } from './cluster-api-world.ts';
import { World } from './world.ts';

/** For `describe.each`: the same scenario under each Machine API. */
export const ADAPTERS = [
  {
    name: 'OpenShift',
    openShift: true,
    open: (options: ClusterApiOptions = {}): World => new World(options),
    running: (names?: string[]): Promise<World> => World.running(names),
  },
  ...VARIANTS.map((variant) => ({
    name: `${variant.kind} ${variant.version}`,
    openShift: false,
    open: (options: ClusterApiOptions = {}): World => new ClusterApiWorld({ ...variant, ...options }),
    running: (names?: string[]): Promise<World> => ClusterApiWorld.running(names, {}, variant),
  })),
];

export function phaseIn(world: World, name: string): string | undefined {
  return world instanceof ClusterApiWorld ? world.phase(name) : world.machine(name)?.status?.phase;
}

/** What other controllers would take for a terminal failure. */
export function failureIn(world: World, name: string): string | undefined {
  const { errorMessage, failureMessage } = world.machine(name).status;
  return errorMessage ?? failureMessage ?? world.condition(name, 'Failed')?.message;
}
