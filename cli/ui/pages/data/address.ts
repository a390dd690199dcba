import { useLocation } from 'preact-iso';

export type Query = Partial<Record<string, string | number>>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** `machine` is `namespace/name`. */
export function machineAddress(machine: string): string {
  return `/machines/${machine.split('/').map(encodeURIComponent).join('/')}`;
}

/** A view's filters live in its address. Changing one goes back to the first page, and adds no step to "Back". */
export function useQuery<Key extends string>(
  ...keys: Key[]
): [Partial<Record<Key, string>>, (changes: Partial<Record<Key, string>>) => void] {
  const { path, query, route } = useLocation();
  const known = Object.fromEntries(keys.flatMap((key) => (query[key] ? [[key, query[key]]] : [])));
  return [
    known as Partial<Record<Key, string>>,
    (changes) => {
      const present = Object.fromEntries(new URLSearchParams(location.search));
      route(withQuery(path, { ...present, page: undefined, until: undefined, ...changes }), true);
    },
  ];
}
