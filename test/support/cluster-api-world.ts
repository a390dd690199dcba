import { API_CHOICES } from '../../shared/machines/apis.ts';
import type { RuntimeOptions } from '../../shared/reconcile/runtime.ts';
import { SAMPLE_CLUSTER, sampleNode } from '../../shared/simulator/samples.ts';
import {
  CONTROL_PLANE_LABEL,
  ownerNameOf,
  ownerReference,
  sampleBootstrapSecret,
  sampleCluster,
  sampleInfraMachine,
  sampleOpenStackCluster,
  sampleOwner,
  type SamplePlace,
} from './samples-cluster-api.ts';
import { type Loose, NS, World } from './world.ts';

export const OWNERS = 'machines.cluster.x-k8s.io';
export const BALANCER = `k8s-clusterapi-cluster-${NS}-${SAMPLE_CLUSTER}-kubeapi`;
const OWNER_FINALIZER = 'machine.cluster.x-k8s.io';

export type Variant = Pick<SamplePlace, 'kind' | 'version'>;
export const VARIANTS: Variant[] = [
  { kind: 'OpenStackMachine', version: 'v1beta1' },
  { kind: 'OpenStackMachine', version: 'v1beta2' },
  { kind: 'MachineqMachine', version: 'v1beta2' },
];

export type ClusterApiOptions = Partial<RuntimeOptions & Variant> & { start?: boolean };

/** Takes the v1beta2 spec, or OpenShift's shorter forms of `flavor`, `image` and `serverMetadata`. */
function expanded({ flavor, image, serverMetadata, ...rest }: Loose) {
  const named = (value: unknown) => (typeof value === 'string' ? { filter: { name: value } } : value);
  const pairs = (map: Loose) => (Array.isArray(map) ? map : Object.keys(map).map((key) => ({ key, value: map[key] })));
  return {
    ...rest,
    ...(flavor && { flavor: named(flavor) }),
    ...(image && { image: named(image) }),
    ...(serverMetadata && { serverMetadata: pairs(serverMetadata) }),
  };
}

/** A management cluster. It plays Cluster API's core controller, and `machine` is the infrastructure machine. */
export class ClusterApiWorld extends World {
  readonly place: SamplePlace;
  readonly plural: string;
  /** The controller has no right to this cluster's Nodes. An operator's command may. */
  readonly allowNodes = this.cluster.deny({ resource: 'nodes' });
  private readonly workloadNodes = new Map<string, Loose>();

  constructor({ kind = 'MachineqMachine', version = 'v1beta2', start = true, ...options }: ClusterApiOptions = {}) {
    super({ apis: API_CHOICES[kind === 'MachineqMachine' ? 'machineq' : 'cluster-api'], ...options, start: false });
    this.place = { kind, version, namespace: NS };
    this.plural = `${kind.toLowerCase()}s`;
    const { cluster, place } = this;
    if (version === 'v1beta1') {
      for (const plural of [OWNERS, 'clusters', 'openstackclusters', 'openstackmachines', 'openstackmachinetemplates'])
        cluster.serveOnly(plural, version);
    }
    cluster.create(sampleBootstrapSecret(place));
    cluster.create(sampleCluster(place));
    cluster.create(sampleOpenStackCluster(place, this.cloud.idOf('networks', 'machines')));
    cluster.onChange(({ plural, kind: { id }, object }: Loose) => {
      if (id === OWNERS) this.playCore(object.spec.infrastructureRef.name);
      else if (plural === this.plural) this.playCore(object.metadata.name);
    });
    if (start) this.start();
  }

  static override async running(names = ['worker-1'], spec = {}, options: ClusterApiOptions = {}) {
    const world = new ClusterApiWorld(options);
    for (const name of names) world.apply(name, spec);
    await world.joinAll(names);
    return world;
  }

  async joinAll(names: string[]) {
    for (const name of names) await this.reach(name, 'Provisioned');
    for (const name of names) this.join(name);
    for (const name of names) await this.until(`${name} has joined`, () => this.record(name).joined);
    for (const name of names) await this.reach(name, 'Running');
  }

  /** Makes a Machine and its infrastructure machine. `availabilityZone` becomes the Machine's failure domain. */
  override apply(name: string, { availabilityZone, ...spec }: Loose = {}, { controlPlane = false, owner = {} } = {}) {
    const labels = controlPlane ? { [CONTROL_PLANE_LABEL]: '' } : {};
    const draft: Loose = sampleOwner(this.place, name, { failureDomain: availabilityZone, ...owner }, labels);
    draft.metadata.finalizers = [OWNER_FINALIZER];
    const ownerReferences = [ownerReference(this.place, name, this.cluster.create(draft).metadata.uid)];
    return this.cluster.create<Loose>(sampleInfraMachine(this.place, name, expanded(spec), { ownerReferences }));
  }

