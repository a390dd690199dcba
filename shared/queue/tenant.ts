import { isObject, parseJson } from '../text/json.ts';

/** The namespace that a message is about. Tenants take turns, so that one's backlog does not hold up another. */
export function tenantOf(body: string): string | undefined {
  const json = parseJson(body);
  if (!isObject(json)) return undefined;
  const { namespace } = isObject(json.machine) ? json.machine : json;
  return typeof namespace === 'string' && /^[a-z0-9-]{1,63}$/.test(namespace) ? namespace : undefined;
}

/** The same, of a row of the embedded queue. */
export const TENANT_SQL = `CASE WHEN json_valid(body)
  THEN coalesce(json_extract(body, '$.machine.namespace'), json_extract(body, '$.namespace')) END`;
