import { TransientError } from '../errors/errors.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { OpenStackError } from '../openstack/faults.ts';
import { computeQuotas, networkQuotas, type Quotas, serverGroupSize, storageQuotas } from '../openstack/quota.ts';
import { resolveFlavor } from '../openstack/resolve.ts';
import type { ResolvedSpec } from '../openstack/server-spec.ts';
import { unique } from '../text/json.ts';

/** So many more servers of one plan. */
export interface Demand {
  spec: ResolvedSpec;
  count: number;
}

export interface QuotaLine {
  service: keyof typeof READERS;
  quota: string;
  serverGroup?: string;
  need: number;
  used?: number;
  /** Absent: unlimited, or unknown. */
  limit?: number;
  verdict: 'fits' | 'exceeded' | 'unknown';
  /** Why it is unknown. */
  why?: string;
}

type Need = Pick<QuotaLine, 'service' | 'quota' | 'serverGroup' | 'need' | 'used'>;

const READERS = { Nova: computeQuotas, Neutron: networkQuotas, Cinder: storageQuotas };

/** Compares what the demands add up to with what is free in one project. It leaves out what they do not need. */
export async function compareWithQuota(cloud: Cloud, demands: readonly Demand[]): Promise<QuotaLine[]> {
  const wanted = demands.filter(({ count }) => count > 0);
  const needs = (await needsOf(cloud, wanted)).filter(({ need }) => need > 0);
  const lines = unique(needs.map(({ service }) => service)).map(async (service) => {
    // A policy or a missing extension may hide a quota from someone who can boot all the same.
    const quotas = await READERS[service](cloud.session).catch((error: unknown) => {
      if (error instanceof OpenStackError && [403, 404].includes(error.status)) return error;
      throw error;
    });
    return needs.filter((need) => need.service === service).map((need) => judge(need, quotas));
  });
  return (await Promise.all(lines)).flat();
}

function judge(need: Need, quotas: Quotas | TransientError): QuotaLine {
  if (quotas instanceof TransientError) return { ...need, verdict: 'unknown', why: quotas.message };
  const quota = quotas[need.quota];
  if (!quota) return { ...need, verdict: 'unknown', why: `${need.service} does not report this quota.` };
  const { limit } = quota;
  const used = need.used ?? quota.used;
  return { ...need, limit, used, verdict: used + need.need > (limit ?? Infinity) ? 'exceeded' : 'fits' };
}

async function needsOf(cloud: Cloud, demands: readonly Demand[]): Promise<Need[]> {
  const flavors = await Promise.all(demands.map(({ spec }) => resolveFlavor(cloud, spec.serverSpec.flavor)));
  const sum = (each: (spec: ResolvedSpec, at: number) => number): number =>
    demands.reduce((total, { spec, count }, at) => total + count * each(spec, at), 0);

  const groups = [
    ...new Map(demands.flatMap(({ spec: { serverGroup: one } }) => (one ? [[one.name, one]] : []))).values(),
  ];
  const members = groups.map(async ({ id, name }): Promise<Need> => ({
    service: 'Nova',
    quota: 'server-group-members',
    serverGroup: name,
    need: sum(({ serverGroup }) => Number(serverGroup?.name === name)),
    used: id === undefined ? 0 : await serverGroupSize(cloud.session, id),
  }));
  // An address that the project has already is only borrowed.
  const addresses = unique(demands.flatMap(({ spec }) => spec.serverSpec.floatingIp?.address ?? []));
  const held = await cloud.network.floatingIps({ floating_ip_address: addresses });

  return [
    { service: 'Nova', quota: 'instances', need: sum(() => 1) },
    { service: 'Nova', quota: 'cores', need: sum((_, at) => flavors[at]!.vcpus) },
    { service: 'Nova', quota: 'ram', need: sum((_, at) => flavors[at]!.ram) },
    { service: 'Nova', quota: 'server-groups', need: groups.filter(({ id }) => id === undefined).length },
    ...(await Promise.all(members)),
    { service: 'Neutron', quota: 'ports', need: sum(({ ports }) => ports.length) },
    { service: 'Neutron', quota: 'trunks', need: sum(({ ports }) => ports.filter(({ trunk }) => trunk).length) },
    { service: 'Neutron', quota: 'floating-ips', need: addresses.length - held.length },
    { service: 'Cinder', quota: 'volumes', need: sum(({ volumes }) => volumes.length) },
    {
      service: 'Cinder',
      quota: 'gigabytes',
      need: sum(({ volumes }) => volumes.reduce((total, { sizeGiB }) => total + sizeGiB, 0)),
    },
  ];
}
