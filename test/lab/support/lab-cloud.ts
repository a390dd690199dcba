import { existsSync } from 'node:fs';
import { HttpTransport } from '../../../shared/platform/http-transport.ts';
import type { QuotaName, Quotas } from '../../../shared/simulator/cloud/model.ts';
import { type Session, signIn, succeeded } from '../../contract/openstack/session.ts';
import type { HostState, OddFlavor } from '../../contract/openstack/tenant.ts';
import { cloudsYaml, cloudsYamlPath, lab } from './lab.ts';

const QUOTAS = {
  nova: ['instances', 'cores', 'ram', 'server_groups', 'server_group_members'],
  neutron: ['port', 'trunk', 'floatingip'],
  cinder: ['volumes', 'gigabytes'],
} satisfies Record<string, QuotaName[]>;

export const UNLIMITED: Quotas = Object.fromEntries(
  Object.values(QUOTAS)
    .flat()
    .map((name) => [name, -1]),
);

const ODD_FLAVORS = { oversized: { vcpus: 200_000, disk: 20 }, diskless: { vcpus: 1, disk: 0 } };

export const NOTHING = { servers: 0, ports: 0, trunks: 0, floatingIps: 0, volumes: 0, serverGroups: 0 };

/** One project of the lab's OpenStack, as its member and as the cloud's administrator. */
export class LabCloud {
  readonly project: string;
  readonly transport: HttpTransport;
  readonly member: Session;
  readonly admin: Session;

  private constructor(project: string, transport: HttpTransport, member: Session, admin: Session) {
    this.project = project;
    this.transport = transport;
    this.member = member;
    this.admin = admin;
  }

  /** Seeds the project like `demo` if it is new. */
  static async open(project = 'demo') {
    if (!existsSync(cloudsYamlPath(project))) await lab('openstack', 'project', project);
    const transport = new HttpTransport();
    const as = (cloud: string) => signIn(transport, cloudsYaml(project), cloud);
    return new LabCloud(project, transport, await as('openstack'), await as('admin'));
  }

  close() {
    return this.transport.close();
  }

  /** Lifts the project's quotas, and deletes everything that `counts` counts. */
  async reset() {
    await this.setQuotas(UNLIMITED);
    await lab('openstack', 'reset', this.project);
  }

  /** Changes only the quotas named. -1 is unlimited. Cinder refuses a quota below what is in use. */
  async setQuotas(quotas: Quotas) {
    const id = this.member.projectId;
    for (const service of ['nova', 'neutron', 'cinder'] as const) {
      const names = QUOTAS[service].filter((name) => name in quotas);
      if (names.length === 0) continue;
      const limits = Object.fromEntries(names.map((name) => [name, quotas[name]]));
      const { put } = this.admin[service];
      if (service === 'neutron') succeeded(await put(`/quotas/${id}`, { quota: { ...limits, force: true } }));
      else
        succeeded(
          await put(`/os-quota-sets/${id}`, { quota_set: { ...limits, ...(service === 'nova' && { force: true }) } }),
        );
    }
  }

  /** Affects every project. `dead` tells Nova at once what it concludes itself after a minute without a heartbeat. */
  async setHosts(state: HostState) {
    const { nova } = this.admin;
    const change = { forced_down: state === 'dead', status: state === 'disabled' ? 'disabled' : 'enabled' };
    for (const { id } of succeeded(await nova.get('/os-services?binary=nova-compute')).services)
      succeeded(await nova.put(`/os-services/${id}`, change));
  }

  /** The flavor's name and id are both `kind`. */
  async addFlavor(kind: OddFlavor) {
    await this.removeFlavor(kind);
    const flavor = { id: kind, name: kind, ram: 2048, ...ODD_FLAVORS[kind] };
    succeeded(await this.admin.nova.post('/flavors', { flavor }));
  }

  async removeFlavor(kind: OddFlavor) {
    await this.admin.nova.delete(`/flavors/${kind}`);
  }

  resetState(serverId: string, state: 'active' | 'error') {
    return this.act(serverId, { 'os-resetState': { state } });
  }

  lock(serverId: string) {
    return this.act(serverId, { lock: null });
  }

  unlock(serverId: string) {
    return this.act(serverId, { unlock: null });
  }

  /** What the project holds, apart from its router's own ports. */
  async resources() {
    const { nova, neutron, cinder, projectId } = this.member;
    const owned = async (kind: string) => succeeded(await neutron.get(`/${kind}?project_id=${projectId}`))[kind];
    const ports: { device_owner: string }[] = await owned('ports');
    return {
      servers: succeeded(await nova.get('/servers/detail')).servers,
      ports: ports.filter((port) => !port.device_owner.startsWith('network:')),
      trunks: await owned('trunks'),
      floatingIps: await owned('floatingips'),
      volumes: succeeded(await cinder.get('/volumes/detail')).volumes,
      serverGroups: succeeded(await nova.get('/os-server-groups')).server_groups,
    };
  }

  async counts() {
    const counted = Object.entries(await this.resources()).map(([kind, rows]) => [kind, rows.length]);
    return Object.fromEntries(counted) as typeof NOTHING;
  }

  private async act(serverId: string, action: object) {
    succeeded(await this.admin.nova.post(`/servers/${serverId}/action`, action));
  }
}
