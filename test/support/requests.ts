import { CLOUD, type Loose, type World } from './world.ts';

/** What machineq asked the cloud to create, in order: `sent(world, 'port')`. */
export function sent(world: World, kind: 'server' | 'port' | 'trunk' | 'volume' | 'floatingip'): Loose[] {
  return world.network.calls
    .filter(
      ({ request }) => request.method === 'POST' && request.url.startsWith(CLOUD) && request.url.endsWith(`/${kind}s`),
    )
    .map(({ request }) => JSON.parse(request.body!)[kind]);
}

/** Every request that could change the cloud, as `DELETE servers`. */
export function cloudWrites(world: World) {
  return world.network.calls
    .filter(({ request: { method, url } }) => url.startsWith(CLOUD) && method !== 'GET' && !url.includes('/identity/'))
    .map(
      ({ request: { method, url } }) =>
        `${method} ${url.split('/').findLast((part) => !/^[0-9a-f-]{32,}$/.test(part))}`,
    );
}

export function answer(status: number, body: object) {
  const response = { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  return { kind: 'answer', response } as const;
}

/** Applies a Machine that must fail before anything is made, and returns what it says. */
export async function refusalOf(world: World, spec: object): Promise<string> {
  world.apply('worker-1', spec);
  await world.reach('worker-1', 'Failed', 1);
  const { errorReason, errorMessage } = world.machine('worker-1').status;
  if (errorReason !== 'InvalidConfiguration' || cloudWrites(world).length > 0)
    throw new Error(`${errorReason} after [${cloudWrites(world).join(', ')}]: ${errorMessage}`);
  return errorMessage;
}

export async function provision(world: World, spec: object = {}, name = 'worker-1') {
  world.apply(name, spec);
  await world.reach(name, 'Provisioned');
  return world;
}

export async function remove(world: World, ...names: string[]) {
  for (const name of names) world.delete(name);
  for (const name of names) await world.gone(name);
}

export const DISKS = {
  rootVolume: { sourceUUID: 'rhcos', diskSize: 25 },
  additionalBlockDevices: [{ name: 'data', sizeGiB: 5, storage: { type: 'Volume' } }],
};
