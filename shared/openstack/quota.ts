import * as z from 'zod';
import type { Session } from './session.ts';

export interface Quota {
  /** Absent: unlimited. */
  limit?: number;
  used: number;
}

/** By the name that `openstack quota show` gives each, in the plural. */
export type Quotas = Record<string, Quota>;

const Limits = z.object({ limits: z.object({ absolute: z.record(z.string(), z.number()) }) });
const Detail = z.object({ limit: z.number(), used: z.number(), reserved: z.number().default(0) }).optional();
const Details = z.object({ quota: z.object({ port: Detail, trunk: Detail, floatingip: Detail }) });
const Groups = z.object({ server_groups: z.array(z.object({ id: z.string(), members: z.array(z.string()) })) });

export function computeQuotas(session: Session): Promise<Quotas> {
  return absoluteLimits(session, 'Nova', {
    instances: ['maxTotalInstances', 'totalInstancesUsed'],
    cores: ['maxTotalCores', 'totalCoresUsed'],
    ram: ['maxTotalRAMSize', 'totalRAMUsed'],
    'server-groups': ['maxServerGroups', 'totalServerGroupsUsed'],
    'server-group-members': ['maxServerGroupMembers'],
  });
}

/** The quota of members holds for each group by itself. */
export async function serverGroupSize(session: Session, id: string): Promise<number> {
  const call = { service: 'Nova', doing: 'list server groups', path: ['os-server-groups'] } as const;
  return (await session.ask(call, Groups)).server_groups.find((group) => group.id === id)?.members.length ?? 0;
}

export async function networkQuotas(session: Session): Promise<Quotas> {
  const path = ['quotas', await session.projectId(), 'details'];
  const { quota } = await session.ask({ service: 'Neutron', doing: 'show the quota', path }, Details);
  const details = Object.entries({ ports: quota.port, trunks: quota.trunk, 'floating-ips': quota.floatingip });
  return Object.fromEntries(
    details.flatMap(([name, detail]) => (detail ? [[name, quotaOf(detail.limit, detail.used + detail.reserved)]] : [])),
  );
}

export function storageQuotas(session: Session): Promise<Quotas> {
  return absoluteLimits(session, 'Cinder', {
    volumes: ['maxTotalVolumes', 'totalVolumesUsed'],
    gigabytes: ['maxTotalVolumeGigabytes', 'totalGigabytesUsed'],
  });
}

async function absoluteLimits(
  session: Session,
  service: 'Nova' | 'Cinder',
  keys: Record<string, [limit: string, used?: string]>,
): Promise<Quotas> {
  const { absolute } = (await session.ask({ service, doing: 'show the quota', path: ['limits'] }, Limits)).limits;
  return Object.fromEntries(
    Object.entries(keys).flatMap(([name, [limitKey, usedKey = '']]) => {
      const limit = absolute[limitKey];
      return limit === undefined ? [] : [[name, quotaOf(limit, absolute[usedKey] ?? 0)]];
    }),
  );
}

function quotaOf(limit: number, used: number): Quota {
  return limit < 0 ? { used } : { limit, used };
}
