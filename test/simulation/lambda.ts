import { createHandler } from '../../functions/create/handler.ts';
import { deleteHandler } from '../../functions/delete/handler.ts';
import { forwardHandler } from '../../functions/forward/handler.ts';
import { CloudScanner } from '../../functions/poll/cloud-scan.ts';
import { pollHandler } from '../../functions/poll/handler.ts';
import { retryHandler } from '../../functions/retry.ts';
import {
  FORWARD_EVERY_SECONDS,
  FORWARD_FOR_SECONDS,
  FORWARD_TIMEOUT_SECONDS,
  STEP_TIMEOUT_SECONDS,
  VISIBILITY_SECONDS,
} from '../../infra/timing.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { type Delivery, MAX_BATCH, WORK_QUEUES, type WorkQueue } from '../../shared/queue/queues.ts';
import { type Runtime, runtimeUntil } from '../../shared/reconcile/runtime.ts';
import { Process } from './process.ts';
import type { Stage } from './stage.ts';

/** A handler is built for each invocation, to bind it to that one's signal. What it remembers belongs to the container. */
const scanners = new WeakMap<Runtime['sessions'], CloudScanner>();
function pollInContainer(runtime: Runtime) {
  if (!scanners.has(runtime.sessions)) scanners.set(runtime.sessions, new CloudScanner(runtime.clock));
  return pollHandler(runtime, scanners.get(runtime.sessions));
}

const HANDLERS = { create: createHandler, poll: pollInContainer, delete: deleteHandler, retry: retryHandler };
const MAX_CONCURRENCY = 4;
/** The handlers give up this long before Lambda would stop them. */
const EARLY_MS = 2 * SECOND;

/** The stack as AWS runs it: five functions that share no memory, four event source mappings and a schedule. */
export function startLambda(stage: Stage) {
  for (const queue of WORK_QUEUES) void mapQueue(stage, queue);
  void schedule(stage);
}

/** One function's containers. Each serves one invocation at a time, and is frozen in between. */
class LambdaFunction {
  private readonly stage: Stage;
  private readonly name: string;
  private readonly idle = new Set<Process>();
  private readonly onCrash = new Map<Process, () => void>();

  constructor(stage: Stage, name: string) {
    this.stage = stage;
    this.name = name;
  }

  /** Has no result if the time ran out or the container crashed. middy's timer is a real one, so this stands in for it. */
  async invoke<T>(timeoutSeconds: number, handle: (runtime: Runtime, signal: AbortSignal) => Promise<T>) {
    const { stage, name } = this;
    const container = await this.container();
    if (!stage.processes.has(container)) return undefined;
    const [timeUp, over] = [new AbortController(), new AbortController()];
    // A slow cloud can use up the time at any point of a step.
    const limitMs = stage.stormy && stage.chance(0.1) ? stage.between(1, 600) : timeoutSeconds * SECOND - EARLY_MS;
    this.onCrash.set(container, () => over.abort('crashed'));
    container.thaw();
    let result: { value: T } | undefined;
    void handle(runtimeUntil(container.runtime, timeUp.signal), timeUp.signal)
      .then((value) => (result = { value }))
      .catch((error) => stage.checker.violate('no crash', String(error?.stack)))
      .finally(() => over.abort('returned'));
    await stage.clock.sleep(limitMs, over.signal);

    if (!over.signal.aborted) stage.note(() => `an invocation of ${name} times out`);
    container.freeze();
    if (!result) timeUp.abort(Object.assign(new Error('the time is up'), { name: 'Injected' }));
    if (stage.processes.has(container)) this.idle.add(container);
    return result;
  }

  private async container() {
    const { stage, idle } = this;
    if (idle.size > 0 && (idle.size >= MAX_CONCURRENCY || !stage.chance(0.05))) {
      const warm = stage.pick([...idle]);
      idle.delete(warm);
      return warm;
    }
    await stage.clock.sleep(stage.between(200, 1500));
    const cold: Process = new Process(stage, 0, () => {
      idle.delete(cold);
      this.onCrash.get(cold)?.();
    });
    return cold;
  }
}

async function mapQueue(stage: Stage, queue: WorkQueue) {
  const { queues } = stage;
  const lambda = new LambdaFunction(stage, queue);
  const deliver = async (batch: Delivery[]) => {
    const Records = batch.map(({ id, body }) => ({ messageId: id, body }));
    const result = await lambda.invoke(STEP_TIMEOUT_SECONDS, (runtime) => HANDLERS[queue](runtime)({ Records }, {}));
    // What failed is left to its visibility timeout.
    const failed = result?.value.batchItemFailures.map(({ itemIdentifier }) => itemIdentifier);
    for (const { id, receipt } of batch) if (failed && !failed.includes(id)) await queues.remove(queue, receipt);
  };
  const running = new Set<Promise<unknown>>();
  for (;;) {
    if (running.size >= MAX_CONCURRENCY) await Promise.race(running);
    // Messages gather while the poller is away.
    if (stage.chance(0.2)) await stage.clock.sleep(stage.between(0, SECOND));
    const batch = await queues.receive(queue, {
      max: MAX_BATCH,
      waitSeconds: 20,
      visibilitySeconds: VISIBILITY_SECONDS,
    });
    if (batch.length === 0) continue;
    const work: Promise<unknown> = deliver(batch).finally(() => running.delete(work));
    running.add(work);
  }
}

async function schedule(stage: Stage) {
  const { clock } = stage;
  const lambda = new LambdaFunction(stage, 'forward');
  const run = async (seconds: number) => {
    const once = () =>
      lambda.invoke(FORWARD_TIMEOUT_SECONDS, (runtime, signal) => forwardHandler(runtime)({ seconds }, { signal }));
    if (!(await once())) await clock.sleep(MINUTE).then(once);
  };
  // Histories are short, so many begin near the end of a run. In some, the next one is missed.
  const left = stage.pick([2, 10, 75, FORWARD_FOR_SECONDS]);
  void run(left);
  const overlap = FORWARD_FOR_SECONDS - FORWARD_EVERY_SECONDS;
  await clock.sleep((left - overlap + (stage.chance(0.3) ? FORWARD_EVERY_SECONDS : 0)) * SECOND);
  for (;;) {
    void clock.sleep(stage.between(0, MINUTE)).then(() => run(FORWARD_FOR_SECONDS));
    await clock.sleep(FORWARD_EVERY_SECONDS * SECOND);
  }
}
