import type { ServerSpec } from '../../openstack/server-spec.ts';
import type { Json } from '../../text/json.ts';

/** What does not come from the cloud. */
export interface Naming {
  name: string;
  namespace: string;
  cluster?: string;
  /** One machine, instead of a set or a template. */
  single: boolean;
  replicas: number;
  credentials: { secret: string; cloudName: string };
  userDataSecret?: string;
}

export interface FirstMachine {
  object: Json;
  /** As the controller will read it. */
  serverSpec: ServerSpec;
}

/** Leaves out an empty list, as a person would. */
export function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
