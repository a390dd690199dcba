import type { Server } from '../model.ts';
import { addFloatingIp, removeFloatingIp } from '../neutron/floating-ips.ts';
import { addPort, removePort, unbindPort } from '../neutron/ports.ts';
import {
  addServer,
  attachVolume,
  buildAtOnce,
  changeServer,
  faultOf,
  recordAction,
  removeServer,
  startDeletion,
} from '../nova/compute.ts';
import type { CloudState } from '../state.ts';
import { addVolume, removeVolume, type VolumeOrder } from '../volumes.ts';
import { byIdOrName, liveServer, networkNamed, projectNamed, required, userNamed } from './lookup.ts';

interface Marks {
  project?: string;
  name?: string;
  description?: string;
  tags?: string[];
}

export interface ServerOptions extends Marks {
  name: string;
  metadata?: Record<string, string>;
  /** None unless given. */
  portIds?: string[];
  /** Attached, and deleted with the server. */
  volumeIds?: string[];
  flavor?: string;
  zone?: string;
}

export interface Edit extends Omit<Marks, 'project'> {
  metadata?: Record<string, string>;
  mac_address?: string;
}

export interface FloatingIpOptions {
  project?: string;
  address?: string;
  description?: string;
  portId?: string;
}

/**
 * What a person does by hand, behind the controller's back. It takes effect at once, whatever the quotas and outages.
 * Whatever adds something returns its id; the project defaults to `demo`.
 */
export class Admin {
  private readonly state: CloudState;

  constructor(state: CloudState) {
    this.state = state;
  }

  private get cloud(): CloudState {
    return this.state.catchUp();
  }

  /** Any status at all. To end a server, use `deleteServer`. */
  setServerStatus(id: string, status: string, fault?: string): void {
    const { cloud } = this;
    const server = liveServer(cloud, id);
    if (status === 'ACTIVE') server.boot.activeAt ??= cloud.now;
    const taskState = server.taskState === 'deleting' ? 'deleting' : null;
    changeServer(cloud, server, { status, taskState, fault: fault === undefined ? undefined : faultOf(cloud, fault) });
  }

  /** Nova stops a server itself when it finds the guest off, as after its host has restarted. */
  stopServer(id: string, by: 'person' | 'nova'): void {
    recordAction(this.cloud, liveServer(this.cloud, id), 'stop', by === 'nova');
    this.setServerStatus(id, 'SHUTOFF');
  }

  startServer(id: string): void {
    recordAction(this.cloud, liveServer(this.cloud, id), 'start');
    this.setServerStatus(id, 'ACTIVE');
  }

  setConsoleLog(id: string, text: string): void {
    liveServer(this.cloud, id).consoleLog = text;
  }

  /** A change of tags alone does not show in `changes-since`. */
  editServer(id: string, changes: Partial<Pick<Server, 'name' | 'tags' | 'metadata'>>): void {
    const { cloud } = this;
    if (changes.name || changes.metadata) changeServer(cloud, liveServer(cloud, id), changes);
    else cloud.servers.update(liveServer(cloud, id), changes);
  }

  /** Changes a server, port, trunk, floating IP or volume. A port's `mac_address` is for its back end to change. */
  edit(id: string, changes: Edit): void {
    const { cloud } = this;
    const [port, trunk, ip, volume] = [
      cloud.ports.get(id),
      cloud.trunks.get(id),
      cloud.floatingIps.get(id),
      cloud.volumes.get(id),
    ];
    if (port) return cloud.revise(cloud.ports, port, changes);
    if (trunk) return cloud.revise(cloud.trunks, trunk, changes);
    if (ip) return cloud.revise(cloud.floatingIps, ip, changes);
    if (volume) return cloud.volumes.update(volume, changes);
    const { description, ...rest } = changes;
    if (description !== undefined) liveServer(cloud, id).boot.description = description;
    this.editServer(id, rest);
  }

  lockServer(id: string): void {
    changeServer(this.cloud, liveServer(this.cloud, id), { locked: true });
  }

  unlockServer(id: string): void {
    changeServer(this.cloud, liveServer(this.cloud, id), { locked: false });
  }

  deleteServer(id: string): void {
    removeServer(this.cloud, liveServer(this.cloud, id), 'admin');
  }

  /** As the dashboard does it: it takes time, and is soft if the cloud is set so. */
  startDeletingServer(id: string): void {
    startDeletion(this.cloud, liveServer(this.cloud, id), 'admin', false);
  }

  restoreServer(id: string): void {
    const server = liveServer(this.cloud, id);
    required(server.status === 'SOFT_DELETED' || undefined, `soft-deleted server ${id}`);
    server.boot.deletedBy = undefined;
    this.setServerStatus(id, 'ACTIVE');
  }

