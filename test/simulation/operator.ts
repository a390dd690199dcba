import { TransientError } from '../../shared/errors/errors.ts';
import type { Proposal } from '../../shared/operations/fleet.ts';
import { proposeFreeze, proposeUnfreeze } from '../../shared/operations/freeze.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import type { Transport } from '../../shared/platform/transport.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { createRuntime, type Runtime } from '../../shared/reconcile/runtime.ts';
import { SAMPLE_NAMESPACE } from '../../shared/simulator/samples.ts';
import { CLUSTER, type Stage } from './stage.ts';

type Command<Report> = (runtime: Runtime) => Promise<Proposal<Report>>;

/** Runs one of the real commands. It has no report if it said that it could not. */
export async function command<Report>(stage: Stage, propose: Command<Report>) {
  const { clock, random, queues, cluster, dialect } = stage;
  const transport: Transport = {
    send: (request) => clock.sleep(stage.latency()).then(() => cluster.handle(request)),
    stream: (request) => Promise.resolve(cluster.watch(request)),
  };
  const runtime = createRuntime({
    ...{ clock, random, queues, transport, log: silentLog, namespace: SAMPLE_NAMESPACE, apis: dialect.apis },
    cluster: () => Promise.resolve({ server: CLUSTER, headers: {} }),
  });
  try {
    const { report, carryOut } = await propose(runtime);
    return carryOut ? await carryOut({ user: 'operator', via: 'command' }) : report;
  } catch (error) {
    if (!(error instanceof TransientError || error instanceof UserError))
      stage.checker.violate('no crash', `a command threw ${String(error)}`);
    return undefined;
  }
}

export async function insist<Report>(stage: Stage, propose: Command<Report>) {
  while (!(await command(stage, propose))) await stage.clock.sleep(10 * SECOND);
}

/** The checker takes the command's word: a freeze holds from the moment that it reports success. */
export function freezeFor(stage: Stage, ms: number) {
  const { controls } = stage.checker;
  if (controls.operatorBusy) return;
  controls.operatorBusy = true;
  stage.meanwhile(async () => {
    const cloud = stage.pick([undefined, 'openstack']);
    // Taken from a number that is drawn already, so that every other history stays as it is.
    if (ms % 3 === 1) await freezeWithEnd(stage, cloud, ms);
    else await freezeAndLift(stage, cloud, ms);
    controls.operatorBusy = false;
  });
}

async function freezeAndLift(stage: Stage, cloud: string | undefined, ms: number) {
  const { controls } = stage.checker;
  if (await command(stage, (runtime) => proposeFreeze(runtime, { cloud }))) controls.frozen();
  await stage.clock.sleep(ms);
  controls.unfrozen();
  await insist(stage, proposeUnfreeze);
}

/** Nobody lifts it. Each process ends it by its own clock, so it is sure to hold only until the fastest one does. */
async function freezeWithEnd(stage: Stage, cloud: string | undefined, ms: number) {
  const { clock, checker, maxSkewMs } = stage;
  const holdsUntil = clock.now() + ms;
  if (await command(stage, (runtime) => proposeFreeze(runtime, { cloud, for: ms + maxSkewMs })))
    checker.controls.frozen();
  await clock.sleep(Math.max(0, holdsUntil - clock.now()));
  checker.controls.unfrozen();
  await clock.sleep(2 * maxSkewMs);
}
