import { vi } from 'vitest';
import { BALANCER, ClusterApiWorld } from '../support/cluster-api-world.ts';
import { type Loose, NS, World } from '../support/world.ts';

export const NAME = 'worker-1';
export const RECORD = 'machineq.io/record';
const CONTROLS = 'machineq.io/controls';

const pick = (rows: Loose[], ...keys: string[]): Loose[] =>
  rows.map((row) => Object.fromEntries(keys.map((key) => [key, row[key]])));

export function cloudOf(world: World) {
  const { servers, ports, trunks, volumes, floatingIps } = world.cloud.inventory();
  const marks = ['id', 'name', 'description', 'tags'];
  return {
    servers: pick(servers, ...marks, 'metadata', 'status', 'taskState', 'fault', 'portIds', 'volumeIds'),
    ports: pick(ports, ...marks, 'mac_address'),
    trunks: pick(trunks, ...marks, 'port_id'),
    volumes: pick(volumes, 'id', 'name', 'description', 'metadata', 'size', 'status'),
    floatingIps: pick(floatingIps, 'id', 'description', 'tags', 'floating_ip_address', 'port_id'),
    members: pick(world.cloud.balancers.members(), 'name', 'tags', 'address', 'protocol_port'),
  };
}

/** One Machine and all that belongs to it, at this moment. */
export function snapshot(world: World) {
  return {
    at: world.clock.now(),
    projectId: world.cloud.projectId(),
    machine: world.machine(NAME),
    others: world instanceof ClusterApiWorld ? [world.owner(NAME)] : world.cluster.list('nodes'),
    cloud: cloudOf(world),
  };
}

/** The simulators draw each new UUID as 30 digits. This makes the next one `id`. */
export function withId(world: World, id: string, make: () => unknown) {
  const { hex } = world.random;
  const digits = [id.replace(/-[48](?=\w{3}-\w{12}$|\w{3}-8\w{3}-)/g, '').replaceAll('-', '')];
  const spy = vi.spyOn(world.random, 'hex').mockImplementation((count) => (count === 30 && digits.pop()) || hex(count));
  make();
  spy.mockRestore();
}

export function emptyWorld(kind: string) {
  const world = kind === 'Machine' ? new World({ start: false }) : new ClusterApiWorld({ start: false });
  if (world instanceof ClusterApiWorld) world.addBalancer();
  world.cloud.settings.membersMayChooseFloatingIp = true;
  return world;
}

/** A world that holds the snapshot, where no controller runs yet. A build that was under way has finished. */
export async function restore({ at, projectId, machine, others, cloud }: Loose) {
  const world = emptyWorld(machine.kind);
  if (world.cloud.projectId() !== projectId) throw new Error('the simulated project has another id than in the sample');
  const { admin, balancers } = world.cloud;
  for (const port of cloud.ports) withId(world, port.id, () => admin.addPort(port));
  for (const trunk of cloud.trunks) withId(world, trunk.id, () => admin.addTrunk(trunk.port_id, trunk));
  for (const { id, ...volume } of cloud.volumes) withId(world, id, () => admin.addVolume(volume));
  const built = {
    portIds: cloud.ports.map(({ id }: Loose) => id),
    volumeIds: cloud.volumes.map(({ id }: Loose) => id),
  };
  for (const server of cloud.servers)
    withId(world, server.id, () => admin.addServer({ ...server, ...(server.status === 'BUILD' && built) }));
  for (const { id, description, floating_ip_address: address, port_id: portId } of cloud.floatingIps)
    withId(world, id, () => admin.addFloatingIp({ description, address, portId }));
  for (const member of cloud.members) balancers.addMember(BALANCER, member.protocol_port, member);

  // The simulator chooses each port's MAC address anew.
  let text = JSON.stringify([...others, machine]);
  for (const [index, port] of world.cloud.inventory().ports.entries())
    text = text.replaceAll(cloud.ports[index].mac_address, port.mac_address);
  for (const object of JSON.parse(text)) withId(world, object.metadata.uid, () => world.cluster.create(object));

  await world.clock.advance(at - world.clock.now());
  for (const { id, status } of cloud.volumes) if (status === 'error') admin.setVolumeStatus(id, status);
  for (const { id, status, fault, taskState } of cloud.servers) {
    if (status === 'ERROR') admin.setServerStatus(id, status, fault);
    if (taskState === 'deleting') admin.startDeletingServer(id);
  }
  if (machine.metadata.deletionTimestamp) world.delete(NAME);
  return world;
}

export const controlsLease = (world: World): Loose => world.cluster.get('leases', NS, 'machineq-controls');
export const controlsIn = (lease: Loose): Loose => JSON.parse(lease?.metadata.annotations[CONTROLS] ?? '{}');
