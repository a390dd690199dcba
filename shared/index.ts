// The package's main export. Every name here is a promise of compatibility, so add one only for a need.
export { runAll } from '../functions/all.ts';
export { createHandler } from '../functions/create.ts';
export { deleteHandler } from '../functions/delete.ts';
export { forwardHandler, type ForwardHandler } from '../functions/forward.ts';
export { pollHandler } from '../functions/poll.ts';
export { retryHandler } from '../functions/retry.ts';
export type { ClusterAccess } from './kubernetes/client.ts';
export { type ClusterConfig, loadKubeconfig } from './kubernetes/kubeconfig.ts';
export type { Policy } from './lifecycle/policy.ts';
export { type Clock, systemClock } from './platform/clock.ts';
export { HttpTransport } from './platform/http-transport.ts';
export type { Log } from './platform/log.ts';
export { type Random, systemRandom } from './platform/random.ts';
export type { Transport } from './platform/transport.ts';
export { EmbeddedQueues, type EmbeddedQueuesOptions } from './queue/embedded.ts';
export type { Queues } from './queue/queues.ts';
export type { QueueHandler } from './steps/queue-handler.ts';
export { createRuntime, type Runtime, type RuntimeOptions } from './steps/runtime.ts';
