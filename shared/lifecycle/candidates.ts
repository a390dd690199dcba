import * as z from 'zod';
import type { ServerSpec } from '../openstack/server-spec.ts';
import { digest } from '../text/json.ts';
import { plain, quoted } from '../text/plain.ts';
import { growable } from '../text/stored-format.ts';
import { FALLBACK_ANNOTATIONS, type Fallbacks } from './fallbacks.ts';

/** One flavor and zone that a Machine may be built with. */
export const Candidate = growable({
  /** Equal for all boots that compete for the same room. */
  key: z.string(),
  flavor: z.string(),
  zone: z.string().optional(),
  group: z.string().optional(),
  /** It is not what the spec asks for. */
  fallback: z.literal(true).optional(),
});
export type Candidate = z.infer<typeof Candidate>;

export interface Option {
  candidate: Candidate;
  serverSpec: ServerSpec;
}

/** Best first. Every flavor is tried before the zone changes, since pods with volumes and a cluster's spread need theirs. */
export function optionsFor(wanted: ServerSpec, { flavors, zones }: Fallbacks, cloudKey: string): [Option, ...Option[]] {
  const inZones = [wanted, ...zones.filter((name) => name !== wanted.zone?.name).map((name) => movedTo(wanted, name))];
  const otherFlavors = flavors
    .filter((name) => name !== wanted.flavor.name && name !== wanted.flavor.id)
    .map((name) => ({ field: FALLBACK_ANNOTATIONS.flavors, name, orId: true }));
  const [, ...fallbacks] = inZones.flatMap((spec) => [spec, ...otherFlavors.map((flavor) => ({ ...spec, flavor }))]);
  return [
    { serverSpec: wanted, candidate: candidateOf(wanted, cloudKey) },
    ...fallbacks.map((serverSpec): Option => ({
      serverSpec,
      candidate: { ...candidateOf(serverSpec, cloudKey), fallback: true },
    })),
  ];
}

export function candidateText({ flavor, zone, group }: Pick<Candidate, 'flavor' | 'zone' | 'group'>): string {
  const inGroup = group === undefined ? '' : ` and server group ${quoted(group)}`;
  return `flavor ${quoted(flavor)} in ${zone === undefined ? 'the default zone' : `zone ${quoted(zone)}`}${inGroup}`;
}

/** Some clouds attach a volume only within its zone, so those that were beside the server move with it. */
function movedTo(spec: ServerSpec, name: string): ServerSpec {
  const disks = spec.disks.map((disk) =>
    disk.volume && disk.volume.zone === spec.zone?.name
      ? { ...disk, volume: { ...disk.volume, zone: undefined, followServerZone: true } }
      : disk,
  );
  return { ...spec, disks, zone: { field: FALLBACK_ANNOTATIONS.zones, name } };
}

function candidateOf(spec: ServerSpec, cloudKey: string): Candidate {
  const { image, ports, schedulerHints } = spec;
  const flavor = spec.flavor.name ?? spec.flavor.id ?? '';
  const zone = spec.zone?.name;
  const group = spec.serverGroup?.name ?? spec.serverGroup?.id;
  // These narrow the choice of hosts too. Without them, one set's impossible wish would hold up every other set.
  const wishes = [
    [image.id, image.name, image.tags],
    ports.map(({ network, attributes }) => [network?.query, attributes['binding:vnic_type']]),
    schedulerHints,
  ];
  return {
    key: digest([cloudKey, flavor, zone, group, wishes], 10),
    flavor: plain(flavor, 255),
    zone: zone && plain(zone, 255),
    group: group && plain(group, 255),
  };
}