  override edit(name: string, value: object) {
    const { spec }: Loose = sampleInfraMachine(this.place, name, expanded(value));
    this.patch(name, { spec: Object.fromEntries(Object.keys(value).map((key) => [key, spec[key]])) });
  }

  override patch(name: string, patch: object, subresource?: 'status') {
    this.cluster.patch(this.plural, NS, name, patch, subresource);
  }

  patchOwner(name: string, patch: object, subresource?: 'status') {
    this.cluster.patch(OWNERS, NS, ownerNameOf(name), patch, subresource);
  }

  patchCluster(patch: object) {
    this.cluster.patch('clusters', NS, SAMPLE_CLUSTER, patch);
  }

  /** Changes the OpenStackCluster. */
  patchInfrastructure({ spec = {}, status = {} }: { spec?: object; status?: object }) {
    this.cluster.patch('openstackclusters', NS, `${SAMPLE_CLUSTER}-infra`, { status }, 'status');
    this.cluster.patch('openstackclusters', NS, `${SAMPLE_CLUSTER}-infra`, { spec });
  }

  /** Gives the cluster an API load balancer, as CAPO would. */
  addBalancer(additionalPorts: number[] = [], vip?: string) {
    this.cloud.balancers.add(BALANCER, [6443, ...additionalPorts], { vip });
    const wanted = { enabled: true, additionalPorts };
    const spec =
      this.place.version === 'v1beta1'
        ? { apiServerLoadBalancer: wanted }
        : { apiServer: { managedLoadBalancer: wanted } };
    this.patchInfrastructure({ spec: { ...spec, controlPlaneEndpoint: { host: '198.18.0.9', port: 6443 } } });
  }

  /** Deletes the Machine, which the core controller passes on. */
  override delete(name: string) {
    if (this.owner(name)) this.cluster.delete(OWNERS, NS, ownerNameOf(name));
    else this.cluster.delete(this.plural, NS, name);
  }

  override join(name: string) {
    const { providerID } = this.owner(name).spec;
    if (!providerID) throw new Error(`no Node can be matched with ${name}: its Machine has no provider id`);
    this.workloadNodes.set(name, sampleNode(name, providerID));
    this.patchOwner(name, { status: { nodeRef: { name } } }, 'status');
    this.setNodeReady(name, 'True');
  }

  override setNodeReady(name: string, status: string) {
    const type = this.place.version === 'v1beta1' ? 'NodeHealthy' : 'NodeReady';
    this.patchOwner(name, { status: { conditions: [{ type, status }] } }, 'status');
  }

  override machine(name: string): Loose {
    return this.cluster.get(this.plural, NS, name);
  }

  owner(name: string): Loose {
    return this.cluster.get(OWNERS, NS, ownerNameOf(name));
  }

  override node(name: string): Loose {
    return this.workloadNodes.get(name);
  }

  /** OpenShift's word for what the status shows. */
  phase(name: string): string | undefined {
    const ready = this.condition(name, 'Ready');
    if (ready?.reason === 'Deleting') return 'Deleting';
    if (this.condition(name, 'Failed')?.status === 'True') return 'Failed';
    if (!this.isProvisioned(name)) return ready && 'Provisioning';
    return this.condition(name, 'NodeJoined') ? 'Running' : 'Provisioned';
  }

  override reach(name: string, phase: string, minutes = 10) {
    return this.until(`${name} is ${phase}`, () => this.phase(name) === phase, minutes);
  }

  private isProvisioned(name: string): boolean {
    const status = this.machine(name)?.status;
    return (this.place.version === 'v1beta1' ? status?.ready : status?.initialization?.provisioned) === true;
  }

  private playCore(name: string) {
    const [owner, machine] = [this.owner(name), this.machine(name)];
    if (!owner) return;
    if (!owner.metadata.deletionTimestamp) {
      if (this.isProvisioned(name)) this.patchOwner(name, { spec: { providerID: machine.spec.providerID } });
    } else if (machine) this.cluster.delete(this.plural, NS, name);
    else {
      this.workloadNodes.delete(name);
      this.patchOwner(name, { metadata: { finalizers: null } });
    }
  }
}
