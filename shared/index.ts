// The package's main export. Every name here is a promise of compatibility, so add one only for a need.
export { runAll } from '../functions/all.ts';
export { createHandler } from '../functions/create/handler.ts';
export { deleteHandler } from '../functions/delete/handler.ts';
export { forwardHandler, type ForwardHandler } from '../functions/forward/handler.ts';
export { pollHandler } from '../functions/poll/handler.ts';
export { retryHandler } from '../functions/retry.ts';
export type { ClusterAccess } from './kubernetes/client.ts';
export { type ClusterConfig, loadKubeconfig } from './kubernetes/kubeconfig.ts';
export type { PublicPolicy as Policy } from './lifecycle/policy.ts';
export { type Clock, systemClock } from './platform/clock.ts';
export { HttpTransport } from './platform/http-transport.ts';
export type { Log } from './platform/log.ts';
export { type Random, systemRandom } from './platform/random.ts';
export type { Transport } from './platform/transport.ts';
export { EmbeddedQueues, type EmbeddedQueuesOptions } from './queue/embedded.ts';
export type { Queues } from './queue/queues.ts';
export type { QueueHandler } from './reconcile/queue-handler.ts';
export { createRuntime, type Runtime, type RuntimeOptions } from './reconcile/runtime.ts';