  /** The server shows no addresses, and its deletion takes its ports with it. */
  loseNetworkCache(id: string): void {
    liveServer(this.cloud, id).cachedPortIds = [];
  }

  /** Afterwards neither `changes-since` nor the instance actions know of the servers deleted so far. */
  archiveDeletedServers(): void {
    const { servers } = this.cloud;
    for (const server of servers.all()) if (server.status === 'DELETED') servers.remove(server);
  }

  /** An ACTIVE server. */
  addServer(options: ServerOptions): string {
    const { cloud } = this;
    const project = projectNamed(cloud, options.project);
    const { volumeIds = [] } = options;
    const server = addServer(cloud, project, userNamed(cloud, project.name).id, {
      name: options.name,
      description: options.description ?? null,
      tags: options.tags ?? [],
      metadata: options.metadata ?? {},
      flavor: byIdOrName(cloud.flavors.all(), options.flavor ?? 'm1.small', 'flavor'),
      imageId: volumeIds.length > 0 ? '' : (cloud.images.all()[0]?.id ?? ''),
      keyName: null,
      zone: options.zone ?? 'nova',
      portIds: options.portIds ?? [],
      blockDevices: [],
      configDrive: false,
      bootedBy: 'admin',
    });
    for (const id of volumeIds)
      attachVolume(cloud, server, required(cloud.volumes.get(id), `volume ${id}`).id, true, 'in-use');
    buildAtOnce(cloud, server);
    return server.id;
  }

  addPort({ project: projectName, network = 'machines', ...marks }: Marks & { network?: string } = {}): string {
    const { cloud } = this;
    const project = projectNamed(cloud, projectName);
    const parent = networkNamed(cloud, network, project);
    return addPort({ cloud, project }, parent, { ...marks, network_id: parent.id }).id;
  }

  /** Takes its trunk along. A server that used it stays ACTIVE, without the address. */
  deletePort(id: string): void {
    const { cloud } = this;
    const port = required(cloud.ports.get(id), `port ${id}`);
    const trunk = cloud.trunks.first(`port_id=${id}`);
    if (trunk) cloud.trunks.remove(trunk);
    removePort(cloud, port);
  }

  /** The server goes on showing the address. */
  unbindPort(id: string): void {
    unbindPort(this.cloud, required(this.cloud.ports.get(id), `port ${id}`));
  }

  addTrunk(portId: string, marks: Omit<Marks, 'project'> = {}): string {
    const { cloud } = this;
    const port = required(cloud.ports.get(portId), `port ${portId}`);
    const base = cloud.newNeutronResource(port.project_id, marks);
    const details = { name: marks.name ?? '', port_id: portId, status: 'DOWN', admin_state_up: true, sub_ports: [] };
    return cloud.trunks.add({ ...base, ...details }).id;
  }

  addFloatingIp({ project: projectName, address, description, portId }: FloatingIpOptions = {}): {
    id: string;
    address: string;
  } {
    const { cloud } = this;
    const project = projectNamed(cloud, projectName);
    const floating_network_id = networkNamed(cloud, 'public', project).id;
    const order = { floating_network_id, floating_ip_address: address, description, port_id: portId };
    const { id, floating_ip_address } = addFloatingIp({ cloud, project }, order);
    return { id, address: floating_ip_address };
  }

  /** A new address on the server's first port. This does not show in `changes-since`. */
  attachFloatingIp(serverId: string): { id: string; address: string } {
    const { project, cachedPortIds } = liveServer(this.cloud, serverId);
    return this.addFloatingIp({ project: project.name, portId: required(cachedPortIds[0], `port on ${serverId}`) });
  }

  deleteFloatingIp(id: string): void {
    removeFloatingIp(this.cloud, required(this.cloud.floatingIps.get(id), `floating IP ${id}`));
  }

  addVolume({ project, ...order }: Partial<VolumeOrder> & { project?: string } = {}): string {
    return addVolume(this.cloud, projectNamed(this.cloud, project), { size: 1, ...order }).id;
  }

  /** A workload's volume, which outlives the server. A new one unless given. */
  attachVolume(serverId: string, volumeId?: string): string {
    const { cloud } = this;
    const server = liveServer(cloud, serverId);
    const id = volumeId ?? this.addVolume({ project: server.project.name, name: `pvc-${cloud.uuid()}` });
    attachVolume(cloud, server, required(cloud.volumes.get(id), `volume ${id}`).id, false, 'in-use');
    return id;
  }

  setVolumeStatus(id: string, status: string): void {
    required(this.cloud.volumes.get(id), `volume ${id}`).status = status;
  }

  deleteVolume(id: string): void {
    removeVolume(this.cloud, required(this.cloud.volumes.get(id), `volume ${id}`));
  }
}
