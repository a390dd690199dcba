import { z } from 'zod';
import type { HttpResponse } from '../../../platform/transport.ts';
import { fault, json, type Refusal } from '../http.ts';
import type { BlockDevice, Flavor, Volume } from '../model.ts';
import { type CloudState, exceedsQuota, quotaOf, takeNext } from '../state.ts';
import { invalidField, parseOrFault, unexpectedProperty } from '../validation.ts';
import { needs, type NovaCall } from './call.ts';
import { addServer, startBuild } from './compute.ts';
import { listedZones } from './scheduler.ts';

export const MAX_METADATA_ITEMS = 128;

const Tag = z
  .string()
  .min(1)
  .max(60)
  .regex(/^[^,/]*$/);
const Device = z.strictObject({
  source_type: z.enum(['volume', 'image', 'blank', 'snapshot']),
  destination_type: z.enum(['volume', 'local']).optional(),
  uuid: z.string().min(1).optional(),
  boot_index: z.coerce.number().int().nullish(),
  volume_size: z.coerce.number().int().min(1).optional(),
  volume_type: z.string().nullish(),
  delete_on_termination: z.boolean().optional(),
  guest_format: z.string().optional(),
  device_name: z.string().optional(),
  device_type: z.string().optional(),
  disk_bus: z.string().optional(),
  tag: Tag.optional(),
});
const Nic = z.strictObject({ port: z.guid().optional(), uuid: z.guid().optional(), tag: Tag.optional() });
const Hints = z.looseObject({ group: z.guid().optional() }).optional();
const NewServer = z.strictObject({
  server: z.strictObject({
    name: z
      .string()
      .min(1)
      .max(255)
      .regex(/^\S(.*\S)?$/),
    description: z.string().max(255).nullish(),
    flavorRef: z.string().min(1),
    imageRef: z.union([z.guid(), z.literal('')]).optional(),
    key_name: z.string().min(1).max(255).optional(),
    availability_zone: z.string().min(1).max(255).optional(),
    networks: z.union([z.array(Nic), z.enum(['none', 'auto'])]).optional(),
    tags: z.array(Tag).max(50).optional(),
    metadata: z.record(z.string().regex(/^[a-zA-Z0-9\-_:. ]{1,255}$/), z.string().max(255)).optional(),
    user_data: z.string().max(65535).optional(),
    config_drive: z.boolean().optional(),
    security_groups: z.array(z.strictObject({ name: z.string() })).optional(),
    block_device_mapping_v2: z.array(Device).optional(),
  }),
  'os:scheduler_hints': Hints,
  'OS-SCH-HNT:scheduler_hints': Hints,
});
type Request = z.infer<typeof NewServer>['server'];

export function bootServer(call: NovaCall): HttpResponse {
  const { cloud, project, user } = call;
  const body = parseOrFault(NewServer, call.body);
  const request = body.server;
  checkMicroversion(call.microversion, request);
  const blockDevices = request.block_device_mapping_v2 ?? [];
  const requiredZone = request.availability_zone ?? zoneOfVolumes(cloud, blockDevices);
  const zone = chooseZone(cloud, requiredZone);
  const flavor = cloud.flavors.get(request.flavorRef);
  if (!flavor) throw fault(400, `Flavor ${request.flavorRef} could not be found.`);
  checkBootSource(call, request.imageRef, blockDevices);
  checkRootDisk(flavor, blockDevices);
  if (Object.keys(request.metadata ?? {}).length > MAX_METADATA_ITEMS) {
    throw fault(403, `Maximum number of metadata items exceeds ${MAX_METADATA_ITEMS}`);
  }
  const portIds = checkPorts(call, request.networks);
  if (request.key_name && !user.keyPairs.has(request.key_name)) throw fault(400, 'Invalid key_name provided.');
  const serverGroupId = (body['os:scheduler_hints'] ?? body['OS-SCH-HNT:scheduler_hints'])?.group;
  checkQuotas(call, flavor);
  if (serverGroupId) checkGroup(call, serverGroupId);
  checkBlockDevices(call, flavor, blockDevices);
  checkVolumeZones(cloud, zone, blockDevices);
  const refusal = takeNext(cloud.bootRefusals);
  if (refusal) throw fault(refusal.status, refusal.message);

  const server = addServer(cloud, project, user.id, {
    name: request.name,
    description: request.description ?? null,
    tags: [...new Set(request.tags)],
    metadata: request.metadata ?? {},
    flavor,
    imageId: request.imageRef ?? '',
    keyName: request.key_name ?? null,
    askedZone: request.availability_zone,
    requiredZone,
    zone,
    portIds,
    blockDevices,
    serverGroupId,
    userData: request.user_data,
    configDrive: request.config_drive ?? false,
    bootedBy: 'api',
  });
  startBuild(cloud, server);
  const links = [{ rel: 'self', href: `${cloud.origin}/compute/v2.1/servers/${server.id}` }];
  return json(202, { server: { id: server.id, links, adminPass: cloud.random.hex(12) } });
}

