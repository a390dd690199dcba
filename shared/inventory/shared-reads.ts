import { carriesMark, searchTag } from '../lifecycle/marks.ts';
import type { Owner } from '../lifecycle/record.ts';
import { Compute } from '../openstack/compute.ts';
import { OpenStackError } from '../openstack/faults.ts';
import { Networking } from '../openstack/network.ts';
import type { Lookup, Port, Server } from '../openstack/resources.ts';
import type { Session } from '../openstack/session.ts';
import type { Wire } from '../openstack/wire.ts';
import { Batcher } from '../platform/batcher.ts';

/** A list of servers is slow once deletions are under way, so the first ones should serve as many Machines as they can. */
const GATHER_SERVERS = { lullMs: 150, atMostMs: 750 };
/** Those that one survey woke come close together. */
const GATHER_PORTS = { lullMs: 50, atMostMs: 200 };
const badRequest = (error: unknown): boolean => error instanceof OpenStackError && [400, 414].includes(error.status);
const bySession = new WeakMap<Session, SharedReads>();

export function sharedReads(session: Session): SharedReads {
  const reads = bySession.get(session) ?? new SharedReads(session);
  bySession.set(session, reads);
  return reads;
}

/**
 * Reads that the Machines of one scale-up or scale-down can make together. Each is as fresh as one made alone.
 * While a service is down they are made alone, or a whole batch would hang with the one call that tests it.
 */
class SharedReads {
  private readonly wire: Wire;
  private readonly compute: Compute;
  private readonly network: Networking;
  private readonly ports: Batcher<Port>;
  private readonly servers: Batcher<Server>;

  constructor(session: Session) {
    const { clock } = session;
    this.wire = session.wire;
    this.network = new Networking(session);
    this.compute = new Compute(session);
    this.ports = new Batcher((name) => this.network.ports({ name }), badRequest, { clock, ...GATHER_PORTS });
    this.servers = new Batcher((anyTag) => this.compute.servers({ anyTag }), badRequest, { clock, ...GATHER_SERVERS });
  }

  async portsNamed(names: readonly string[]): Promise<Port[]> {
    const alone = this.wire.breakerOf('Neutron').isDown;
    const found = await (alone ? this.network.ports({ name: names }) : this.ports.ask(names));
    return found.filter(({ name }) => names.includes(name));
  }

  /** A list can show that a server is there and is ours. Only a read by id can show that it is not. */
  async expectedServer(id: string, owner: Owner): Promise<Lookup<Server>> {
    if (this.wire.breakerOf('Nova').isDown) return this.compute.server(id);
    const listed = (await this.servers.ask([searchTag(owner)])).find(
      (server) => server.id === id && carriesMark(server, owner),
    );
    return listed ? { kind: 'found', value: listed } : this.compute.server(id);
  }
}
