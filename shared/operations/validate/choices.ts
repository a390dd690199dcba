import { TerminalError } from '../../errors/errors.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import type { Flavor } from '../../openstack/compute.ts';
import { devicesOf, type PciAliases } from '../../openstack/gpus.ts';
import { resolveFlavor } from '../../openstack/resolve.ts';
import type { ServerSpec } from '../../openstack/server-spec.ts';
import { didYouMean } from '../../text/near-miss.ts';
import { quoted } from '../../text/plain.ts';
import { fallbackPath, fallbacksAt } from './fallbacks.ts';
import { error, type Fault, type Path, warning } from './problems.ts';

// The flavors and zones that a Machine may be built with, as the cloud knows them.

const SKIPPED = 'The controller would skip it.';

/** `path` is where the spec names its own flavor. */
export async function ownFlavorFaults(cloud: Cloud, spec: ServerSpec, path: Path): Promise<Fault[]> {
  const flavor = await lookUp(cloud, spec.flavor);
  return flavor instanceof TerminalError ? [] : disklessFaults(flavor, spec, path);
}

/** For the fallbacks in that metadata of the object. */
export async function fallbackFaultsInCloud(
  cloud: Cloud,
  spec: ServerSpec,
  object: unknown,
  metadata: Path,
  aliases?: PciAliases,
): Promise<Fault[]> {
  const { flavors, zones } = fallbacksAt(object, metadata);
  const faults: Fault[] = [];
  for (const name of flavors)
    faults.push(...(await flavorFaults(cloud, spec, name, fallbackPath(metadata, 'flavors'), aliases)));
  return [...faults, ...(await zoneFaults(cloud, zones, fallbackPath(metadata, 'zones')))];
}

async function flavorFaults(
  cloud: Cloud,
  spec: ServerSpec,
  name: string,
  path: Path,
  aliases?: PciAliases,
): Promise<Fault[]> {
  const field = 'fallback';
  const flavor = await lookUp(cloud, { field, name, orId: true });
  if (flavor instanceof TerminalError) return [error(path, `${flavor.message.replace(`${field}: `, '')} ${SKIPPED}`)];

  const faults = disklessFaults(flavor, spec, path);
  const own = await lookUp(cloud, spec.flavor);
  if (own instanceof TerminalError) return faults;
  const [size, ownSize] = [sizeText(flavor, aliases), sizeText(own, aliases)];
  if (size === ownSize) return faults;
  const sizes = `flavor ${quoted(flavor.name)} has ${size}, and ${quoted(own.name)} has ${ownSize}.`;
  return [...faults, warning(path, `${sizes} The autoscaler takes all Nodes of a set to be alike.`)];
}

async function zoneFaults({ compute }: Cloud, names: readonly string[], path: Path): Promise<Fault[]> {
  if (names.length === 0) return [];
  const zones = await compute.zones();
  const known = zones.map(({ zoneName }) => zoneName);
  return names.flatMap((typed) => {
    // An administrator may add ":host" to a zone, or leave the zone out before it.
    const [name] = typed.split(':');
    if (!name || zones.some(({ zoneName, zoneState }) => zoneName === name && zoneState.available)) return [];
    // No zone at all is an outage, not a typing error.
    return known.length === 0 || known.includes(name)
      ? warning(path, `compute zone ${quoted(name)} is not available at present.`)
      : error(path, `no compute zone matches ${quoted(name)}.${didYouMean(name, known)} ${SKIPPED}`);
  });
}

/** Only a warning, because a cloud's policy may allow it, as the default does for administrators. */
function disklessFaults({ name, disk }: Flavor, { disks }: ServerSpec, path: Path): Fault[] {
  if (disk > 0 || disks.some((one) => one.name === 'root')) return [];
  return [
    warning(
      path,
      `flavor ${quoted(name)} has no disk, and Nova boots such a flavor only from a volume. Add a rootVolume.`,
    ),
  ];
}

function sizeText(flavor: Flavor, aliases?: PciAliases): string {
  const { resources, unmapped } = devicesOf(flavor, aliases);
  const devices = [
    ...[...resources].map(([name, count]) => `${count} ${name}`),
    ...[...unmapped].map(([alias, count]) => `${count} of PCI alias ${quoted(alias)}`),
  ];
  return [`${flavor.vcpus} vCPU`, `${flavor.ram} MiB`, ...devices.sort()].join(' + ');
}

function lookUp(cloud: Cloud, wanted: ServerSpec['flavor']): Promise<Flavor | TerminalError> {
  return resolveFlavor(cloud, wanted).catch((thrown: unknown) => {
    if (thrown instanceof TerminalError) return thrown;
    throw thrown;
  });
}
