import { webhookNotifier } from '../../shared/monitoring/webhook.ts';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import type { ClusterApiOptions } from './cluster-api-world.ts';
import { type Loose, World } from './world.ts';

export const PAGER = 'https://chat.test';
export const PAGER_URL = `${PAGER}/hooks/a-secret-path`;

/** A world whose controller posts to a chat. `told` has each message as "state code". */
export function withPager(
  open: (options: ClusterApiOptions) => World = (options) => new World(options),
  options: ClusterApiOptions = {},
) {
  const notices: Loose[] = [];
  const transport = {
    send: (request: HttpRequest) => world.network.send(request),
    stream: (request: HttpRequest) => world.network.stream(request),
  };
  const world: World = open({ ...options, notifiers: [webhookNotifier(transport, () => PAGER_URL)] });
  world.network.attach(PAGER, {
    handle: ({ body }) => (notices.push(JSON.parse(body!)), { status: 200, headers: {}, body: 'ok' }),
  });
  const told = () => notices.map(({ state, code }) => `${state} ${code}`);
  const hears = async (state: string, minutes: number) => {
    const before = notices.length;
    const find = () => notices.slice(before).find((notice) => notice.state === state);
    await world.until(`a problem is ${state}`, find, minutes);
    return find();
  };
  return { world, notices, told, hears };
}

export async function bringUp(world: World, names = ['worker-1']) {
  for (const name of names) world.apply(name);
  for (const name of names) await world.reach(name, 'Provisioned');
  for (const name of names) world.join(name);
  for (const name of names) await world.reach(name, 'Running');
  await world.runFor({ minutes: 1 });
}
