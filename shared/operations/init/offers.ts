import * as z from 'zod';
import type { Cloud } from '../../openstack/cloud.ts';
import { findImages } from '../../openstack/images.ts';
import { allFinished } from '../../platform/concurrency.ts';
import type { Offer } from './questions.ts';

const KeyPairs = z.object({ keypairs: z.array(z.object({ keypair: z.object({ name: z.string() }) })) });

/** What these credentials can build a server from. */
export interface Offers {
  flavors: (Offer & { disk: number })[];
  images: Offer[];
  networks: (Offer & { external: boolean; subnets: Offer[] })[];
  securityGroups: Offer[];
  keyPairs: Offer[];
  zones: Offer[];
}

export async function offersOf({ session, compute, network }: Cloud): Promise<Offers> {
  const projectId = await session.projectId();
  const work = [
    compute.flavors(),
    findImages(session, { field: 'image' }),
    network.networks({}),
    network.networks({ 'router:external': 'true' }),
    network.subnets({}),
    network.securityGroups({ project_id: projectId }),
    session.ask({ service: 'Nova', doing: 'list key pairs', path: ['os-keypairs'] }, KeyPairs),
    compute.zones(),
  ] as const;
  await allFinished<unknown>([...work]);
  const [flavors, images, networks, external, subnets, groups, { keypairs }, zones] = await Promise.all(work);

  const subnetsOf = (networkId: string): Offer[] =>
    subnets
      .filter(({ network_id }) => network_id === networkId)
      .map((subnet) => ({ ...offerOf(subnet), detail: subnet.cidr }));
  return {
    flavors: flavors
      .toSorted((a, b) => a.vcpus - b.vcpus || a.ram - b.ram || a.disk - b.disk)
      .map(({ id, name, vcpus, ram, disk }) => ({
        id,
        name,
        disk,
        detail: `${vcpus} vCPU, ${ram} MiB, ${disk > 0 ? `${disk} GiB disk` : 'no disk'}`,
      })),
    images: byName(images.filter(({ status }) => status === 'active').map(offerOf)),
    networks: byName(
      networks.map((one) => {
        const [own, isExternal] = [subnetsOf(one.id), external.some(({ id }) => id === one.id)];
        const detail = [...own.map((subnet) => subnet.detail), ...(isExternal ? ['external'] : [])].join(', ');
        return { ...offerOf(one), external: isExternal, subnets: own, detail };
      }),
    ),
    securityGroups: byName(groups.map(offerOf)),
    keyPairs: byName(keypairs.map(({ keypair: { name } }) => ({ id: name, name }))),
    zones: byName(zones.flatMap(({ zoneName: name, zoneState }) => (zoneState.available ? { id: name, name } : []))),
  };
}

function offerOf({ id, name }: { id: string; name?: string | null }): Offer {
  return { id, name: name ?? '' };
}

function byName<T extends Offer>(offers: T[]): T[] {
  return offers.toSorted((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}
