import { TransientError } from '../errors/errors.ts';
import { follow } from '../kubernetes/follow.ts';
import type { KubeObject } from '../kubernetes/objects.ts';
import { refText } from '../lifecycle/dead-letter.ts';
import { untouchable } from '../lifecycle/route.ts';
import { readWithRelated } from '../machines/list.ts';
import type { MachineApi } from '../machines/machine-api.ts';
import { SECOND } from '../platform/clock.ts';
import { mapPooled } from '../platform/concurrency.ts';
import { dryRun } from '../reconcile/dry-run.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import type { Steps } from '../reconcile/step.ts';

const AT_ONCE = 4;

/** Logs what the controller would do to each Machine, whenever that changes. Each relist looks at all of them again. */
export async function observe(runtime: Runtime, steps: Steps, signal: AbortSignal): Promise<void> {
  const { apis, namespace, policy, clock, log, meter } = runtime;
  const pending = new Map<string, { api: MachineApi; object: KubeObject }>();
  const said = new Map<string, string>();

  const look = async ([key, { api, object }]: [string, { api: MachineApi; object: KubeObject }]): Promise<void> => {
    const view = await readWithRelated(runtime, api, object);
    const aside = untouchable(view.machine);
    const last = aside ? undefined : (await dryRun(runtime, steps, api, view)).at(-1);
    const summary = last?.summary ?? `Nothing: ${aside}`;
    if (said.get(key) === summary) return;
    said.set(key, summary);
    const would = last?.action ?? (last && last.outcome.kind !== 'done' ? last.outcome.kind : 'nothing');
    const fields = {
      machine: refText(view.machine.ref),
      would,
      serverId: last?.record.attempt?.serverId,
      warnings: view.machine.warnings,
    };
    log[would === 'fail' || would === 'retry' ? 'warn' : 'info'](fields, `Would do: ${summary}`);
  };
  const lookOrPutOff = (entry: Parameters<typeof look>[0]): Promise<void> =>
    look(entry).catch(async (error: unknown) => {
      if (!(error instanceof TransientError)) throw error;
      log.warn({ code: error.code }, error.message);
      if (!pending.has(entry[0])) pending.set(...entry);
      await clock.sleep(5 * SECOND, signal);
    });
  const work = async (): Promise<void> => {
    while (!signal.aborted) {
      const due = [...pending];
      pending.clear();
      await mapPooled(due, AT_ONCE, async (entry) => signal.aborted || lookOrPutOff(entry));
      await clock.sleep(SECOND, signal);
    }
  };
  const watches = apis.map((api) => {
    const follower = {
      changed: (key: string, object: KubeObject) => void pending.set(key, { api, object }),
      removed: (key: string) => void [pending.delete(key), said.delete(key)],
      current: () => meter.heartbeat(),
      absent: api.optional ? () => undefined : undefined,
    };
    return follow(runtime, { ...api.resource, namespace }, { labelSelector: policy.selector }, follower, signal);
  });
  await Promise.all([...watches, work()]);
}
