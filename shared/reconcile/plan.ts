import { decideBeforeCreate, decideCreate } from '../../functions/create/decide.ts';
import { decideDrain, decideHooks, needsDrain } from '../../functions/delete/decide-drain.ts';
import { clearedInventory, decideDelete } from '../../functions/delete/decide.ts';
import { observeDrain } from '../../functions/delete/drain.ts';
import { joinedBalancers, withApiEndpoint } from '../../functions/poll/api-endpoint.ts';
import { decideLeaving } from '../../functions/poll/decide-api-endpoint.ts';
import { decidePoll, needsNodes } from '../../functions/poll/decide.ts';
import { decideSearch } from '../inventory/adopt.ts';
import { EMPTY_INVENTORY, type Inventory, mayOwnResources, resourcesIn } from '../inventory/inventory.ts';
import { ownsServer } from '../inventory/ownership.ts';
import { readPointer, takeInventory } from '../inventory/take-inventory.ts';
import { secretReader } from '../kubernetes/secrets.ts';
import { admit, readmit } from '../lifecycle/admit.ts';
import { freezeOn } from '../lifecycle/controls.ts';
import type { Decision, Situation } from '../lifecycle/decision.ts';
import { currentRecord, serverIdOf } from '../lifecycle/machine.ts';
import { commonTags } from '../lifecycle/marks.ts';
import { stepOf } from '../lifecycle/route.ts';
import type { MachineApi, MachineView } from '../machines/machine-api.ts';
import { findNodes } from '../machines/nodes.ts';
import { cloudOf } from '../openstack/cloud.ts';
import { resolve } from '../openstack/resolve.ts';
import type { Session } from '../openstack/session.ts';
import { connect, type Connection } from './credentials.ts';
import { outcomeOfError } from './error-outcome.ts';
import type { Runtime } from './runtime.ts';
import { readControls } from './safety/controls.ts';
import { takeOverStateIn } from './safety/take-over.ts';
import { isDrastic, withhold } from './safety/withhold.ts';

export interface Planned extends Decision {
  nonce: string;
  session?: Session;
  inventory?: Inventory;
}

/** Observes and decides the Machine's next step. It only reads, so commands that explain or rehearse use it too. */
export async function planStep(
  runtime: Runtime,
  api: MachineApi,
  view: MachineView,
  justMade?: Inventory,
): Promise<Planned> {
  const { machine } = view;
  const nonce = runtime.random.hex(16);
  const stored = currentRecord(machine);
  const takeOver = await takeOverStateIn(runtime, api, machine.ref.namespace);
  const epoch = takeOver.acts ? takeOver.epoch : undefined;
  if (!stored) return { ...admit(machine, runtime.clock.now(), epoch), nonce };
  const readmission = readmit(machine, stored, runtime.clock.now(), epoch);
  if (readmission) return { ...readmission, nonce };

  // Until something carries the cluster's mark, the label that it comes from may still be added or corrected.
  const unmarked = stored.owner.cluster === '' || stored.footprint === undefined;
  const record = unmarked ? { ...stored, owner: { ...stored.owner, cluster: machine.cluster } } : stored;
  // The time is taken before looking: "nothing is there, and the grace is over" must hold in that order.
  const planner = new Planner(runtime, api, view, {
    machine,
    record,
    nonce,
    policy: runtime.policy,
    now: runtime.clock.now(),
  });
  const decision = await planner[stepOf(machine)](justMade).catch((error: unknown): Decision => {
    const outcome = outcomeOfError(runtime, machine, error);
    const verb = outcome.kind === 'fail' ? 'Fail the Machine' : 'Try again later';
    return { summary: `${verb}: ${outcome.cause.message}`, record, outcome };
  });
  // Read last and never remembered, so that a freeze takes hold of the very next change.
  const controls = isDrastic(record, decision) ? await readControls(runtime, machine.ref.namespace) : undefined;
  const frozen = controls && freezeOn(controls, [machine.credentials, record.cloud?.credentials]);
  return {
    ...(frozen ? withhold(record, decision, frozen) : decision),
    nonce,
    session: planner.connection?.session,
    inventory: planner.inventory,
  };
}

class Planner {
  connection: Connection | undefined;
  inventory: Inventory | undefined;
  private readonly runtime: Runtime;
  private readonly api: MachineApi;
  private readonly view: MachineView;
  private situation: Situation;

