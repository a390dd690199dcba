import { z } from 'zod';
import type { HttpResponse } from '../../platform/transport.ts';
import {
  afterMarker,
  type Call,
  empty,
  fault,
  type Handler,
  json,
  pageOf,
  route,
  type SignedCall,
  wrongUrl,
} from './http.ts';
import { signed } from './keystone.ts';
import type { Volume } from './model.ts';
import { quotaOf } from './state.ts';
import { parseOrFault } from './validation.ts';
import { DEFAULT_VOLUME_TYPE, startCreatingVolume, startDeletingVolume } from './volumes.ts';

const Text = z.string().max(255);
const NewVolume = z.object({
  volume: z.object({
    size: z.coerce.number().int().min(1),
    name: Text.nullish(),
    description: Text.nullish(),
    metadata: z.record(Text.min(1), Text).nullish(),
    volume_type: z.string().nullish(),
    availability_zone: z.string().nullish(),
    imageRef: z.string().nullish(),
  }),
});

const ROUTES: Record<string, Handler<SignedCall>> = {
  'POST /volumes': createVolume,
  'GET /volumes': (call) => pageOf(call, 'volumes', matchingVolumes(call), ({ id, name }) => ({ id, name })),
  'GET /volumes/detail': (call) => pageOf(call, 'volumes', matchingVolumes(call), view),
  'GET /volumes/:id': (call, id) => json(200, { volume: view(ownVolume(call, id)) }),
  'DELETE /volumes/:id': deleteVolume,
  'GET /types': ({ cloud }) => json(200, { volume_types: cloud.volumeTypes.all() }),
  'GET /os-availability-zone': ({ cloud }) =>
    json(200, {
      availabilityZoneInfo: [...cloud.volumeZones].map((zoneName) => ({ zoneName, zoneState: { available: true } })),
    }),
  'GET /limits': ({ cloud, project }) =>
    json(200, {
      limits: {
        rate: [],
        absolute: {
          maxTotalVolumes: quotaOf(project, 'volumes'),
          maxTotalVolumeGigabytes: quotaOf(project, 'gigabytes'),
          totalVolumesUsed: cloud.volumes.under(`project=${project.id}`).size,
          totalGigabytesUsed: project.used.gigabytes,
        },
      },
    }),
};

export function cinder(unsigned: Call): HttpResponse {
  if (unsigned.path === '') {
    const links = [{ rel: 'self', href: `${unsigned.cloud.origin}/volume/v3/` }];
    return json(300, { versions: [{ id: 'v3.0', status: 'CURRENT', min_version: '3.0', version: '3.70', links }] });
  }
  const [, projectId, path] = /^\/v3(?:\/([0-9a-f]{32}))?(\/.*)$/.exec(unsigned.path) ?? [];
  if (!path) return wrongUrl(unsigned);
  const call = signed(unsigned);
  const version = call.headers['openstack-api-version'];
  if (version && !version.includes('volume')) throw fault(400, 'API version is not supported on this method.');
  if (projectId && projectId !== call.project.id) throw fault(400, 'Malformed request url');
  return route(ROUTES, call, path) ?? wrongUrl(unsigned);
}

function ownVolume({ cloud, project }: SignedCall, id: string): Volume {
  const volume = cloud.volumes.get(id);
  if (volume?.project !== project) throw fault(404, `Volume ${id} could not be found.`);
  return volume;
}

function createVolume({ cloud, project, body }: SignedCall): HttpResponse {
  const { volume_type, availability_zone, imageRef, metadata, ...rest } = parseOrFault(NewVolume, body).volume;
  const typeName = volume_type || DEFAULT_VOLUME_TYPE;
  const type = cloud.volumeTypes.get(typeName) ?? cloud.volumeTypes.first(typeName);
  if (!type) throw fault(404, `Volume type with name ${typeName} could not be found.`);
  if (imageRef) {
    // Cinder answers the same whether the image is missing or Glance is.
    const image = cloud.down.has('glance') ? undefined : cloud.images.get(imageRef);
    if (!image) throw fault(400, 'Invalid image identifier or unable to access requested image.');
    if (image.status !== 'active') throw fault(400, `Invalid input received: Image ${imageRef} is not active.`);
  }
  if (availability_zone && !cloud.volumeZones.has(availability_zone)) {
    throw fault(400, `Availability zone '${availability_zone}' is invalid.`);
  }
  const volume = startCreatingVolume(cloud, project, {
    ...rest,
    metadata: metadata ?? {},
    type: type.name,
    zone: availability_zone || undefined,
    imageId: imageRef || undefined,
  });
  return json(202, { volume: view(volume) });
}

function deleteVolume(call: SignedCall, id: string): HttpResponse {
  const volume = ownVolume(call, id);
  if (volume.status !== 'available' && volume.status !== 'error') {
    throw fault(
      400,
      'Invalid volume: Volume status must be available or error or error_restoring or error_extending or error_managing and must not be migrating, attached, belong to a group, have snapshots, awaiting a transfer, or be disassociated from snapshots after volume transfer.',
    );
  }
  startDeletingVolume(call.cloud, volume);
  return empty(202);
}

function matchingVolumes(call: SignedCall): Volume[] {
  const { cloud, project, query } = call;
  const [name, status] = [query.get('name'), query.get('status')];
  const pairs = metadataFilter(query.get('metadata'));
  const keys = pairs.map(([key, value]) => `metadata=${key}=${value}`);
  if (name !== null) keys.push(`name=${name}`);
  const [fewest = [], ...others] = [`project=${project.id}`, ...keys]
    .map((key) => cloud.volumes.under(key))
    .sort((a, b) => a.size - b.size);
  const newestFirst = [...fewest].filter((volume) => others.every((rows) => rows.has(volume))).reverse();
  return afterMarker(call, newestFirst, 404).filter((volume) => status === null || volume.status === status);
}

function metadataFilter(text: string | null): [string, string][] {
  if (text === null) return [];
  try {
    // Cinder reads a Python literal, so either kind of quote will do.
    const literal = text.includes('"') ? text : text.replaceAll("'", '"');
    return Object.entries(z.record(z.string(), z.string()).parse(JSON.parse(literal)));
  } catch {
    throw fault(400, 'Invalid input received: the metadata filter is not a dictionary.');
  }
}

function view(volume: Volume): object {
  const { id, name, description, metadata, size, status, serverId, imageId } = volume;
  return {
    id,
    name,
    description,
    metadata,
    size,
    status,
    volume_type: volume.type,
    availability_zone: volume.zone,
    bootable: String(volume.bootable),
    multiattach: false,
    created_at: new Date(volume.created).toISOString().replace('Z', '000'),
    attachments: serverId && status === 'in-use' ? [{ id, volume_id: id, server_id: serverId }] : [],
    volume_image_metadata: volume.bootable ? { image_id: imageId } : undefined,
  };
}
