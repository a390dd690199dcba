import { sampleNode } from '../../../shared/simulator/samples.ts';
import type { Json } from '../../contract/kubernetes-api.ts';
import type { Site } from './site.ts';

/** One OpenShift Machine of a site, as an operator sees and handles it. */
export class LabMachine {
  readonly name: string;
  private readonly site: Site;
  private readonly path: string;

  constructor(site: Site, name: string) {
    this.site = site;
    this.name = name;
    this.path = `${site.machinesPath}/${name}`;
  }

  /** Undefined once it is gone. */
  read() {
    return this.site.find(this.path);
  }

  node() {
    return this.site.find(`/api/v1/nodes/${this.name}`);
  }

  async phase(): Promise<string | undefined> {
    return (await this.read())?.status?.phase;
  }

  async condition(type: string): Promise<Json> {
    return (await this.read())?.status?.conditions?.find((condition: Json) => condition.type === type);
  }

  async events() {
    return (await this.site.events()).filter(({ involvedObject }) => involvedObject.name === this.name);
  }

  /** The one server of this name, read from the cloud. */
  async server(): Promise<Json> {
    const named = (await this.site.servers()).filter(({ name }) => name === this.name);
    if (named.length !== 1) throw new Error(`${named.length} servers are named ${this.name}`);
    return named[0];
  }

  reach(phase: string) {
    return this.site.until(`${this.name} is ${phase}`, async () => {
      const machine = await this.read();
      if (machine?.status?.phase === phase) return machine;
      if (machine?.status?.phase === 'Failed' && phase !== 'Deleting') {
        throw new Error(`${this.name} is Failed, not ${phase}: ${machine.status.errorMessage}`);
      }
    });
  }

  /** Waits until a condition has this status or this reason, and returns it. */
  shows(type: string, statusOrReason: string) {
    return this.site.until(`${this.name} shows ${type} ${statusOrReason}`, async () => {
      const condition = await this.condition(type);
      return [condition?.status, condition?.reason].includes(statusOrReason) && condition;
    });
  }

  heldBy(reason: string) {
    return this.shows('Reconciled', reason);
  }

  gone() {
    return this.site.until(`${this.name} is gone`, async () => !(await this.read()));
  }

  patch(patch: object) {
    return this.site.api.ok('PATCH', this.path, patch);
  }

  edit(value: object) {
    return this.patch({ spec: { providerSpec: { value } } });
  }

  delete() {
    return this.site.kubectl('delete', 'machines.machine.openshift.io', this.name, '--wait=false');
  }

  /** Plays the kubelet and OpenShift's link controller, as soon as there is a server to join from. */
  async join() {
    const { spec } = await this.reach('Provisioned');
    await this.site.api.ok('POST', '/api/v1/nodes', sampleNode(this.name, spec.providerID));
    await this.site.api.ok('PATCH', `${this.path}/status`, { status: { nodeRef: { kind: 'Node', name: this.name } } });
    await this.reach('Running');
    return this;
  }

  setNodeReady(status: 'True' | 'False' | 'Unknown') {
    const conditions = [{ type: 'Ready', status }];
    return this.site.api.ok('PATCH', `/api/v1/nodes/${this.name}/status`, { status: { conditions } });
  }
}
