import { RECORD_ANNOTATION } from '../../shared/lifecycle/record.ts';
import { API_CHOICES } from '../../shared/machines/apis.ts';
import { sampleMachine, sampleNode, sampleSecrets } from '../../shared/simulator/samples.ts';
import * as capi from './samples-cluster-api.ts';
import { CLOUD, CLUSTER, type Loose, World } from './world.ts';

export type TenantApi = 'openshift' | 'machineq';
const NO_LIMITS = { instances: -1, cores: -1, ram: -1, port: -1 };

/** Many namespaces, each with a Secret of its own. Every namespace calls its Machines `worker-0` and so on. */
export class TenantWorld extends World {
  private readonly api: TenantApi;
  private readonly plural: string;

  constructor(api: TenantApi = 'openshift', { start = true, stuckAfterMs = 24 * 3_600_000 } = {}) {
    super({ apis: API_CHOICES[api], start, policy: { stuckAfterMs } });
    this.api = api;
    this.plural = api === 'openshift' ? 'machines' : 'machineqmachines';
    this.cloud.setup.setQuotas(NO_LIMITS);
  }

  /** With `ownProject`, in a project that is named after it. */
  addTenant(namespace: string, { machines = 1, ownProject = false } = {}) {
    const { cluster, cloud } = this;
    const project = ownProject ? namespace : undefined;
    if (project) cloud.setup.addProject(project);
    const networkId = cloud.setup.addNetwork(namespace, { project });
    cloud.setup.addSubnet(networkId, '10.64.0.0/16', { name: namespace, project });
    // The files differ, and the credentials do not.
    for (const secret of sampleSecrets(`# ${namespace}\n${cloud.cloudsYaml(project)}`, namespace))
      cluster.create(secret);
    const place = { kind: 'MachineqMachine', version: 'v1beta2', namespace } as const;
    if (this.api === 'machineq') {
      for (const object of [capi.sampleBootstrapSecret(place), capi.sampleCluster(place)]) cluster.create(object);
      cluster.create(capi.sampleOpenStackCluster(place, networkId));
    }
    for (let index = 0; index < machines; index++) {
      const name = `worker-${index}`;
      if (this.api === 'openshift') {
        const spec = { networks: [{ uuid: networkId }], keyName: undefined, securityGroups: [] };
        cluster.create(sampleMachine(name, spec, namespace));
      } else {
        const ownerReferences = [
          capi.ownerReference(place, name, cluster.create(capi.sampleOwner(place, name)).metadata.uid),
        ];
        cluster.create(capi.sampleInfraMachine(place, name, { sshKeyName: undefined }, { ownerReferences }));
      }
    }
  }

  /** Until every Machine is up, and the last change has left the scans' window. */
  async settle() {
    const isUp = ({ metadata }: Loose) => metadata.annotations?.[RECORD_ANNOTATION]?.includes('provisionedAt');
    for (let minutes = 0; !this.cluster.list(this.plural).every(isUp); minutes++) {
      if (minutes === 20) await this.until('every Machine is up', () => false, 0);
      await this.runFor({ minutes: 1 });
    }
    await this.runFor({ minutes: 1 });
  }

  /** Gives each of OpenShift's Machines a Node, so that none has its console read. */
  joinAll() {
    for (const { metadata, spec } of this.cluster.list<Loose>('machines')) {
      const name = `${metadata.namespace}-${metadata.name}`;
      this.cluster.create(sampleNode(name, spec.providerID));
      const status = { nodeRef: { kind: 'Node', name } };
      this.cluster.patch('machines', metadata.namespace, metadata.name, { status }, 'status');
    }
  }

  recordIn(namespace: string, name = 'worker-0'): Loose {
    return JSON.parse(this.cluster.get<Loose>(this.plural, namespace, name).metadata.annotations[RECORD_ANNOTATION]);
  }

  setCloudsYaml(namespace: string, text: string) {
    const data = { 'clouds.yaml': Buffer.from(text).toString('base64') };
    this.cluster.patch('secrets', namespace, 'openstack-cloud-credentials', { data });
  }

  /** The calls that were made meanwhile. */
  async callsDuring(work: () => Promise<unknown>) {
    this.network.calls.length = 0;
    await work();
    const to = (origin: string) => this.network.calls.filter(({ request }) => request.url.startsWith(origin));
    return { cloud: to(CLOUD), cluster: to(CLUSTER) };
  }
}
