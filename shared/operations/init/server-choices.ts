import { UserError } from '../../platform/user-error.ts';
import { unique } from '../../text/json.ts';
import { quoted } from '../../text/plain.ts';
import type { Offers } from './offers.ts';
import { type Asker, chooseIfWanted, chooseOne, chooseSome, type Offer } from './questions.ts';

export const MAX_ROOT_VOLUME_GIB = 1_000_000;

/** As the flags have them. */
export interface ServerWishes {
  flavor?: string;
  image?: string;
  network?: string;
  subnet?: string;
  /** Leaves the network to the OpenStackCluster. */
  clusterNetwork?: boolean;
  securityGroup?: string[];
  keyPair?: string;
  zone?: string;
  rootVolume?: number;
}

/** By name where that is enough, since a name is easier to read and outlasts a new upload. */
export type Reference = { name: string; id?: undefined } | { id: string; name?: undefined };

export interface ServerChoices {
  flavor: string;
  image: Reference;
  network?: Reference;
  subnet?: Reference;
  securityGroups: Reference[];
  keyPair?: string;
  zone?: string;
  rootVolumeGiB?: number;
}

export async function chooseServer(
  offers: Offers,
  wishes: ServerWishes,
  { forOpenShift, asker }: { forOpenShift: boolean; asker?: Asker },
): Promise<ServerChoices> {
  // Without a terminal, one run names every flag that is missing or wrong.
  const faults: string[] = [];
  const noting = <T>(choosing: Promise<T>): Promise<T | undefined> =>
    choosing.catch((error: unknown) => {
      if (asker || !(error instanceof UserError)) throw error;
      faults.push(error.message);
      return undefined;
    });

  const flavor = await noting(
    chooseOne({ noun: 'flavor', flag: '--flavor', offers: offers.flavors }, wishes.flavor, asker),
  );
  const rootVolumeGiB =
    wishes.rootVolume ?? (flavor?.disk === 0 ? await noting(rootVolumeFor(flavor, asker)) : undefined);
  const image = await noting(chooseImage(offers.images, wishes.image, forOpenShift, asker));
  const port = wishes.clusterNetwork ? undefined : await noting(choosePort(offers.networks, wishes, asker));
  const groups = await noting(
    chooseSome(
      { noun: 'security group', flag: '--security-group', offers: offers.securityGroups },
      wishes.securityGroup,
      asker,
    ),
  );
  const keyPair = await noting(
    chooseIfWanted({ noun: 'key pair', flag: '--key-pair', offers: offers.keyPairs }, wishes.keyPair, asker),
  );
  const zone = await noting(
    chooseIfWanted(
      { noun: 'zone', flag: '--zone', offers: offers.zones },
      wishes.zone,
      forOpenShift && offers.zones.length > 1 ? asker : undefined,
    ),
  );
  if (!flavor || !image || faults.length > 0) throw new UserError(faults.join(' '));
  return {
    flavor: flavor.name,
    image,
    ...port,
    securityGroups: unique(groups ?? []).map((group) => referenceTo(group, offers.securityGroups)),
    keyPair: keyPair?.name,
    zone: zone?.name,
    rootVolumeGiB,
  };
}

async function rootVolumeFor(flavor: Offer, asker?: Asker): Promise<number> {
  const why = `Flavor ${quoted(flavor.name)} has no disk`;
  if (!asker) throw new UserError(`${why}. Pass --root-volume with a size in GiB.`);
  return asker.ask(`${why}. Size of the root volume, in GiB`, (answer = '') => {
    if (/^\d+$/.test(answer) && Number(answer) > 0 && Number(answer) <= MAX_ROOT_VOLUME_GIB) return Number(answer);
    throw new UserError(`Give a whole number from 1 to ${MAX_ROOT_VOLUME_GIB}.`);
  });
}

async function chooseImage(
  offers: readonly Offer[],
  typed: string | undefined,
  needsName: boolean,
  asker?: Asker,
): Promise<Reference> {
  const image = await chooseOne({ noun: 'active image', flag: '--image', offers }, typed, asker);
  const reference = referenceTo(image, offers);
  if (reference.name !== undefined || !needsName) return reference;
  throw new UserError(
    `OpenShift's Machines find an image by name, and image ${image.id} has none of its own. Rename it.`,
  );
}

async function choosePort(
  all: Offers['networks'],
  wishes: ServerWishes,
  asker?: Asker,
): Promise<Pick<ServerChoices, 'network' | 'subnet'>> {
  const holdsSubnet = ({ subnets }: Offers['networks'][number]): boolean =>
    subnets.some(({ id, name }) => wishes.subnet === undefined || [id, name].includes(wishes.subnet));
  const usable = all.filter(holdsSubnet);
  if (wishes.subnet !== undefined && wishes.network === undefined && usable.length === 0)
    throw new UserError(`There is no subnet ${quoted(wishes.subnet)}.`);
  // A project can seldom put a port on an external network, so one is offered only for want of any other.
  const internal = usable.filter(({ external }) => !external);
  const offers = wishes.network !== undefined ? all : internal.length > 0 ? internal : usable;
  const network = await chooseOne({ noun: 'network', flag: '--network', offers }, wishes.network, asker);
  const { subnets } = network;
  const subnet = await chooseIfWanted(
    { noun: 'subnet', flag: '--subnet', offers: subnets },
    wishes.subnet,
    subnets.length > 1 ? asker : undefined,
  );
  return { network: referenceTo(network, all), subnet: subnet && referenceTo(subnet, subnets) };
}

function referenceTo({ id, name }: Offer, all: readonly Offer[]): Reference {
  return name && all.every((other) => other.id === id || other.name !== name) ? { name } : { id };
}
