import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { clusterMarkOf } from '../lifecycle/marks.ts';
import { expectsServer, type MachineRecord } from '../lifecycle/record.ts';
import type { Address, Server } from '../openstack/resources.ts';
import { digest, parseJson, unique } from '../text/json.ts';
import { type CloudScan, MAX_MESSAGE_BYTES, MESSAGE_VERSION, Tenant } from './messages.ts';

const MAX_UNPACKED_BYTES = 1024 * 1024;
/** Leaves room for the keys that are added when it is passed on. */
const MAX_PACKED_BYTES = MAX_MESSAGE_BYTES - 256;
/** Higher qualities take many times as long, and save little. */
const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } };
const CLUSTER_DIGITS = 6;
const Tenants = Tenant.array();

/** As few requests as will hold these tenants. */
export function scanRequests(common: Pick<CloudScan, 'api' | 'full' | 'at'>, tenants: readonly Tenant[]): CloudScan[] {
  const [first, ...others] = tenants;
  if (!first) return [];
  const request: CloudScan = { v: MESSAGE_VERSION, kind: 'survey', ...common, ...first };
  if (others.length === 0) return [request];
  const json = Buffer.from(JSON.stringify(others));
  if (json.length <= MAX_UNPACKED_BYTES) {
    request.others = brotliCompressSync(json, QUICKLY).toString('base64');
    if (Buffer.byteLength(JSON.stringify(request)) <= MAX_PACKED_BYTES) return [request];
  }
  const half = Math.ceil(tenants.length / 2);
  return [tenants.slice(0, half), tenants.slice(half)].flatMap((part) => scanRequests(common, part));
}

/** Undefined if they cannot be read. */
export function otherTenants({ others }: CloudScan): Tenant[] | undefined {
  if (others === undefined) return [];
  try {
    const json = brotliDecompressSync(Buffer.from(others, 'base64'), { maxOutputLength: MAX_UNPACKED_BYTES });
    return Tenants.safeParse(parseJson(json.toString())).data;
  } catch {
    return undefined;
  }
}

/** How the stamps of this Machine's servers begin. */
export function clusterOfRecord({ owner }: MachineRecord): string {
  return clusterMarkOf(owner.cluster).slice(0, CLUSTER_DIGITS);
}

export function clusterOfServer({ stamp }: Server): string | undefined {
  return stamp?.cluster.slice(0, CLUSTER_DIGITS);
}

/** The same number for a listed server and for a record that agrees with it. */
export function checksumOfServer(server: Server): number {
  return checksumOf(server.id, server, server.addresses);
}

export function checksumOfRecord(record: MachineRecord): number {
  const { attempt, server } = record;
  return attempt?.serverId && server && expectsServer(record) ? checksumOf(attempt.serverId, server, attempt.ports) : 0;
}

function checksumOf(
  id: string,
  { status, zone, addresses }: { status: string; zone?: string; addresses: Address[] },
  ports: readonly { mac?: string }[],
): number {
  const ips = addresses.map(({ ip, floating }) => (floating ? `${ip} floating` : ip)).sort();
  const macs = unique(ports.flatMap(({ mac }) => mac ?? [])).sort();
  return parseInt(digest([id, status, zone, ...ips, ...macs].join(), 8), 16);
}

/** In any order. */
export function sumOf(checksums: readonly number[]): number {
  return checksums.reduce((sum, one) => (sum + one) >>> 0, 0);
}
