import { withCaposWork } from '../inventory/adopt-from-capo.ts';
import { type Inventory, resourcesIn } from '../inventory/inventory.ts';
import { type Scope, takeInventory } from '../inventory/take-inventory.ts';
import type { Situation } from '../lifecycle/situation.ts';
import type { MachineApi, MachineView } from '../machines/machine-api.ts';
import { type Cloud, cloudOf } from '../openstack/cloud.ts';
import type { CallLimits } from '../openstack/wire.ts';
import { connect, type Connection } from './credentials.ts';
import type { Runtime } from './runtime.ts';

/** What a step plans with: one Machine as it was read, and the way to its cloud. */
export class Context {
  readonly runtime: Runtime;
  readonly view: MachineView;
  readonly situation: Situation;
  readonly api: MachineApi;
  private connection: Connection | undefined;

  constructor(runtime: Runtime, api: MachineApi, view: MachineView, situation: Situation) {
    this.runtime = runtime;
    this.api = api;
    this.view = view;
    this.situation = situation;
  }

  /** Logs in when it is first needed, since some steps must work without credentials. */
  async connect(): Promise<Connection> {
    return (this.connection ??= await connect(this.runtime, this.api, this.situation.machine, this.situation.record));
  }

  async cloud(limits: CallLimits = {}): Promise<Cloud> {
    return cloudOf((await this.connect()).session.within(limits));
  }

  /** What the cloud holds for the Machine, and the situation to decide in. Its record may call for a search. */
  async look(scope: Omit<Scope, 'onRecord'>): Promise<{ inventory: Inventory; situation: Situation }> {
    const { session, cloud, onRecord } = await this.connect();
    const client = cloudOf(session);
    const first = await takeInventory(client, this.situation, { ...scope, onRecord });
    const adopting = await withCaposWork(client, this.situation, first);
    const situation = adopting ? { ...this.situation, record: adopting } : this.situation;
    const inventory = adopting ? await takeInventory(client, situation, { everything: true, onRecord }) : first;
    // Credentials go on record only once they are known to lead to this Machine's resources.
    const proven = onRecord || resourcesIn(inventory).length > 0 || inventory.pointer?.kind === 'gone';
    return { inventory, situation: proven ? { ...situation, record: { ...situation.record, cloud } } : situation };
  }
}
