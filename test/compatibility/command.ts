import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { vi } from 'vitest';
import { HttpTransport, systemClock } from '../../shared/index.ts';
import { scratch } from '../cli/child.ts';
import { inProcess } from '../cli/in-process.ts';
import { CLUSTER, NS, type World } from '../support/world.ts';

/** The real command, on a world's network and clock, with a copy of a `queues.db`. `bare` adds no flags. */
export function commandIn(world: World, queueFile?: string) {
  const folder = scratch();
  const kubeconfig = join(folder, 'kubeconfig');
  const config = {
    clusters: [{ name: 'c', cluster: { server: CLUSTER } }],
    users: [{ name: 'u', user: { token: 'any' } }],
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u', namespace: NS } }],
    'current-context': 'c',
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  if (queueFile) copyFileSync(queueFile, join(folder, 'queues.db'));

  const bare = async (...args: string[]) => {
    let [sleepers, ended] = [0, false];
    const spies = [
      vi.spyOn(HttpTransport.prototype, 'send').mockImplementation((request) => world.network.send(request)),
      vi.spyOn(HttpTransport.prototype, 'stream').mockImplementation((request) => world.network.stream(request)),
      vi.spyOn(systemClock, 'now').mockImplementation(() => world.clock.now()),
      vi.spyOn(systemClock, 'sleep').mockImplementation((ms, signal) => {
        sleepers++;
        return world.clock.sleep(ms, signal).finally(() => sleepers--);
      }),
    ];
    world.network.latencyMs = 0;
    const running = inProcess(args);
    void Promise.allSettled([running]).then(() => (ended = true));
    // Time passes only while the command waits for it, and never while it loads a module.
    while (!ended) {
      await setImmediate();
      if (sleepers > 0) await world.clock.runUntil(() => ended || sleepers === 0, 1000);
    }
    for (const spy of spies) spy.mockRestore();
    return running;
  };
  const command = (...args: string[]) => bare(...args, '--kubeconfig', kubeconfig, '--state-dir', folder);
  return Object.assign(command, { bare, kubeconfig, folder });
}

/** The lines that `run --observe` logs in its first seconds. */
export async function observed(world: World, ...args: string[]) {
  const listeners = new Map();
  const spy = vi.spyOn(process, 'on').mockImplementation((name, listener) => (listeners.set(name, listener), process));
  void world.clock.sleep(5000).then(() => {
    // The listener sets a timer that would end this process.
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    listeners.get('SIGTERM')();
    vi.useRealTimers();
  });
  const { stdout } = await commandIn(world)('run', '--observe', ...args);
  spy.mockRestore();
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}
