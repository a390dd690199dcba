import { TerminalError, TransientError } from '../errors/errors.ts';
import { allFinished } from '../platform/concurrency.ts';
import { plain, quoted } from '../text/plain.ts';
import type { Cloud } from './cloud.ts';
import type { Flavor } from './compute.ts';
import { findImages } from './images.ts';
import { exactlyOne } from './matches.ts';
import { resolvePorts } from './resolve-ports.ts';
import {
  type ServerSpec,
  type DiskSpec,
  type ResolvedSpec,
  volumeDescription,
  volumeName,
  type ResolvedVolume,
} from './server-spec.ts';

/** Finds everything that a spec names, before anything is created. It changes nothing. */
export async function resolve(
  cloud: Cloud,
  machineName: string,
  serverSpec: ServerSpec,
  tags: string[],
): Promise<ResolvedSpec> {
  const imageId = resolveImage(cloud, serverSpec.image);
  const work = [
    resolveFlavor(cloud, serverSpec.flavor),
    imageId,
    resolvePorts(cloud, serverSpec.ports, tags),
    allFinished(
      serverSpec.disks
        .filter(({ volume }) => volume)
        .map(async (disk) =>
          resolveVolume(cloud, machineName, serverSpec, disk, disk.name === 'root' ? await imageId : undefined),
        ),
    ),
    resolveServerGroup(cloud, serverSpec.serverGroup),
    checkKeyPair(cloud, serverSpec.keyPair),
    checkZone(cloud, serverSpec.zone),
  ] as const;
  // In a fixed order, so that the same spec always gives the same message.
  const failures = (await Promise.allSettled(work)).flatMap((result) =>
    result.status === 'rejected' ? [result.reason as Error] : [],
  );
  const [failure] = [...failures.filter((error) => error instanceof TerminalError), ...failures];
  if (failure) throw failure;
  const [flavor, image, ports, volumes, serverGroup] = await Promise.all(work);
  return {
    serverSpec,
    flavorId: flavor.id,
    flavorName: plain(flavor.name, 255),
    imageId: image,
    ports,
    volumes,
    serverGroup,
  };
}

export function resolveFlavor({ session, compute }: Cloud, wanted: ServerSpec['flavor']): Promise<Flavor> {
  return session.share('Nova', ['flavor', wanted], async () => {
    const flavors =
      wanted.id === undefined ? await compute.flavors() : [(await compute.flavor(wanted.id)) ?? []].flat();
    const named = flavors.filter(({ name }) => wanted.id !== undefined || name === wanted.name);
    const matches = named.length === 0 && wanted.orId ? flavors.filter(({ id }) => id === wanted.name) : named;
    return exactlyOne(
      wanted.field,
      'flavor',
      wanted.id ?? wanted.name,
      matches,
      flavors.map(({ name }) => name),
    );
  });
}

function resolveImage({ session }: Cloud, wanted: ServerSpec['image']): Promise<string> {
  return session.share('Glance', ['image', wanted], async () => {
    const sought = wanted.id ?? wanted.name ?? { tags: wanted.tags };
    const image = exactlyOne(wanted.field, 'image', sought, await findImages(session, wanted));
    if (image.status === 'active') return image.id;
    throw new TransientError(
      'DependencyNotReady',
      `${wanted.field}: image ${quoted(sought)} is ${image.status}, not active.`,
    );
  });
}

async function checkKeyPair({ session, compute }: Cloud, wanted: ServerSpec['keyPair']): Promise<void> {
  if (!wanted) return;
  await session.share('Nova', ['key pair', wanted], async () => {
    if (await compute.hasKeyPair(wanted.name)) return;
    throw new TerminalError(`${wanted.field}: the user of these credentials has no key pair ${quoted(wanted.name)}.`);
  });
}

