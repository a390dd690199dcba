import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { systemRandom } from '../../../shared/platform/random.ts';
import { sampleMachine, sampleSecrets } from '../../../shared/simulator/samples.ts';
import { type Json, rawApi } from '../../contract/kubernetes-api.ts';
import { succeeded } from '../../contract/openstack/session.ts';
import { labApiServer } from '../crds.ts';
import { writeControllerKubeconfig } from './controller-kubeconfig.ts';
import { Controller, type ControllerOptions } from './controller.ts';
import { FaultProxy } from './fault-proxy.ts';
import { kubectl } from './kubectl.ts';
import type { LabCloud, NOTHING } from './lab-cloud.ts';
import { LabMachine } from './lab-machine.ts';
import { cloudsYaml } from './lab.ts';
import { deleteNamespace } from './namespaces.ts';
import { type Patience, until } from './until.ts';

/**
 * One test's share of the lab: a namespace with the sample Secrets, a fault proxy, and controllers.
 * Sites may share a project and do share the Nodes, so the name of each Machine begins with its namespace.
 */
export class Site {
  readonly namespace = `lab-${systemRandom.hex(8)}`;
  readonly machinesPath = `/apis/machine.openshift.io/v1beta1/namespaces/${this.namespace}/machines`;
  readonly dir = mkdtempSync(join(tmpdir(), 'machineq-site-'));
  readonly apiServer = labApiServer();
  readonly api = rawApi(this.apiServer);
  readonly proxy = new FaultProxy();
  readonly controllers: Controller[] = [];
  /** The passwords and tokens that controllers were given. */
  readonly credentials = new Set<string>();
  readonly cloud: LabCloud;
  kubeconfig = '';
  private uninstall?: () => Promise<void>;

  private constructor(cloud: LabCloud) {
    this.cloud = cloud;
  }

  /**
   * Needs `installCrds` first. With `direct`, controllers reach the cluster and the cloud without the proxy. With
   * `clusterWide`, their account and rights lie outside the namespace.
   */
  static async open(cloud: LabCloud, { direct = false, clusterWide = false } = {}) {
    const site = new Site(cloud);
    const { namespace, api } = site;
    const proxy = direct ? undefined : site.proxy;
    const { openstack, appcred } = parse(cloudsYaml(cloud.project)).clouds;
    for (const { auth } of [openstack, appcred]) {
      site.credentials.add(auth.password ?? auth.application_credential_secret);
      if (proxy) auth.auth_url = await proxy.front('identity', auth.auth_url);
    }
    await api.ok('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    for (const secret of sampleSecrets(stringify({ clouds: { openstack, appcred } }), namespace)) {
      await api.ok('POST', `/api/v1/namespaces/${namespace}/secrets`, secret);
    }
    const flags = clusterWide ? ['-A', '--install-namespace', 'default', '--name', namespace] : [];
    const { path, token, uninstall } = await writeControllerKubeconfig(
      site.dir,
      site.apiServer,
      namespace,
      proxy,
      flags,
    );
    site.kubeconfig = path;
    site.uninstall = uninstall;
    site.credentials.add(token);
    return site;
  }

  /** Starts a controller beside any others, with a state folder of its own unless one is given. */
  start(options: Partial<ControllerOptions> = {}) {
    const stateDir = join(this.dir, `state-${this.controllers.length}`);
    const controller = new Controller({ kubeconfig: this.kubeconfig, namespace: this.namespace, stateDir, ...options });
    this.controllers.push(controller);
    return controller.start();
  }

  kubectl(...args: string[]) {
    return kubectl(['--namespace', this.namespace, ...args]);
  }

  machine(shortName: string) {
    return new LabMachine(this, `${this.namespace}-${shortName}`);
  }

  /** `kubectl apply` of the sample Machine, with these changes to its provider spec. */
  async apply(shortName = 'worker-1', spec = {}) {
    return (await this.applyAll([shortName], spec))[0]!;
  }

  async applyAll(shortNames: string[], spec = {}) {
    const machines = shortNames.map((shortName) => this.machine(shortName));
    const objects = machines.map(({ name }) => sampleMachine(name, spec, this.namespace));
    await kubectl(['apply', '-f', '-'], objects);
    return machines;
  }

