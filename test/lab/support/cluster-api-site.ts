import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { systemRandom } from '../../../shared/platform/random.ts';
import { SAMPLE_CLUSTER, sampleSecret } from '../../../shared/simulator/samples.ts';
import { type Json, rawApi } from '../../contract/kubernetes-api.ts';
import { succeeded } from '../../contract/openstack/session.ts';
import {
  CONTROL_PLANE_LABEL,
  ownerNameOf,
  ownerReference,
  sampleBootstrapSecret,
  sampleInfraMachine,
  sampleOwner,
  type SamplePlace,
} from '../../support/samples-cluster-api.ts';
import { labApiServer } from '../crds.ts';
import { writeControllerKubeconfig } from './controller-kubeconfig.ts';
import { COMMAND, Controller } from './controller.ts';
import type { LabCloud } from './lab-cloud.ts';
import { cloudsYaml } from './lab.ts';
import { deleteNamespace } from './namespaces.ts';
import { until } from './until.ts';

const UPSTREAM = join(import.meta.dirname, '../../../../shared/upstream');
export const hasUpstream = existsSync(UPSTREAM);

const CORE = 'cluster.x-k8s.io';
export const INFRA = `infrastructure.${CORE}`;
const CRD_FILES = [`${CORE}_clusters`, `${CORE}_machines`, `${INFRA}_openstackclusters`, `${INFRA}_openstackmachines`];

/** They come without their conversion webhooks, so v1beta1 works only as the one version there is. */
export function upstreamCrds(version: SamplePlace['version']): Json[] {
  return CRD_FILES.map((file) => {
    const crd = parse(readFileSync(join(UPSTREAM, `crds/${file}.yaml`), 'utf8'));
    const older = crd.spec.versions.find(({ name }: Json) => name === 'v1beta1');
    if (version === 'v1beta1') crd.spec.versions = [{ ...older, storage: true }];
    return crd;
  });
}

/** What CAPO's webhook lets change: the identity, and the provider id while it is unset. */
export function specFreeze() {
  const name = 'openstackmachine-spec-is-frozen';
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const [now, before] = ['dyn(object.spec)', 'dyn(oldObject.spec)'];
  const expression =
    `${before}.all(key, key == 'identityRef' || (key in ${now} && ${now}[key] == ${before}[key])) && ` +
    `${now}.all(key, key in ['identityRef', 'providerID'] || key in ${before})`;
  const resourceRules = [
    { apiGroups: [INFRA], apiVersions: ['*'], operations: ['UPDATE'], resources: ['openstackmachines'] },
  ];
  const spec = {
    matchConstraints: { resourceRules },
    validations: [{ expression, message: 'spec cannot be modified' }],
  };
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name },
      spec: { policyName: name, validationActions: ['Deny'] },
    },
  ];
}

/** A namespace with one of CAPO's sample clusters. The test plays Cluster API's core and CAPO's cluster controller. */
export class ClusterApiSite {
  readonly place: SamplePlace;
  readonly server = labApiServer();
  readonly api = rawApi(this.server);
  readonly dir = mkdtempSync(join(tmpdir(), 'machineq-site-'));
  readonly cloud: LabCloud;
  controller?: Controller;
  /** Flags that only `machineq manifests` is given. */
  rights: string[] = [];
  private uninstall?: () => Promise<void>;

  constructor(cloud: LabCloud, variant: Pick<SamplePlace, 'kind' | 'version'>) {
    this.cloud = cloud;
    this.place = { ...variant, namespace: `lab-${systemRandom.hex(8)}` };
  }

  /** Returns the sample's template for workers. `endpoint` is the API's address: a floating IP, unless there is a `balancer`. */
  async open(sample: string, flags: string[], endpoint: string, balancer?: { additionalPorts: number[] }) {
    const { namespace, version } = this.place;
    const { neutron, projectId } = this.cloud.member;
    const own = async (kind: string, name: string) =>
      succeeded(await neutron.get(`/${kind}?name=${name}&project_id=${projectId}`))[kind.replace('-', '_')][0].id;
    const objects = filledIn(sample, succeeded(await neutron.get('/networks?name=public')).networks[0].id);
    const [cluster, infrastructure] = ['Cluster', 'OpenStackCluster'].map((kind) =>
      objects.find((one) => one.kind === kind),
    );
    delete infrastructure.spec.apiServer;
    delete infrastructure.spec.apiServerLoadBalancer;
    const wanted = balancer && { enabled: true, ...balancer };
    if (wanted && version === 'v1beta1') infrastructure.spec.apiServerLoadBalancer = wanted;
    else if (wanted) infrastructure.spec.apiServer = { managedLoadBalancer: wanted };
    infrastructure.spec.controlPlaneEndpoint = { host: endpoint, port: 6443 };

    await this.api.ok('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    const credentials = sampleSecret(
      `${SAMPLE_CLUSTER}-cloud-config`,
      { 'clouds.yaml': cloudsYaml(this.cloud.project) },
      namespace,
    );
    for (const object of [credentials, sampleBootstrapSecret(this.place), cluster, infrastructure])
      await this.create(object);
    const group = async (name: string) => ({ id: await own('security-groups', name), name });
    const status = {
      ...(version === 'v1beta1' ? { ready: true } : { initialization: { provisioned: true } }),
      network: { id: await own('networks', 'machines'), name: 'machines' },
      controlPlaneSecurityGroup: await group('default'),
      workerSecurityGroup: await group('workers'),
    };
    await this.api.ok('PATCH', `${this.collectionOf(infrastructure)}/${SAMPLE_CLUSTER}/status`, { status });

    const { path, uninstall } = await writeControllerKubeconfig(this.dir, this.server, namespace, undefined, [
      ...flags,
      ...this.rights,
    ]);
    this.uninstall = uninstall;
    this.controller = new Controller({ kubeconfig: path, namespace, stateDir: join(this.dir, 'state'), flags });
    await this.controller.start();
    return objects.findLast(({ kind }) => kind === 'OpenStackMachineTemplate');
  }

