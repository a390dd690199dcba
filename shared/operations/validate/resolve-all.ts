import { TerminalError, TransientError } from '../../errors/errors.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import { findImages } from '../../openstack/images.ts';
import { resolve } from '../../openstack/resolve.ts';
import type { ServerSpec, ResolvedSpec } from '../../openstack/server-spec.ts';

const MAX_FAULTS = 20;

/**
 * The controller's `resolve` stops at the first name that it cannot find. This sets each such name aside and asks
 * again, so that one run shows them all. Each fault begins with its field. There is a plan only if there are none.
 */
export async function resolveAll(
  cloud: Cloud,
  machineName: string,
  serverSpec: ServerSpec,
): Promise<{ spec?: ResolvedSpec; faults: string[] }> {
  const faults: string[] = [];
  for (let rest: ServerSpec | undefined = serverSpec; rest && faults.length < MAX_FAULTS;) {
    try {
      const spec = await resolve(cloud, machineName, rest, rest.tags);
      return faults.length > 0 ? { faults } : { spec, faults };
    } catch (error) {
      if (!(error instanceof TerminalError || (error instanceof TransientError && error.code === 'DependencyNotReady')))
        throw error;
      if (faults.includes(error.message)) break;
      faults.push(error.message);
      rest = await without(cloud, rest, error.message.split(': ')[0] ?? '');
    }
  }
  return { faults };
}

async function without(cloud: Cloud, serverSpec: ServerSpec, field: string): Promise<ServerSpec | undefined> {
  const sound = (part?: { field: string }): boolean => !`${field}.`.startsWith(`${part?.field}.`);
  const kept = <T extends { field: string }>(part: T | undefined): T | undefined => (sound(part) ? part : undefined);
  // A flavor and an image cannot be left out, so any that exists stands in.
  if (!sound(serverSpec.flavor)) {
    const [other] = await cloud.compute.flavors();
    return other && { ...serverSpec, flavor: { field, id: other.id } };
  }
  if (!sound(serverSpec.image)) {
    const other = (await findImages(cloud.session, { field })).find(({ status }) => status === 'active');
    return other && { ...serverSpec, image: { field, id: other.id } };
  }
  return {
    ...serverSpec,
    keyPair: kept(serverSpec.keyPair),
    zone: kept(serverSpec.zone),
    serverGroup: kept(serverSpec.serverGroup),
    disks: serverSpec.disks.filter(sound),
    ports: serverSpec.ports
      .filter(sound)
      .map((port) => ({ ...port, securityGroups: port.securityGroups.filter(sound) })),
  };
}
