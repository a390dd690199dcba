import { fault } from './http.ts';
import type { Project, Volume } from './model.ts';
import { type CloudState, delayIn, exceedsQuota, quotaOf } from './state.ts';

export const DEFAULT_VOLUME_TYPE = '__DEFAULT__';

export type VolumeOrder = Pick<Volume, 'size'> &
  Partial<Pick<Volume, 'name' | 'description' | 'metadata' | 'type' | 'zone' | 'imageId'>>;

/** Why the project has no room for a volume of that size, if it has none. */
export function volumeQuotaProblem(cloud: CloudState, project: Project, size: number): string | undefined {
  if (exceedsQuota(project, 'gigabytes', project.used.gigabytes + size)) {
    return `VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota. Requested ${size}G, quota is ${quotaOf(project, 'gigabytes')}G and ${project.used.gigabytes}G has been consumed.`;
  }
  if (exceedsQuota(project, 'volumes', cloud.volumes.under(`project=${project.id}`).size + 1)) {
    return `VolumeLimitExceeded: Maximum number of volumes allowed (${quotaOf(project, 'volumes')}) exceeded for quota 'volumes'.`;
  }
  return undefined;
}

/** Adds a volume that is ready for use. */
export function addVolume(cloud: CloudState, project: Project, order: VolumeOrder): Volume {
  project.used.gigabytes += order.size;
  return cloud.volumes.add({
    id: cloud.uuid(),
    project,
    name: order.name ?? null,
    description: order.description ?? null,
    metadata: { ...order.metadata },
    size: order.size,
    status: 'available',
    type: order.type ?? DEFAULT_VOLUME_TYPE,
    zone: order.zone ?? [...cloud.volumeZones][0] ?? 'nova',
    imageId: order.imageId,
    bootable: order.imageId !== undefined,
    created: cloud.cloudTime,
  });
}

export function startCreatingVolume(cloud: CloudState, project: Project, order: VolumeOrder): Volume {
  const problem = volumeQuotaProblem(cloud, project, order.size);
  if (problem) throw fault(413, problem);
  const volume = Object.assign(addVolume(cloud, project, order), { status: 'creating', bootable: false });
  const isUnlucky = cloud.volumeFailures.remaining > 0;
  if (isUnlucky) cloud.volumeFailures.remaining--;
  cloud.after(cloud.timings.createVolume + delayIn(volume.metadata, 'lab_delay'), () => {
    if (volume.status !== 'creating') return;
    volume.status = isUnlucky || volume.metadata.lab_fail === 'yes' ? 'error' : 'available';
    volume.bootable = volume.status === 'available' && volume.imageId !== undefined;
  });
  return volume;
}

export function startDeletingVolume(cloud: CloudState, volume: Volume): void {
  volume.status = 'deleting';
  cloud.after(cloud.timings.deleteVolume + delayIn(volume.metadata, 'lab_delete_delay'), () =>
    removeVolume(cloud, volume),
  );
}

export function removeVolume(cloud: CloudState, volume: Volume): void {
  if (!cloud.volumes.get(volume.id)) return;
  volume.project.used.gigabytes -= volume.size;
  cloud.volumes.remove(volume);
}
