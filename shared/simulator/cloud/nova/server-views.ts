import { timestamp } from '../../../platform/clock.ts';
import type { Server } from '../model.ts';
import type { CloudState } from '../state.ts';
import type { NovaCall } from './call.ts';

const VM_STATES: Record<string, string> = {
  BUILD: 'building',
  SHUTOFF: 'stopped',
  SOFT_DELETED: 'soft-delete',
  MIGRATING: 'active',
  REBOOT: 'active',
  HARD_REBOOT: 'active',
};
const POWER_STATES: Record<string, number> = { active: 1, paused: 3, stopped: 4, 'soft-delete': 4, suspended: 7 };

export interface ServerAddress {
  version: 4 | 6;
  addr: string;
  'OS-EXT-IPS:type': 'fixed' | 'floating';
  'OS-EXT-IPS-MAC:mac_addr': string;
}

export function vmStateOf(status: string): string {
  return VM_STATES[status] ?? status.toLowerCase();
}

function linksOf({ cloud }: NovaCall, { id }: Server): object[] {
  return [{ rel: 'self', href: `${cloud.origin}/compute/v2.1/servers/${id}` }];
}

export function briefView(call: NovaCall, server: Server): object {
  return { id: server.id, name: server.name, links: linksOf(call, server) };
}

/** All that Nova can say about a server in a cell that is down. */
export function stubView(call: NovaCall, server: Server): object {
  const { id, project, created } = server;
  return { id, status: 'UNKNOWN', tenant_id: project.id, created: timestamp(created), links: linksOf(call, server) };
}

export function fullView(call: NovaCall, server: Server): object {
  const { cloud, microversion } = call;
  const { boot, status } = server;
  const { id, name, vcpus, ram, disk, ephemeral, extraSpecs } = boot.flavor;
  const vmState = vmStateOf(status);
  return {
    id: server.id,
    name: server.name,
    status,
    tenant_id: server.project.id,
    user_id: server.userId,
    metadata: server.metadata,
    image: boot.imageId && { id: boot.imageId },
    flavor:
      microversion >= 47
        ? { original_name: name, vcpus, ram, disk, ephemeral, swap: 0, extra_specs: extraSpecs }
        : { id },
    created: timestamp(server.created),
    updated: timestamp(server.updated),
    addresses: addressesOf(cloud, server),
    accessIPv4: '',
    accessIPv6: '',
    links: linksOf(call, server),
    fault: status === 'ERROR' || status === 'DELETED' ? server.fault : undefined,
    key_name: boot.keyName,
    config_drive: boot.configDrive ? 'True' : '',
    'OS-EXT-AZ:availability_zone': server.hasHost ? boot.zone : (boot.askedZone ?? ''),
    'OS-EXT-STS:task_state': server.taskState,
    'OS-EXT-STS:vm_state': vmState,
    'OS-EXT-STS:power_state': POWER_STATES[vmState] ?? 0,
    'OS-SRV-USG:launched_at': boot.activeAt === undefined ? null : zoneless(boot.activeAt + cloud.settings.clockSkewMs),
    'os-extended-volumes:volumes_attached': server.attachments.map(({ volumeId, deleteOnTermination }) => ({
      id: volumeId,
      delete_on_termination: microversion >= 3 ? deleteOnTermination : undefined,
    })),
    locked: microversion >= 9 ? server.locked : undefined,
    description: microversion >= 19 ? boot.description : undefined,
    tags: microversion >= 26 ? server.tags : undefined,
  };
}

/** How Nova writes its lesser timestamps. */
export function zoneless(ms: number): string {
  return timestamp(ms).replace('Z', '.000000');
}

/** By network name, in alphabetical order: the order of the ports is lost. */
export function addressesOf(cloud: CloudState, server: Server): Record<string, ServerAddress[]> {
  const byNetwork = new Map<string, ServerAddress[]>();
  for (const portId of server.status === 'BUILD' ? [] : server.cachedPortIds) {
    const port = cloud.ports.get(portId);
    if (!port) continue;
    const network = cloud.networks.get(port.network_id)?.name ?? port.network_id;
    const entry = (addr: string, type: 'fixed' | 'floating'): ServerAddress => ({
      version: addr.includes(':') ? 6 : 4,
      addr,
      'OS-EXT-IPS:type': type,
      'OS-EXT-IPS-MAC:mac_addr': port.mac_address,
    });
    byNetwork.set(network, [
      ...(byNetwork.get(network) ?? []),
      ...port.fixed_ips.map((ip) => entry(ip.ip_address, 'fixed')),
      ...[...cloud.floatingIps.under(`port_id=${portId}`)].map((ip) => entry(ip.floating_ip_address, 'floating')),
    ]);
  }
  return Object.fromEntries([...byNetwork].sort(([a], [b]) => (a < b ? -1 : 1)));
}
