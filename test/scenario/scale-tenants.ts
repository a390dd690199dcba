import { setMaxListeners } from 'node:events';
import { onTestFinished } from 'vitest';
import { createHandler } from '../../functions/create/handler.ts';
import { deleteHandler } from '../../functions/delete/handler.ts';
import { forwardHandler } from '../../functions/forward/handler.ts';
import { pollHandler } from '../../functions/poll/handler.ts';
import { retryHandler } from '../../functions/retry.ts';
import { VISIBILITY_SECONDS } from '../../infra/timing.ts';
import { MINUTE } from '../../shared/platform/clock.ts';
import { MAX_BATCH, WORK_QUEUES, type WorkQueue } from '../../shared/queue/queues.ts';
import { runtimeUntil } from '../../shared/reconcile/runtime.ts';
import { SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { named } from '../support/named.ts';
import { CLOUD, type Loose, World } from '../support/world.ts';

export const SHAPES = ['one process', 'Lambda'] as const;
export type Shape = (typeof SHAPES)[number];

const HANDLERS = { create: createHandler, poll: pollHandler, delete: deleteHandler, retry: retryHandler };
const INVOCATIONS = 4;
/** The first cloud's host name, as in a lab. */
const OTHER_CLOUD = `${CLOUD}:8443`;

/** Two clouds, and namespaces with a project each. */
export class TenantWorld extends World {
  readonly otherCloud = new SimulatedCloud({ clock: this.clock, random: this.random, origin: OTHER_CLOUD });
  longestInvocationMinutes = 0;
  private readonly phases = new Map<string, string | undefined>();
  private readonly lastTrips = new Map<string, string[]>();
  private trips = 0;

  constructor(shape: Shape, policy = {}) {
    super({ start: shape === 'one process', policy });
    this.network.logging = false;
    this.network.attach(OTHER_CLOUD, this.otherCloud);
    this.cluster.onChange(({ type, object: { kind, metadata, status } }: Loose) => {
      if (kind === 'Machine')
        this.phases.set(`${metadata.namespace}/${metadata.name}`, type === 'DELETED' ? 'gone' : status?.phase);
    });
    if (shape === 'Lambda') this.startLambda();
  }

  addTenant(namespace: string, cloud = this.cloud, edit = (cloudsYaml: string) => cloudsYaml) {
    cloud.setup.addProject(namespace);
    for (const secret of sampleSecrets(edit(cloud.cloudsYaml(namespace)), namespace)) this.cluster.create(secret);
  }

  applyIn(namespace: string, names: string[]) {
    for (const name of names) this.cluster.create(sampleMachine(name, {}, namespace));
  }

  deleteIn(namespace: string, names: string[]) {
    for (const name of names) this.cluster.delete('machines', namespace, name);
  }

  /** Answers with the time that it took. */
  async reachIn(namespace: string, names: string[], phase: string, minutes = 10) {
    const began = this.clock.now();
    const done = () => names.every((name) => this.phases.get(`${namespace}/${name}`) === phase);
    await this.until(`the Machines in ${namespace} are ${phase}`, done, minutes);
    return this.clock.now() - began;
  }

  /** The times that three Machines take to come up, and then the three from the last trip to go. */
  async roundTrip(namespace: string) {
    const [old = [], names] = [this.lastTrips.get(namespace), named(`trip-${this.trips++}`, 3)];
    this.lastTrips.set(namespace, names);
    this.applyIn(namespace, names);
    const up = await this.reachIn(namespace, names, 'Provisioned');
    this.deleteIn(namespace, old);
    return { up, down: await this.reachIn(namespace, old, 'gone') };
  }

  private startLambda() {
    const [life, stop] = [{ dead: false }, new AbortController()];
    setMaxListeners(0, stop.signal);
    onTestFinished(() => {
      life.dead = true;
      stop.abort();
    });
    void forwardHandler(this.runtime({}, life))({}, { signal: stop.signal });
    for (const queue of WORK_QUEUES)
      for (let count = 0; count < INVOCATIONS; count++) void this.container(queue, life, stop.signal);
  }

  /** It has its own memory, and takes no batch until every record of the last has ended. */
  private async container(queue: WorkQueue, life: { dead: boolean }, signal: AbortSignal) {
    const handler = HANDLERS[queue](runtimeUntil(this.runtime({}, life), new AbortController().signal));
    const options = { max: MAX_BATCH, waitSeconds: 20, visibilitySeconds: VISIBILITY_SECONDS, signal };
    while (!signal.aborted) {
      const batch = await this.queues.receive(queue, options);
      const began = this.clock.now();
      const { batchItemFailures } = await handler(
        { Records: batch.map(({ id, body }) => ({ messageId: id, body })) },
        {},
      );
      this.longestInvocationMinutes = Math.max(this.longestInvocationMinutes, (this.clock.now() - began) / MINUTE);
      for (const { id, receipt } of batch)
        if (!batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === id))
          await this.queues.remove(queue, receipt);
    }
  }
}
