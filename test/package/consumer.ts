// Copied into a project that has installed the package, then type-checked and run there.
import * as machineq from 'machineq';

export async function embed(stateDir: string, log: machineq.Log, signal: AbortSignal) {
  const platform = { clock: machineq.systemClock, random: machineq.systemRandom };
  const runtime: machineq.Runtime = machineq.createRuntime({
    ...platform,
    log,
    cluster: machineq.loadKubeconfig().access,
    transport: new machineq.HttpTransport(),
    queues: new machineq.EmbeddedQueues({ ...platform, stateDir }),
  });
  const handler: machineq.QueueHandler = machineq.createHandler(runtime);
  // @ts-expect-error Types that had decayed to `any` would accept this.
  machineq.pollHandler('runtime');
  await machineq.runAll(runtime, signal);
  return handler;
}

console.log(JSON.stringify(Object.keys(machineq)));
