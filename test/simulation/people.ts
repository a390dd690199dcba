import { SAMPLE_NAMESPACE as NS } from '../../shared/simulator/samples.ts';
import type { Life } from './checker.ts';
import type { Loose, Shape, Wishes } from './dialects.ts';
import type { Stage } from './stage.ts';

export const RECORD = 'machineq.io/record';

const EDITABLE = {
  servers: ['name', 'description', 'tags', 'metadata'],
  ports: ['name', 'description', 'tags'],
  trunks: ['name', 'description', 'tags'],
  volumes: ['name', 'description', 'metadata'],
  floatingIps: ['description', 'tags'],
} as const;
/** Cleared, and changed. */
const EDITS = {
  name: ['', 'renamed'],
  description: ['', 'do not touch'],
  tags: [[], ['audited']],
  metadata: [{}, { owner: 'ops' }],
};

/** Operators, cloud administrators, kubelets and strangers. Each deed tells the checker what it excuses. */
export class People {
  afterJoin: (life: Life) => void = () => undefined;
  /** A shape that this cloud cannot build. */
  impossibleShape: Shape | undefined;
  namespaceDeleted = false;
  /** Whether a Machine may be moved, or lose its record, just now. */
  mayForceSearch = () => true;
  private readonly stage: Stage;
  private addresses = 0;

  constructor(stage: Stage) {
    this.stage = stage;
    const joining = new WeakSet<Life>();
    stage.cluster.onChange(({ plural, object }: Loose) => {
      const life = plural === stage.dialect.plural ? stage.checker.lives.get(object.metadata.name) : undefined;
      if (!life || life.copy || !object.spec.providerID || joining.has(life)) return;
      joining.add(life);
      stage.later(stage.between(500, 8000), () => this.join(life));
    });
  }

  create(name: string, shape: Shape, wishes: Wishes = {}) {
    const { checker, dialect, cluster, clock } = this.stage;
    if (checker.lives.has(name) || this.namespaceDeleted) return;
    const life: Life = {
      name,
      shape,
      wishes,
      bornAt: clock.now(),
      editedFlavors: [],
      floatingIp: `198.18.9.${++this.addresses}`,
    };
    life.badSpec = shape === this.impossibleShape;
    if (life.badSpec) this.harm(life);
    this.did(life, `is created (${shape}) ${JSON.stringify(wishes)}`);
    checker.lives.set(name, life);
    dialect.create(cluster, name, shape, life.floatingIp, wishes);
  }

  /** Gives someone else a server, ports and a volume with exactly this Machine's names. */
  addLookalikes(name: string) {
    const { cloud, checker } = this.stage;
    const ports = [0, 0].map((index) => cloud.admin.addPort({ name: `${name}-${index}` }));
    const server = cloud.admin.addServer({ name, portIds: ports.slice(0, 1) });
    for (const id of [...ports, server, cloud.admin.addVolume({ name: `${name}-root` })]) checker.strangers.add(id);
  }

  delete(life: Life) {
    if (life.deleting) return;
    this.did(life, 'is deleted');
    life.deleting = true;
    this.stage.cluster.delete(this.stage.dialect.plural, NS, life.name);
  }

  deleteNamespace() {
    this.stage.note(() => 'the namespace is deleted');
    this.namespaceDeleted = true;
    for (const life of this.stage.checker.lives.values()) life.deleting = true;
    this.stage.cluster.deleteNamespace(NS);
  }

  editResource(life: Life) {
    const { stage } = this;
    const held = stage.checker.holdings(life);
    const kinds = (Object.keys(EDITABLE) as (keyof typeof EDITABLE)[]).filter((kind) => held[kind].length > 0);
    if (kinds.length === 0) return;
    const kind = stage.pick(kinds);
    const [{ id }, field] = [stage.pick<{ id: string }>(held[kind]), stage.pick(EDITABLE[kind])];
    // Nova does not let a server go without a name.
    const value = kind === 'servers' && field === 'name' ? 'renamed' : stage.pick<unknown>(EDITS[field]);
    this.did(life, `has the ${field} of ${id}, one of its ${kind}, set to ${JSON.stringify(value)}`);
    stage.cloud.admin.edit(id, { [field]: value });
  }

