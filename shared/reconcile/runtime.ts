import { setMaxListeners } from 'node:events';
import type { History } from '../history/history.ts';
import { Recorder } from '../history/recorder.ts';
import { type ClusterAccess, KubeClient } from '../kubernetes/client.ts';
import { Leases } from '../kubernetes/lease.ts';
import type { Notifier } from '../lifecycle/notice.ts';
import { DEFAULT_POLICY, type Policy } from '../lifecycle/policy.ts';
import type { MachineApi } from '../machines/machine-api.ts';
import { openShiftApi } from '../machines/openshift/api.ts';
import { Sessions } from '../openstack/cloud.ts';
import type { Clock } from '../platform/clock.ts';
import type { Log } from '../platform/log.ts';
import { type Meter, noMeter } from '../platform/meter.ts';
import type { Random } from '../platform/random.ts';
import { SharedLookups } from '../platform/shared-lookups.ts';
import type { Transport } from '../platform/transport.ts';
import { Pace } from './pace.ts';
import type { QueueAddress } from './queue-address.ts';
import { type Queues, withSend } from '../queue/queues.ts';
import { Graces } from './graces.ts';
import { Limiter } from './limiter.ts';
import { Ramp } from './ramp.ts';

export interface RuntimeOptions {
  clock: Clock;
  random: Random;
  transport: Transport;
  cluster: ClusterAccess;
  queues: Queues;
  /** Shown in the cluster, so that commands find the queues. */
  queueAddress?: QueueAddress;
  /** Absent: nothing is kept. */
  history?: History;
  log: Log;
  meter?: Meter;
  /** Who is told when a problem opens, and when it ends. */
  notifiers?: readonly Notifier[];
  /** Where people reach a console. Notices then link to it. */
  uiUrl?: string;
  policy?: Partial<Policy>;
  /** Absent: every namespace. */
  namespace?: string;
  apis?: readonly MachineApi[];
}

/** Everything that the functions of one process share. Nothing in it is needed after a restart. */
export interface Runtime extends Omit<RuntimeOptions, 'transport' | 'cluster'> {
  meter: Meter;
  policy: Policy;
  apis: readonly MachineApi[];
  kube: KubeClient;
  leases: Leases;
  sessions: Sessions;
  limiter: Limiter;
  pace: Pace;
  ramp: Ramp;
  graces: Graces;
  /** Adds to the history, without waiting and without failing. */
  recorder: Recorder;
  /** Of the cluster. Each cloud session has its own. */
  lookups: SharedLookups;
  /** Aborts when the invocation's time is up. */
  signal?: AbortSignal;
  /** Frees this delivery's worker for the next message, since it may now wait for a cloud. */
  stepAside?: () => void;
}

export function createRuntime({ transport, cluster, policy, ...options }: RuntimeOptions): Runtime {
  const { clock, meter = noMeter, apis = [openShiftApi] } = options;
  const kube = new KubeClient(transport, cluster);
  const set = Object.entries(policy ?? {}).filter(([, value]) => value !== undefined);
  const chosen: Policy = { ...DEFAULT_POLICY, ...Object.fromEntries(set) };
  return {
    ...options,
    meter,
    apis,
    policy: chosen,
    kube,
    leases: new Leases(kube, clock),
    sessions: new Sessions({ transport, clock, meter }, chosen.maxCloudCalls),
    limiter: new Limiter(clock, Math.ceil(chosen.maxCloudCalls / 2)),
    pace: new Pace(clock, Math.ceil(chosen.maxCloudCalls / 2)),
    ramp: new Ramp(clock),
    graces: new Graces(clock),
    recorder: new Recorder({ ...options, meter }),
    lookups: new SharedLookups(clock),
  };
}

/** The runtime of one invocation: every call to the cluster, a cloud or a queue ends when `signal` aborts. */
export function runtimeUntil(runtime: Runtime, signal: AbortSignal): Runtime {
  setMaxListeners(0, signal);
  const kube = runtime.kube.until(signal);
  const queues = withSend(runtime.queues, (messages) => runtime.queues.send(messages, signal));
  return { ...runtime, signal, kube, leases: new Leases(kube, runtime.clock), queues };
}

/** The runtime of a command, which has no queue to try again for it when the API server is busy. */
export function patientRuntime(runtime: Runtime): Runtime {
  const kube = runtime.kube.patient(runtime.clock);
  return { ...runtime, kube, leases: new Leases(kube, runtime.clock) };
}
