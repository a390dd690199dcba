import type { Query } from '../openstack/session.ts';
import type { Reason } from '../errors/reason.ts';
import { recordedIds } from '../lifecycle/created-names.ts';
import type { CreatedNames, MachineRecord } from '../lifecycle/record.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { isForbidden } from '../openstack/faults.ts';
import { distinct, type FloatingIp, type Port, type Server, type Trunk, type Volume } from '../openstack/resources.ts';
import { volumeName } from '../openstack/server-spec.ts';
import { formatStamp } from '../openstack/stamp.ts';
import { STAMP_METADATA_KEY } from '../openstack/storage.ts';
import { allFinished } from '../platform/concurrency.ts';
import { unique } from '../text/json.ts';

/** Trunks, volumes and floating IPs that may be the Machine's. */
export interface Attachments {
  trunks: Trunk[];
  volumes: Volume[];
  floatingIps: FloatingIp[];
  unread?: Reason;
}

export const NO_ATTACHMENTS: Attachments = { trunks: [], volumes: [], floatingIps: [] };

/** With `asFarAsAllowed`, a kind that the cloud's policy will not show is reported in `unread`, and not thrown. */
export async function findAttachments(
  cloud: Cloud,
  record: MachineRecord,
  createdNames: CreatedNames,
  owned: { servers: Server[]; ports: Port[] },
  asFarAsAllowed = false,
): Promise<Attachments> {
  const { network } = cloud;
  let unread: Reason | undefined;
  const allowed = <T>(read: Promise<T[]>): Promise<T[]> =>
    read.catch((error: unknown) => {
      if (!asFarAsAllowed || !isForbidden(error)) throw error;
      unread ??= error.cause;
      return [];
    });

  const portIds = owned.ports.map(({ id }) => id);
  const mayHaveTrunks =
    (createdNames.trunks || record.search) && portIds.length > 0 && (await network.hasExtension('trunk'));
  const trunks = mayHaveTrunks ? await allowed(network.trunks({ port_id: portIds })) : [];
  const floatingIps = await allowed(network.floatingIps({ floating_ip_address: createdNames.floatingIps }));
  const volumes = await allowed(findVolumes(cloud, record, createdNames, owned));
  return { trunks, volumes, floatingIps, unread };
}

/** Never by a list of all the project's volumes, which would cost each Machine more as the fleet grows. */
async function findVolumes(
  { session, storage }: Cloud,
  record: MachineRecord,
  createdNames: CreatedNames,
  { servers, ports }: { servers: Server[]; ports: Port[] },
): Promise<Volume[]> {
  const queries: Query[] = createdNames.volumes.map((name) => ({ name }));
  const ids = recordedIds(record, 'volume');
  // With no record, the spec may have been edited since the volumes were made, so their names are not known.
  if (record.search && servers.length + ports.length > 0 && (await session.offers('Cinder'))) {
    ids.push(...servers.flatMap(({ volumeIds }) => volumeIds));
    const stamps = unique([...servers, ...ports].flatMap(({ stamp }) => (stamp ? formatStamp(stamp) : [])));
    queries.push(...stamps.map((stamp) => ({ metadata: JSON.stringify({ [STAMP_METADATA_KEY]: stamp }) })));
    const root = volumeName(record.owner.name, 'root');
    if (servers.length === 0 && !createdNames.volumes.includes(root)) queries.push({ name: root });
  }
  const listed = (await allFinished(queries.map((query) => storage.volumes(query)))).flat();
  // A renamed volume must not be taken for a deleted one.
  const missing = unique(ids).filter((id) => !listed.some((volume) => volume.id === id));
  const read = await allFinished(missing.map((id) => storage.volume(id)));
  return distinct([...listed, ...read.filter((volume) => volume !== undefined)]);
}