  /** Deletes every Machine, and waits until they are gone. */
  async deleteAll() {
    await this.api.ok('DELETE', this.machinesPath);
    await this.until('every Machine is gone', async () => (await this.machines()).length === 0);
  }

  /** The object at this path, or undefined if there is none. */
  async find(path: string): Promise<Json> {
    const { status, body } = await this.api.call('GET', path);
    if (status === 200) return body;
    if (status !== 404) throw new Error(`GET ${path}: ${status} ${JSON.stringify(body)}`);
  }

  async machines(): Promise<Json[]> {
    return (await this.api.ok('GET', this.machinesPath)).items;
  }

  async events(): Promise<Json[]> {
    return (await this.api.ok('GET', `/api/v1/namespaces/${this.namespace}/events`)).items;
  }

  /** From every state folder. */
  async letters() {
    const byFolder = new Map(this.controllers.map((controller) => [controller.options.stateDir, controller]));
    return (await Promise.all([...byFolder.values()].map((controller) => controller.letters()))).flat();
  }

  /** Waits until there are at least so many letters. */
  awaitLetters(count = 1) {
    return this.until(`${count} dead letters`, async () => {
      const letters = await this.letters();
      return letters.length >= count && letters;
    });
  }

  /** Found by name, so that one that lacks its ownership mark is counted too. */
  async servers(): Promise<Json[]> {
    return succeeded(await this.cloud.member.nova.get(`/servers/detail?name=${this.namespace}`)).servers;
  }

  /** What the project holds with the namespace in its name or description. */
  async resources() {
    const ours = ({ name, description }: Json) => `${name} ${description}`.includes(this.namespace);
    const kinds = Object.entries(await this.cloud.resources()).map(([kind, rows]) => [kind, rows.filter(ours)]);
    return Object.fromEntries(kinds) as Record<keyof typeof NOTHING, Json[]>;
  }

  async counts() {
    return Object.fromEntries(Object.entries(await this.resources()).map(([kind, rows]) => [kind, rows.length]));
  }

  until<T>(what: string, look: () => T | Promise<T>, patience: Patience = {}) {
    return until(what, look, { explain: () => this.explain(), ...patience });
  }

  /** What someone would look at first: each Machine's troubles and each controller's last lines. */
  async explain() {
    const machines = (await this.machines()).slice(0, 10).map(({ metadata, status }) => {
      const troubles = status?.conditions?.filter((condition: Json) => condition.status !== 'True');
      return `${metadata.name} ${status?.phase} ${JSON.stringify(troubles)}`;
    });
    return [...machines, ...this.controllers.map((controller) => controller.tail())].join('\n');
  }

  /** Leaves the cloud as it is: `LabCloud.reset` clears what a failed test left there. */
  async close() {
    await Promise.all(this.controllers.map((controller) => controller.kill()));
    await this.proxy.close();
    if (process.env.LAB_KEEP_LOGS) this.keepLogs(process.env.LAB_KEEP_LOGS);
    const { api, machinesPath, namespace } = this;
    for (const { metadata } of await this.machines()) {
      await api.ok('PATCH', `${machinesPath}/${metadata.name}`, { metadata: { finalizers: null } });
      await api.call('DELETE', `/api/v1/nodes/${metadata.name}`);
    }
    await this.uninstall?.();
    await api.ok('DELETE', machinesPath);
    await deleteNamespace(api, namespace);
    await this.apiServer.transport.close();
    rmSync(this.dir, { recursive: true, force: true });
  }

  /** One file for the site: its controllers' lines and the proxied calls, without headers or bodies. */
  private keepLogs(dir: string) {
    const calls = this.proxy.calls.map(({ sentAt, request: { method, url }, status, fault }) => {
      return { time: new Date(sentAt).toISOString(), method, url, status, fault };
    });
    const lines = [...this.controllers.flatMap(({ logs }) => logs), ...calls];
    lines.sort((a, b) => String(a.time).localeCompare(b.time));
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, `${this.namespace}.jsonl`), lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  }
}