function checkMicroversion(microversion: number, request: Request): void {
  if (microversion < 19 && 'description' in request) throw unexpectedProperty('server', request, 'description');
  if (microversion < 52 && request.tags) throw unexpectedProperty('server', request, 'tags');
  if (microversion >= 37 && !request.networks) {
    throw invalidField('server', request, "'networks' is a required property");
  }
  request.block_device_mapping_v2?.forEach((device, index) => {
    if (microversion < 42 && microversion !== 32 && device.tag) throw unexpectedProperty(`${index}`, device, 'tag');
    if (microversion < 67 && 'volume_type' in device) throw unexpectedProperty(`${index}`, device, 'volume_type');
  });
}

/** The volumes that a server must share its zone with. */
function zonalVolumes({ settings, volumes }: CloudState, devices: BlockDevice[]): Volume[] {
  return settings.crossZoneAttach ? [] : devices.flatMap(({ uuid = '' }) => volumes.get(uuid) ?? []);
}

function zoneOfVolumes(cloud: CloudState, devices: BlockDevice[]): string | undefined {
  return zonalVolumes(cloud, devices)[0]?.zone;
}

function checkVolumeZones(cloud: CloudState, zone: string, devices: BlockDevice[]): void {
  const stray = zonalVolumes(cloud, devices).find((volume) => volume.zone !== zone);
  if (!stray) return;
  throw fault(
    400,
    `Invalid volume: Instance and volume ${stray.id} are not in the same availability_zone. Instance is in ${zone}. Volume is in ${stray.zone}`,
  );
}

function checkRootDisk(flavor: Flavor, devices: BlockDevice[]): void {
  if (flavor.disk > 0 || devices.some((each) => each.boot_index === 0 && each.destination_type === 'volume')) return;
  throw fault(403, 'Only volume-backed servers are allowed for flavors with zero disk.');
}

function chooseZone(cloud: CloudState, asked: string | undefined): string {
  const zones = listedZones(cloud);
  if (asked && !zones.get(asked)) throw fault(400, 'The requested availability zone is not available');
  return asked ?? [...zones.keys()].find((name) => zones.get(name)) ?? '';
}

function invalidMapping(reason: string): Refusal {
  return fault(400, `Block Device Mapping is Invalid: ${reason}`);
}

function checkBootSource({ cloud, project }: NovaCall, imageId: string | undefined, devices: BlockDevice[]): void {
  if (imageId) {
    needs(cloud, 'glance');
    const image = cloud.images.get(imageId);
    if (!image) throw fault(400, 'Can not find requested image');
    if (image.status !== 'active') throw fault(400, `Image ${imageId} is not active.`);
    return;
  }
  if (devices.length === 0) throw fault(400, 'Missing imageRef attribute');
  const root = devices.find((device) => device.boot_index === 0);
  if (root?.source_type === 'image' && root.destination_type === 'local') {
    throw invalidMapping('Mapping image to local is not supported.');
  }
  if (root?.source_type !== 'volume') return;
  needs(cloud, 'cinder');
  const volume = cloud.volumes.get(root.uuid ?? '');
  if (volume?.project !== project) throw invalidMapping(`failed to get volume ${root.uuid}.`);
  if (!volume.bootable) throw fault(400, `Block Device ${volume.id} is not bootable.`);
}

