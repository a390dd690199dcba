import type { Boot, Room, Server } from '../model.ts';
import type { CloudState } from '../state.ts';

/** Placement offered no host, or did not answer. */
export const NO_HOST_OFFERED = 'No valid host was found. ';
/** It offered some, and Nova's filters left none. */
export const NO_VALID_HOST = `${NO_HOST_OFFERED}There are not enough hosts available.`;

export function isCellDown({ downCell }: CloudState, zone: string): boolean {
  return downCell !== undefined && (downCell.zones.length === 0 || downCell.zones.includes(zone));
}

export function isHostKnownDown({ computeDownSince, now, timings }: CloudState): boolean {
  return computeDownSince !== undefined && now - computeDownSince >= timings.hostTimeout;
}

/** By name: whether the zone is available. Nova learns of zones from the cells that answer. */
export function listedZones(cloud: CloudState): Map<string, boolean> {
  return new Map([...cloud.zones].filter(([name]) => !isCellDown(cloud, name)));
}

/** Puts the server in a zone that has room, or returns the fault. */
export function place(cloud: CloudState, { boot }: Server): string | undefined {
  if (cloud.down.has('placement')) return NO_HOST_OFFERED;
  const allowed = boot.requiredZone ? [boot.requiredZone] : [...cloud.zones.keys()];
  const working = allowed.filter((zone) => cloud.zones.get(zone) && !isCellDown(cloud, zone));
  if (working.length === 0 || isHostKnownDown(cloud)) return NO_VALID_HOST;
  const shortages = working.map((zone) => [...cloud.rooms].find((room) => isShort(cloud, room, { ...boot, zone })));
  const zone = working[shortages.indexOf(undefined)];
  if (zone === undefined) return shortages.some((room) => room?.serverGroupId) ? NO_VALID_HOST : NO_HOST_OFFERED;
  boot.zone = zone;
  return undefined;
}

function isShort(cloud: CloudState, room: Room, boot: Boot): boolean {
  if (!covers(room, boot)) return false;
  const taken = cloud.servers
    .all()
    .filter((each) => each.hasHost && each.status !== 'DELETED' && covers(room, each.boot));
  return taken.length >= room.servers;
}

function covers({ flavorId, zone, serverGroupId }: Room, boot: Boot): boolean {
  return (
    (flavorId === undefined || flavorId === boot.flavor.id) &&
    (zone === undefined || zone === boot.zone) &&
    (serverGroupId === undefined || serverGroupId === boot.serverGroupId)
  );
}
