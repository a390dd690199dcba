import { unique } from '../text/json.ts';
import type { CreatedNames } from './record.ts';

export const NO_NAMES: CreatedNames = { ports: [], volumes: [], floatingIps: [], trunks: false };

export function widened(known: CreatedNames = NO_NAMES, more: Partial<CreatedNames>): CreatedNames {
  return {
    ...known,
    ports: unique([...known.ports, ...(more.ports ?? [])]),
    volumes: unique([...known.volumes, ...(more.volumes ?? [])]),
    floatingIps: unique([...known.floatingIps, ...(more.floatingIps ?? [])]),
    trunks: known.trunks || more.trunks === true,
    balancers: more.balancers ? unique([...(known.balancers ?? []), ...more.balancers]) : known.balancers,
  };
}