function checkPorts({ cloud, project }: NovaCall, networks: Request['networks']): string[] {
  if (networks === 'none') return [];
  needs(cloud, 'neutron');
  const unsupported = (): Refusal => fault(501, 'The simulated cloud boots only on ports that are made beforehand.');
  if (!Array.isArray(networks) || networks.length === 0) throw unsupported();
  return networks.map(({ port: id }) => {
    if (!id) throw unsupported();
    const port = cloud.ports.get(id);
    if (port?.project_id !== project.id) throw fault(400, `Port id ${id} could not be found.`);
    if (port.device_id) throw fault(409, `Port ${id} is still in use.`);
    if (port.fixed_ips.length === 0) throw fault(400, `Port ${id} requires a FixedIP in order to be used.`);
    return id;
  });
}

function checkQuotas({ project }: NovaCall, flavor: Flavor): void {
  const asked = { cores: flavor.vcpus, instances: 1, ram: flavor.ram };
  const over = (['cores', 'instances', 'ram'] as const).filter((name) =>
    exceedsQuota(project, name, project.used[name] + asked[name]),
  );
  if (over.length === 0) return;
  const each = (value: (name: keyof typeof asked) => number): string => over.map(value).join(', ');
  const [requested, used] = [each((name) => asked[name]), each((name) => project.used[name])];
  const [names, limits] = [over.join(', '), each((name) => quotaOf(project, name))];
  throw fault(
    403,
    `Quota exceeded for ${names}: Requested ${requested}, but already used ${used} of ${limits} ${names}`,
  );
}

function checkGroup({ cloud, project }: NovaCall, id: string): void {
  const group = cloud.serverGroups.get(id);
  if (group?.projectId !== project.id) throw fault(400, `Instance group ${id} could not be found.`);
  if (exceedsQuota(project, 'server_group_members', group.members.size + 1)) {
    throw fault(403, 'Quota exceeded, too many servers in group');
  }
}

function checkBlockDevices(call: NovaCall, flavor: Flavor, devices: BlockDevice[]): void {
  if (devices.length === 0) return;
  // Once there is any mapping, the root disk needs one too, even if it is just the image on a local disk.
  const order = devices.map((device) => device.boot_index ?? -1).filter((index) => index >= 0);
  if (order.length === 0 || order.sort((a, b) => a - b).some((index, position) => index !== position)) {
    throw invalidMapping('Boot sequence for the instance and image/block device mapping combination is not valid.');
  }
  let ephemeral = 0;
  for (const device of devices) {
    if (device.destination_type === 'volume') checkVolumeDevice(call, device);
    else if (device.source_type === 'blank' && device.guest_format !== 'swap') ephemeral += device.volume_size ?? 0;
  }
  if (ephemeral > flavor.ephemeral) {
    throw fault(
      400,
      'Ephemeral disks requested are larger than the instance type allows. If no size is given in one block device mapping, flavor ephemeral size will be used.',
    );
  }
}

function checkVolumeDevice({ cloud, project }: NovaCall, { source_type, uuid = '', volume_type }: BlockDevice): void {
  if (source_type === 'snapshot') throw invalidMapping(`failed to get snapshot ${uuid}.`);
  // An outage of Glance looks like a bad request here.
  if (source_type === 'image' && (cloud.down.has('glance') || !cloud.images.get(uuid))) {
    throw invalidMapping(`failed to get image ${uuid}.`);
  }
  if (volume_type && !cloud.volumeTypes.get(volume_type) && !cloud.volumeTypes.first(volume_type)) {
    throw fault(400, `Volume type ${volume_type} could not be found.`);
  }
  if (source_type !== 'volume') return;
  needs(cloud, 'cinder');
  const volume = cloud.volumes.get(uuid);
  if (volume?.project !== project) throw invalidMapping(`failed to get volume ${uuid}.`);
  if (volume.status !== 'available') {
    throw fault(
      400,
      `Invalid volume: Volume ${uuid} status must be available or downloading to reserve, but the current status is ${volume.status}.`,
    );
  }
}
