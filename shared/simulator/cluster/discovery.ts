import { apiVersionOf, type Kind, PODS } from './kinds.ts';
import type { Fields } from './objects.ts';

const VERSION = { major: '1', minor: '34', gitVersion: 'v1.34.0-simulated', platform: 'simulated' };
const VERBS = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

/** The document at a path that describes the server, if it is such a path. */
export function discover(path: string, kinds: readonly Kind[]): Fields | undefined {
  if (path === '/version') return VERSION;
  if (path === '/api') return { kind: 'APIVersions', versions: ['v1'] };
  const groups = [...new Set(kinds.map(({ group }) => group))]
    .filter(Boolean)
    .map((group) => describeGroup(group, kinds));
  if (path === '/apis') return { kind: 'APIGroupList', apiVersion: 'v1', groups };
  const group = groups.find(({ name }) => path === `/apis/${name}`);
  if (group) return { kind: 'APIGroup', apiVersion: 'v1', ...group };

  const groupVersion = path === '/api/v1' ? 'v1' : /^\/apis\/(.+\/.+)$/.exec(path)?.[1];
  const served = kinds.filter((kind) => kind.versions.some((version) => apiVersionOf(kind, version) === groupVersion));
  if (served.length === 0) return undefined;
  return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources: served.flatMap(describeResources) };
}

function describeGroup(name: string, kinds: readonly Kind[]): Fields & { name: string } {
  const names = new Set(kinds.filter(({ group }) => group === name).flatMap((kind) => kind.versions));
  const versions = [...names].map((version) => ({ groupVersion: `${name}/${version}`, version }));
  return { name, versions, preferredVersion: versions[0] };
}

function describeResources(served: Kind): Fields[] {
  const { plural, kind, namespaced, hasStatus } = served;
  const resources: Fields[] = [{ name: plural, singularName: kind.toLowerCase(), namespaced, kind, verbs: VERBS }];
  const sub = { singularName: '', namespaced, kind };
  if (hasStatus) resources.push({ ...sub, name: `${plural}/status`, verbs: ['get', 'patch', 'update'] });
  if (served === PODS)
    resources.push({
      ...sub,
      name: 'pods/eviction',
      group: 'policy',
      version: 'v1',
      kind: 'Eviction',
      verbs: ['create'],
    });
  return resources;
}