export async function checkZone({ session, compute }: Cloud, wanted: ServerSpec['zone']): Promise<void> {
  // An administrator may add ":host" to a zone, or leave the zone out before it.
  const name = wanted?.name.split(':')[0];
  if (!wanted || !name) return;
  await session.share('Nova', ['zone', wanted], async () => {
    const zones = await compute.zones();
    const isListed = zones.some(({ zoneName }) => zoneName === name);
    if (!isListed && (await compute.hidesServers())) {
      const message = `${wanted.field}: compute zone ${quoted(name)} is not listed while a cell of Nova is down.`;
      throw new TransientError('CellDown', message);
    }
    return usableZone(wanted.field, 'compute zone', name, zones);
  });
}

function usableZone(
  field: string,
  noun: string,
  name: string,
  zones: Awaited<ReturnType<Cloud['compute']['zones']>>,
): string {
  // No zone at all is an outage, not a typing error.
  const known = zones.map(({ zoneName }) => zoneName);
  if (known.length > 0) exactlyOne(field, noun, name, known.includes(name) ? [{ id: name }] : [], known);
  if (zones.some(({ zoneName, zoneState }) => zoneName === name && zoneState.available)) return name;
  throw new TransientError('DependencyNotReady', `${field}: ${noun} ${quoted(name)} is not available at present.`);
}

async function resolveVolume(
  { session, storage }: Cloud,
  machineName: string,
  serverSpec: ServerSpec,
  { field, name, sizeGiB, volume }: DiskSpec,
  imageId: string | undefined,
): Promise<ResolvedVolume> {
  const serverZone = volume?.followServerZone ? serverSpec.zone?.name : undefined;
  const { type, zone } = await session.share('Cinder', ['volume', field, volume, serverZone], async () => {
    if (volume?.type) {
      const types = await storage.types();
      const matches = types.filter(({ id, name }) => name === volume.type || id === volume.type);
      exactlyOne(
        field,
        'volume type',
        volume.type,
        matches,
        types.map(({ name }) => name),
      );
    }
    const zones = volume?.zone || serverZone ? await storage.zones() : [];
    if (volume?.zone) return { type: volume.type, zone: usableZone(field, 'volume zone', volume.zone, zones) };
    return { type: volume?.type, zone: zones.some(({ zoneName }) => zoneName === serverZone) ? serverZone : undefined };
  });
  const description = volumeDescription(machineName, name);
  return { field, disk: name, name: volumeName(machineName, name), description, sizeGiB, type, zone, imageId };
}

class GroupMissing extends Error {}

async function resolveServerGroup(
  { session, compute }: Cloud,
  wanted: ServerSpec['serverGroup'],
): Promise<ResolvedSpec['serverGroup']> {
  if (!wanted) return undefined;
  const find = async (): Promise<ResolvedSpec['serverGroup']> => {
    const groups = await compute.serverGroups();
    const matches = groups.filter(({ id, name }) =>
      wanted.id === undefined ? name === wanted.name : id === wanted.id,
    );
    // Thrown, so that "missing" is not remembered after the group has been made.
    if (matches.length === 0 && wanted.id === undefined && wanted.createIfMissing) throw new GroupMissing();
    // A create that took effect late can leave a twin of our own group. Every Machine must pick the same.
    const used = matches.toSorted(
      (a, b) => (b.members?.length ?? 0) - (a.members?.length ?? 0) || (a.id < b.id ? -1 : 1),
    );
    const group = exactlyOne(
      wanted.field,
      'server group',
      wanted.id ?? wanted.name,
      wanted.policy ? used.slice(0, 1) : matches,
    );
    if (wanted.name === undefined || wanted.name === group.name) return { id: group.id, name: group.name };
    throw new TerminalError(
      `${wanted.field}: server group ${group.id} is named ${quoted(group.name)}, not ${quoted(wanted.name)}.`,
    );
  };
  return session.share('Nova', ['server group', wanted], find).catch((error: unknown) => {
    if (error instanceof GroupMissing) return { name: wanted.name ?? '' };
    throw error;
  });
}