  constructor(runtime: Runtime, api: MachineApi, view: MachineView, situation: Situation) {
    this.runtime = runtime;
    this.api = api;
    this.view = view;
    this.situation = situation;
  }

  /** `justMade`: what this very delivery has created, which need not be read back. */
  async create(justMade?: Inventory): Promise<Decision> {
    const early = decideBeforeCreate(this.situation);
    if (early) return early;
    const { runtime, view } = this;
    const { machine, record } = this.situation;
    const serverSpec = await view.serverSpec(runtime);
    const userData = await view.userData(
      secretReader(runtime.kube, machine.ref.namespace, runtime.policy.allowedSecretNamespaces),
    );
    const { session, cloud } = await this.connect();
    const plan = await resolve(cloudOf(session), machine.ref.name, serverSpec, commonTags(record.owner, serverSpec));
    const inventory = justMade ?? (record.footprint ? await this.look(true) : EMPTY_INVENTORY);
    const situation = { ...this.situation, record: { ...record, cloud }, now: runtime.clock.now() };
    return decideCreate(situation, { plan, userData, inventory });
  }

  async poll(): Promise<Decision> {
    const { machine, record } = this.situation;
    if (record.failure && (record.search || !record.cloud))
      return decidePoll(this.situation, { inventory: EMPTY_INVENTORY, nodes: [] });
    const inventory = await this.look(record.search === true || record.openUntil !== undefined);
    if (record.search) return decideSearch(this.situation, inventory);
    const serverIds = [inventory.pointer ?? [], inventory.otherServers].flat().map(({ id }) => id);
    const witness = serverIds.length > 0 && needsNodes(this.situation, inventory);
    const nodes = witness ? await findNodes(this.runtime.kube, machine, serverIds) : [];
    const verdict = decidePoll(this.situation, { inventory, nodes });
    return withApiEndpoint(cloudOf((await this.connect()).session), inventory, this.situation, verdict);
  }

  async delete(): Promise<Decision> {
    const { machine, record } = this.situation;
    const hooked = decideHooks(this.situation);
    if (hooked) return hooked;
    if (needsDrain(this.situation) && !record.search) {
      return decideDrain(this.situation, await observeDrain(this.runtime, this.situation, await this.proveServer()));
    }
    if (record.footprint?.balancers && !record.search && !record.cleared) {
      const leaving = decideLeaving(
        this.situation,
        await joinedBalancers(cloudOf((await this.connect()).session), record),
      );
      if (leaving) return leaving;
    }
    const inventory = mayOwnResources(this.situation)
      ? await this.look(true, !record.search)
      : clearedInventory(record);
    if (record.search) return decideSearch(this.situation, inventory);
    const decision = decideDelete(this.situation, { inventory, node: undefined });
    if (decision.effect?.kind !== 'release' || !inventory.pointer || machine.remoteNodes) return decision;
    const nodes = await findNodes(this.runtime.kube, machine, [inventory.pointer.id]);
    return decideDelete(this.situation, { inventory, node: nodes.at(-1) });
  }

  /** Enough to tell whose Node it is. A drain takes many steps, which share one read. */
  private async proveServer(): Promise<Inventory['pointer']> {
    const { machine, record } = this.situation;
    const id = serverIdOf(machine, record);
    if (id === undefined) return undefined;
    const { session, onRecord } = await this.connect();
    const read = await session.share('Nova', ['server', id], () =>
      readPointer(cloudOf(session), this.situation, id, true),
    );
    if (read.kind === 'gone') return onRecord ? { kind: 'gone', id } : (await this.look(false)).pointer;
    return { kind: ownsServer(read.value, record) ? 'found' : 'foreign', id, server: read.value };
  }

  private async connect(): Promise<Connection> {
    this.connection ??= await connect(this.runtime, this.api, this.situation.machine, this.situation.record);
    return this.connection;
  }

  private async look(everything: boolean, serverFirst = false): Promise<Inventory> {
    const { session, cloud, onRecord } = await this.connect();
    const inventory = await takeInventory(cloudOf(session), this.situation, { onRecord, everything, serverFirst });
    // Credentials go on record only once they are known to lead to this Machine's resources.
    if (onRecord || resourcesIn(inventory).length > 0 || inventory.pointer?.kind === 'gone') {
      this.situation = { ...this.situation, record: { ...this.situation.record, cloud } };
    }
    this.inventory = inventory;
    return inventory;
  }
}
