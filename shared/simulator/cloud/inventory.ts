import type { FloatingIp, NeutronResource, Port, Server, ServerGroup, Trunk, Volume } from './model.ts';
import { addressesOf } from './nova/server-views.ts';
import type { CloudState } from './state.ts';

export interface ServerSummary extends Pick<
  Server,
  'id' | 'name' | 'status' | 'taskState' | 'tags' | 'metadata' | 'locked'
> {
  project: string;
  description: string | null;
  fault?: string;
  /** The ports that name this server, which may be fewer than it was booted with. */
  portIds: string[];
  volumeIds: string[];
  addresses: string[];
}

/** As Neutron shows it, with the name of its project. */
type InProject<Row> = Row & { project: string };

/** A copy of everything that exists, in every project, in order of creation. */
export interface Inventory {
  servers: ServerSummary[];
  ports: InProject<Port>[];
  trunks: InProject<Trunk>[];
  floatingIps: InProject<FloatingIp>[];
  volumes: InProject<Omit<Volume, 'project'>>[];
  serverGroups: InProject<Pick<ServerGroup, 'id' | 'name' | 'policy'> & { members: string[] }>[];
}

export function summaryOf(cloud: CloudState, server: Server): ServerSummary {
  const { id, name, status, taskState, locked } = server;
  return {
    id,
    name,
    status,
    taskState,
    locked,
    project: server.project.name,
    description: server.boot.description,
    tags: [...server.tags],
    metadata: { ...server.metadata },
    fault: server.fault?.message,
    portIds: [...cloud.ports.under(`device_id=${id}`)].map((port) => port.id),
    volumeIds: server.attachments.map(({ volumeId }) => volumeId),
    addresses: Object.values(addressesOf(cloud, server)).flatMap((list) => list.map(({ addr }) => addr)),
  };
}

export function inventoryOf(cloud: CloudState): Inventory {
  const nameOf = (projectId: string): string => cloud.projects.get(projectId)?.name ?? projectId;
  // A shallow copy will do: the services replace a row's lists and never change them in place.
  const inProject = <Row extends NeutronResource>(row: Row): InProject<Row> => ({
    ...row,
    project: nameOf(row.project_id),
  });
  return {
    servers: cloud.servers.all().flatMap((server) => (server.status === 'DELETED' ? [] : summaryOf(cloud, server))),
    ports: cloud.ports.all().map(inProject),
    trunks: cloud.trunks.all().map(inProject),
    floatingIps: cloud.floatingIps.all().map(inProject),
    volumes: cloud.volumes.all().map((volume) => ({ ...volume, project: volume.project.name })),
    serverGroups: cloud.serverGroups.all().map(({ id, name, policy, members, projectId }) => ({
      id,
      name,
      policy,
      members: [...members],
      project: nameOf(projectId),
    })),
  };
}