  edit(life: Life, flavor: string) {
    this.did(life, `gets the flavor ${flavor}`);
    life.editedFlavors.push(flavor);
    life.badSpec ||= flavor === 'typo';
    if (life.badSpec) this.harm(life);
    this.patch(life, this.stage.dialect.flavorPatch(flavor));
  }

  dropRecord(life: Life) {
    if (!this.mayForceSearch()) return;
    this.did(life, 'loses its record');
    this.patch(life, { metadata: { annotations: { [RECORD]: null } } });
  }

  copy(life: Life) {
    const name = `copy${life.name}`;
    if (!life.serverId || life.copy || this.namespaceDeleted || this.stage.checker.lives.has(name)) return;
    this.did(life, `is copied to ${name}`);
    this.stage.checker.lives.set(name, {
      name,
      shape: life.shape,
      wishes: life.wishes,
      bornAt: this.stage.clock.now(),
      editedFlavors: [],
      floatingIp: 'none',
      copy: true,
      serverId: life.serverId,
      serverDeleted: true,
    });
    this.stage.cluster.create(this.exported(life, name));
  }

  /** As a restore or `clusterctl move` does it: a new UID, and no status. */
  move(life: Life) {
    const { cluster, dialect } = this.stage;
    if (life.deleting || !this.mayForceSearch()) return;
    this.did(life, 'is moved');
    const object = this.exported(life, life.name);
    life.moving = true;
    this.patch(life, { metadata: { finalizers: null } });
    cluster.delete(dialect.plural, NS, life.name);
    cluster.create(object);
    life.moving = false;
  }

  deleteServer(life: Life) {
    const { checker, cloud, dialect, cluster } = this.stage;
    const [server] = checker.holdings(life).servers;
    if (!server) return;
    this.did(life, `loses server ${server.id}, deleted by hand`);
    life.serverDeleted = true;
    this.harm(life);
    // One that the stock controller booted and never showed leaves no sign on the Machine.
    const known = checker.firstNames.has(server.id) || server.id === life.serverId;
    life.lost ||= known && checker.workingServers(life).some(({ id }) => id === server.id);
    cloud.admin.deleteServer(server.id);
    this.stage.later(this.stage.between(0, 40_000), () => {
      life.nodeStopped = true;
      if (checker.lives.get(life.name) === life && server.id === life.serverId) dialect.stopNode(cluster, life.name);
    });
  }

  deletePort(life: Life) {
    const [port] = this.stage.checker.holdings(life).ports;
    if (!port) return;
    this.did(life, `loses port ${port.id}, deleted by hand`);
    life.portDeleted = true;
    this.stage.cloud.admin.deletePort(port.id);
  }

  hiccup(life: Life, ms: number) {
    const { checker, cloud, clock } = this.stage;
    const [server] = checker.workingServers(life);
    if (!server) return;
    this.did(life, `has its server in ERROR for ${ms} ms`);
    this.harm(life);
    life.errorAt ??= clock.now();
    cloud.admin.setServerStatus(server.id, 'ERROR', 'a hiccup');
    this.stage.later(
      ms,
      () => cloud.server(server.id)?.status === 'ERROR' && cloud.admin.setServerStatus(server.id, 'ACTIVE'),
    );
  }

  private join(life: Life) {
    const { checker, dialect, cluster, clock } = this.stage;
    const alive = checker.lives.get(life.name) === life && !life.deleting && !life.failed;
    if (!alive || !checker.workingServers(life).some(({ id }) => id === life.serverId)) return;
    this.did(life, 'joins');
    Object.assign(life, { joinedAt: clock.now(), nodeStopped: false });
    dialect.join(cluster, life.name, checker.machine(life).spec.providerID);
    this.afterJoin(life);
  }

  private harm(life: Life) {
    life.harmedAt ??= this.stage.clock.now();
  }

  private exported(life: Life, name: string) {
    const { apiVersion, kind, metadata, spec } = this.stage.checker.machine(life);
    const { namespace, labels, annotations, finalizers, ownerReferences } = metadata;
    return { apiVersion, kind, spec, metadata: { name, namespace, labels, annotations, finalizers, ownerReferences } };
  }

  private patch({ name }: Life, patch: object) {
    this.stage.cluster.patch(this.stage.dialect.plural, NS, name, patch);
  }

  private did({ name }: Life, what: string) {
    this.stage.checker.changes++;
    this.stage.note(() => `${name} ${what}`);
  }
}
