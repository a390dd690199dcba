// A simulated cloud on the real clock, in a process of its own, so that its work is not machineq's or the observer's.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { systemClock } from '../../shared/platform/clock.ts';
import { systemRandom } from '../../shared/platform/random.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { serveOnLoopback } from '../../shared/simulator/loopback.ts';
import type { Json } from '../contract/kubernetes-api.ts';

export const SPEC = { networks: [{ subnets: [{ filter: { name: 'fleet-subnet' } }] }] };
/** Calls that took no time would never overlap. */
const RECOVERED_CALL_MS = 50;
const TROUBLES = {
  hangs: { kind: 'hang' },
  throttles: { kind: 'answer', response: { status: 429, headers: { 'retry-after': '20' }, body: 'Slow down.' } },
} as const;
export type TransientError = keyof typeof TROUBLES;

type Controls = Awaited<ReturnType<typeof serve>>;
export type CloudProcess = Awaited<ReturnType<typeof startCloud>>;

async function serve(host: string) {
  const cloud = new SimulatedCloud({ clock: systemClock, random: systemRandom, origin: '' });
  cloud.setup.setQuotas({ instances: -1, cores: -1, ram: -1, port: -1 });
  cloud.setup.addNetwork('fleet');
  cloud.setup.addSubnet('fleet', '10.64.0.0/16', { name: 'fleet-subnet' });
  const shared = cloud.idOf('networks', 'fleet');
  let [lastBootAt, inFlight, peakInFlight] = [0, 0, 0];
  const server = await serveOnLoopback({
    handle: (request) => {
      if (request.method === 'POST' && request.url.endsWith('/servers')) lastBootAt = Date.now();
      inFlight = Math.max(0, inFlight - 1);
      return cloud.handle(request);
    },
  });
  cloud.origin = server.origin.replace('127.0.0.1', host);
  const idOf = (name: string) => cloud.inventory().servers.find((server) => server.name === name)!.id;
  return {
    cloudsYaml: () => cloud.cloudsYaml(),
    /** With a name, a new project. */
    project: (name?: string) => {
      if (name) cloud.setup.addProject(name);
      const networkId = name ? cloud.setup.addNetwork('cluster', { project: name, cidrs: ['10.2.0.0/24'] }) : shared;
      return { cloudsYaml: cloud.cloudsYaml(name), networkId };
    },
    counts: () => ({ ...cloud.calls, lastBootAt, peakInFlight }),
    holdings: () => {
      const { servers, ports } = cloud.inventory();
      return { boots: cloud.history().length, servers: servers.length, ports: ports.length };
    },
    suffer: (trouble: TransientError) => void server.inject({ when: () => true, fault: TROUBLES[trouble] }),
    recover: () => {
      const counted = () => ((peakInFlight = Math.max(peakInFlight, ++inFlight)), true);
      server.clearFaults();
      server.inject({ when: counted, fault: { kind: 'delay', ms: RECOVERED_CALL_MS } });
    },
    breakServer: (name: string) => cloud.admin.setServerStatus(idOf(name), 'ERROR', 'The host failed.'),
    deleteServer: (name: string) => cloud.admin.deleteServer(idOf(name)),
  };
}

/** Ask it one thing at a time. */
export async function startCloud(host = '127.0.0.1') {
  const child = fork(import.meta.filename, ['serve', host]);
  const ended = once(child, 'exit');
  const died = ended.then(() => Promise.reject(new Error('the simulated cloud ended')));
  const answer = async () => (await Promise.race([once(child, 'message'), died]))[0].result;
  await answer();
  return {
    ask: <K extends keyof Controls>(control: K, ...args: Parameters<Controls[K]>): Promise<ReturnType<Controls[K]>> => {
      child.send({ control, args });
      return answer();
    },
    stop: async () => void (child.kill(), await ended),
  };
}

if (process.send && process.argv[2] === 'serve') {
  const controls: Json = await serve(process.argv[3]!);
  process.on('message', ({ control, args }: Json) => process.send!({ result: controls[control](...args) }));
  process.on('disconnect', () => process.exit());
  process.send({});
}
