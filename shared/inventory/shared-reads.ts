import { carriesMark, searchTag } from '../lifecycle/marks.ts';
import type { Owner } from '../lifecycle/record.ts';
import { type Cloud, cloudOf } from '../openstack/cloud.ts';
import { OpenStackError } from '../openstack/faults.ts';
import type { Lookup, Port, Server } from '../openstack/resources.ts';
import type { Session } from '../openstack/session.ts';
import type { Wire } from '../openstack/wire.ts';
import { Batcher } from '../platform/batcher.ts';

/** A list of servers is slow once deletions are under way, so the first ones should serve as many Machines as they can. */
const GATHER_SERVERS = { lullMs: 150, atMostMs: 750 };
/** Those that one cloud scan woke come close together. */
const GATHER_PORTS = { lullMs: 50, atMostMs: 200 };
const badRequest = (error: unknown): boolean => error instanceof OpenStackError && [400, 414].includes(error.status);
const byWire = new WeakMap<Wire, SharedReads>();

export function sharedReads(session: Session): SharedReads {
  const reads = byWire.get(session.wire) ?? new SharedReads(session);
  byWire.set(session.wire, reads);
  reads.cloud = cloudOf(session);
  return reads;
}

/**
 * Reads that the Machines of one scale-up or scale-down can make together. Each is as fresh as one made alone.
 * While a service is down they are made alone, or a whole batch would hang with the one call that tests it.
 */
class SharedReads {
  /** The latest caller's, since an earlier one's time may be up. */
  cloud: Cloud;
  private readonly wire: Wire;
  private readonly ports: Batcher<Port>;
  private readonly servers: Batcher<Server>;

  constructor(session: Session) {
    const { clock } = session;
    this.wire = session.wire;
    this.cloud = cloudOf(session);
    this.ports = new Batcher((name) => this.cloud.network.ports({ name }), badRequest, { clock, ...GATHER_PORTS });
    this.servers = new Batcher((anyTag) => this.cloud.compute.servers({ anyTag }), badRequest, {
      clock,
      ...GATHER_SERVERS,
    });
  }

  async portsNamed(names: readonly string[]): Promise<Port[]> {
    const alone = this.wire.breakerOf('Neutron').isDown;
    const found = await (alone ? this.cloud.network.ports({ name: names }) : this.ports.ask(names));
    return found.filter(({ name }) => names.includes(name));
  }

  /** A list can show that a server is there and is ours. Only a read by id can show that it is not. */
  async expectedServer(id: string, owner: Owner): Promise<Lookup<Server>> {
    if (this.wire.breakerOf('Nova').isDown) return this.cloud.compute.server(id);
    const listed = (await this.servers.ask([searchTag(owner)])).find(
      (server) => server.id === id && carriesMark(server, owner),
    );
    return listed ? { kind: 'found', value: listed } : this.cloud.compute.server(id);
  }
}
