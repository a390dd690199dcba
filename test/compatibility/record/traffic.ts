import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { forwardHandler } from '../../../shared/index.ts';
import { type Loose, World } from '../../support/world.ts';
import { NAME } from '../snapshot.ts';

/** Keeps the first message and the first dead letter of each shape that any watched world sends. */
export class Traffic {
  readonly messages: Record<string, Loose> = {};
  readonly letters: Record<string, Loose> = {};

  readonly watch = <W extends World>(world: W) => {
    const send = world.queues.send.bind(world.queues);
    world.queues.send = (outgoing) => {
      for (const { queue, body } of outgoing) if (body.startsWith('{')) this.keep(queue, JSON.parse(body));
      return send(outgoing);
    };
    return world;
  };

  /** Brings about the kinds that no Machine's ordinary life has. */
  async provokeTheRest() {
    const world = this.watch(new World({ policy: { linkNodes: true } }));
    world.cluster.create(parse(readFileSync('test/checks/fixtures/workers.yaml', 'utf8')));
    await world.queues.send([{ queue: 'create', body: 'not JSON' }]);
    world.apply(NAME);
    await world.reach(NAME, 'Provisioned');
    const { providerID } = world.machine(NAME).spec;
    world.cluster.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: NAME }, spec: { providerID } });
    await world.reach(NAME, 'Running');
    world.cluster.deny({ verb: 'patch' });
    world.delete(NAME);
    await world.runFor({ minutes: 15 });
    const remote = this.watch(new World({ start: false }));
    void forwardHandler(remote.runtime())({ remote: true, seconds: 1 }, {});
    await remote.runFor({ seconds: 2 });
    // What the queue itself makes of a wake-up that no function finishes with.
    this.letters.moved = this.messages['wake change'].message;
  }

  private keep(queue: string, message: Loose) {
    const { kind, why, node, full, machine, namespace, serverId } = message;
    const name = (...words: unknown[]) => words.filter(Boolean).join(' ');
    if (queue === 'dead-letter')
      this.letters[name(kind, serverId && 'with a server', !machine && namespace && 'namespace')] ??= message;
    else if (message.try) this.messages['wake again'] ??= { queue, message };
    else this.messages[name(kind, why, node && 'with a node', full && 'in full')] ??= { queue, message };
  }
}
