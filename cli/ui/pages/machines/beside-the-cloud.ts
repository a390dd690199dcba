import type { CloudResource, Explanation } from '../../../../shared/operations/explain/explanation.ts';

const POINTERS = {
  gone: 'gone',
  foreign: "exists, but is not this Machine's",
  unproven: 'not found, and not proven gone',
  found: '',
};

export interface Compared {
  kind: CloudResource['kind'] | 'address';
  id: string;
  onRecord: string;
  inCloud: string;
  /** The cloud was read, and does not have it. */
  missing: boolean;
}

/** What a Machine's record names, beside what its cloud shows. */
export function besideTheCloud({ recorded, cloud }: Explanation): Compared[] {
  const resources = cloud?.resources ?? [];
  const compared = (kind: Compared['kind'], ids: readonly string[], states: Map<string, string>): Compared[] => {
    const isServer = kind === 'server';
    const absent = !cloud ? '?' : isServer && cloud.server ? POINTERS[cloud.server] : 'not found';
    return [...new Set([...ids, ...states.keys()])].map((id) => ({
      ...{ kind, id, inCloud: states.get(id) ?? absent, missing: cloud !== undefined && !states.has(id) },
      onRecord: ids.includes(id) ? ((isServer ? recorded.serverStatus : undefined) ?? 'yes') : '-',
    }));
  };
  const ofKind = (kind: CloudResource['kind'], ids: readonly string[] = []): Compared[] => {
    const present = resources.filter((resource) => resource.kind === kind);
    const states = present.map(
      ({ id, name, state }) => [id, kind === 'server' ? state : `${state} (${name})`] as const,
    );
    return compared(kind, ids, new Map(states));
  };
  const addresses = resources.flatMap((resource) => resource.addresses ?? []);
  return [
    ...ofKind('server', recorded.serverId ? [recorded.serverId] : []),
    ...ofKind('port', recorded.portIds),
    ...ofKind('volume', recorded.volumeIds),
    ...ofKind('trunk'),
    ...ofKind('floating-ip'),
    ...compared('address', recorded.addresses, new Map(addresses.map((ip) => [ip, 'yes']))),
  ];
}
