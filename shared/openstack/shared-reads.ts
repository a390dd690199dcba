import { carriesMark, searchTag } from '../lifecycle/marks.ts';
import type { Owner } from '../lifecycle/record.ts';
import type { Lookup, Port, Server } from '../lifecycle/resources.ts';
import { Batcher } from '../platform/batcher.ts';
import { Compute } from './compute.ts';
import { Refusal } from './errors.ts';
import { Networking } from './network.ts';
import type { Session } from './session.ts';

/** A list of servers is slow once deletions are under way, so the first ones should serve as many Machines as they can. */
const GATHER_SERVERS = { lullMs: 150, atMostMs: 750 };
/** Those that one survey woke come close together. */
const GATHER_PORTS = { lullMs: 50, atMostMs: 200 };
const badRequest = (error: unknown): boolean => error instanceof Refusal && [400, 414].includes(error.status);
const bySession = new WeakMap<Session, SharedReads>();

export function sharedReads(session: Session): SharedReads {
  const reads = bySession.get(session) ?? new SharedReads(session);
  bySession.set(session, reads);
  return reads;
}

/** Reads that the Machines of one scale-up or scale-down can make together. Each is as fresh as one made alone. */
class SharedReads {
  private readonly compute: Compute;
  private readonly ports: Batcher<Port>;
  private readonly servers: Batcher<Server>;

  constructor(session: Session) {
    const { clock } = session;
    const network = new Networking(session);
    this.compute = new Compute(session);
    this.ports = new Batcher((name) => network.ports({ name }), badRequest, { clock, ...GATHER_PORTS });
    this.servers = new Batcher((anyTag) => this.compute.servers({ anyTag }), badRequest, { clock, ...GATHER_SERVERS });
  }

  async portsNamed(names: readonly string[]): Promise<Port[]> {
    return (await this.ports.ask(names)).filter(({ name }) => names.includes(name));
  }

  /** A list can show that a server is there and is ours. Only a read by id can show that it is not. */
  async expectedServer(id: string, owner: Owner): Promise<Lookup<Server>> {
    const listed = (await this.servers.ask([searchTag(owner)])).find(
      (server) => server.id === id && carriesMark(server, owner),
    );
    return listed ? { kind: 'found', value: listed } : this.compute.server(id);
  }
}
