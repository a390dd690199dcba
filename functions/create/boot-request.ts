import { commonTags, stampedDescription, stampText } from '../../shared/lifecycle/marks.ts';
import type { Attempt, Owner } from '../../shared/lifecycle/record.ts';
import type { ResolvedSpec } from '../../shared/openstack/server-spec.ts';
import type { Json } from '../../shared/text/json.ts';

export function bootRequest(spec: ResolvedSpec, owner: Owner, attempt: Attempt, userData: string | undefined): Json {
  const { serverSpec, flavorId, imageId, serverGroup } = spec;
  const fromVolume = spec.volumes.some(({ disk }) => disk === 'root');
  const hints = { ...serverSpec.schedulerHints, ...(serverGroup && { group: serverGroup.id }) };
  return {
    server: {
      name: owner.name,
      description: stampedDescription(owner, attempt.id),
      tags: [...commonTags(owner, serverSpec), stampText(owner, attempt.id)],
      flavorRef: flavorId,
      imageRef: fromVolume ? '' : imageId,
      networks: attempt.ports.map(({ id }) => ({ port: id })),
      key_name: serverSpec.keyPair?.name,
      availability_zone: serverSpec.zone?.name,
      metadata: serverSpec.metadata,
      config_drive: serverSpec.configDrive || undefined,
      user_data: userData,
      block_device_mapping_v2: serverSpec.disks.length > 0 ? blockDevices(spec, attempt, fromVolume) : undefined,
    },
    'os:scheduler_hints': Object.keys(hints).length > 0 ? hints : undefined,
  };
}

function blockDevices(
  { serverSpec, volumes, imageId }: ResolvedSpec,
  { volumeIds }: Attempt,
  fromVolume: boolean,
): Json[] {
  const disks = serverSpec.disks.map(({ name, sizeGiB, volume }) => ({
    ...(name === 'root' ? { boot_index: 0 } : { boot_index: -1, tag: name }),
    ...(volume
      ? {
          source_type: 'volume',
          destination_type: 'volume',
          uuid: volumeIds[volumes.findIndex(({ disk }) => disk === name)],
        }
      : { source_type: 'blank', destination_type: 'local', volume_size: sizeGiB }),
  }));
  const image = { boot_index: 0, source_type: 'image', destination_type: 'local', uuid: imageId };
  return (fromVolume ? disks : [image, ...disks]).map((device) => ({ ...device, delete_on_termination: true }));
}