  /** Changes the OpenStackCluster. */
  async patchInfrastructure({ spec = {}, status = {} }: { spec?: object; status?: object }) {
    const collection = this.collectionOf({ apiVersion: `${INFRA}/${this.place.version}`, kind: 'OpenStackCluster' });
    await this.api.ok('PATCH', `${collection}/${SAMPLE_CLUSTER}`, { spec });
    await this.api.ok('PATCH', `${collection}/${SAMPLE_CLUSTER}/status`, { status });
  }

  /** The built command, as the controller's ServiceAccount. */
  command(args: string[], input?: string) {
    const { kubeconfig, namespace, stateDir, flags = [] } = this.controller!.options;
    const where = input ? [] : ['--kubeconfig', kubeconfig, '-n', namespace, '--state-dir', stateDir, ...flags];
    return execFileSync(process.execPath, [COMMAND, ...args, ...where], { input, env: {}, encoding: 'utf8' });
  }

  create(object: Json) {
    return this.api.ok('POST', `${this.collectionOf(object)}?fieldValidation=Strict`, object);
  }

  collectionOf({ apiVersion, kind }: Json) {
    return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}/namespaces/${this.place.namespace}/${kind.toLowerCase()}s`;
  }

  /** Clones a template, as a MachineSet does. The name begins with the namespace, since sites share a project. */
  async add(shortName: string, template: Json, { controlPlane = false } = {}) {
    const name = `${this.place.namespace}-${shortName}`;
    const labels = controlPlane ? { [CONTROL_PLANE_LABEL]: '' } : {};
    const { metadata } = await this.create(sampleOwner(this.place, name, { failureDomain: 'nova' }, labels));
    const ownerReferences = [ownerReference(this.place, name, metadata.uid)];
    await this.create({
      ...sampleInfraMachine(this.place, name, {}, { ownerReferences }),
      spec: template.spec.template.spec,
    });
    return name;
  }

  pathOf(name: string) {
    return `${this.collectionOf(sampleInfraMachine(this.place, name))}/${name}`;
  }

  /** Waits for a condition, and returns the machine. */
  shows(name: string, type: string, status: string) {
    return this.until(`${name} shows ${type}=${status}`, async () => {
      const machine = await this.api.ok('GET', this.pathOf(name));
      return machine.status?.conditions?.some((one: Json) => one.type === type && one.status === status) && machine;
    });
  }

  /** It has a Node, which has since stopped reporting. */
  link(name: string) {
    const path = `${this.collectionOf(sampleOwner(this.place, name))}/${ownerNameOf(name)}/status`;
    return this.api.ok('PATCH', path, { status: { nodeRef: { name } } });
  }

  async remove(name: string) {
    await this.api.ok('DELETE', this.pathOf(name));
    await this.until(`${name} is gone`, async () => (await this.api.call('GET', this.pathOf(name))).status === 404);
  }

  async servers(): Promise<Json[]> {
    return succeeded(await this.cloud.member.nova.get(`/servers/detail?name=${this.place.namespace}`)).servers;
  }

  until<T>(what: string, look: () => T | Promise<T>) {
    return until(what, look, { explain: () => this.controller?.tail() ?? '' });
  }

  async close() {
    const { api, place } = this;
    await this.controller?.kill();
    for (const { metadata } of (await api.ok('GET', this.collectionOf(sampleInfraMachine(place, '')))).items)
      await api.ok('PATCH', this.pathOf(metadata.name), { metadata: { finalizers: null } });
    await this.uninstall?.();
    await deleteNamespace(api, place.namespace);
    await this.server.transport.close();
    rmSync(this.dir, { recursive: true, force: true });
  }
}

function filledIn(sample: string, externalNetworkId: string): Json[] {
  const values: [RegExp, string][] = [
    [/CLUSTER_NAME/, SAMPLE_CLUSTER],
    [/CLOUD$/, 'openstack'],
    [/FLAVOR/, 'm1.small'],
    [/IMAGE/, 'rhcos'],
    [/SSH_KEY/, 'ops'],
    [/EXTERNAL_NETWORK/, externalNetworkId],
    [/NAMESERVERS/, '10.0.0.2'],
  ];
  const text = readFileSync(join(UPSTREAM, 'samples', sample), 'utf8').replace(
    /\$\{(\w+)\}/g,
    (_, name) => values.find(([pattern]) => pattern.test(name))?.[1] ?? 'unused',
  );
  return parseAllDocuments(text).map((document) => document.toJS());
}
