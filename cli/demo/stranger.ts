import type { Inventory, SimulatedCloud } from '../../shared/simulator/cloud/cloud.ts';
import { same } from '../../shared/text/json.ts';

export type Resource = Inventory[keyof Inventory][number];

/** Somebody else in the same project, whose resources nothing may change. */
export class Stranger {
  private readonly cloud: SimulatedCloud;
  private readonly asMade = new Map<string, Resource | undefined>();

  constructor(cloud: SimulatedCloud) {
    this.cloud = cloud;
  }

  /** A server, its port and a spare port, all named as this Machine's own would be. */
  takeNamesOf(machine: string): void {
    const { admin } = this.cloud;
    const port = { name: `${machine}-0` };
    const [bound, spare] = [admin.addPort(port), admin.addPort(port)];
    const server = admin.addServer({ name: machine, portIds: [bound] });
    for (const id of [server, bound, spare]) this.asMade.set(id, structuredClone(this.find(id)));
  }

  owns({ id }: { id: string }): boolean {
    return this.asMade.has(id);
  }

  /** Whether all of it is still there, with every field as it was made. */
  isUntouched(): boolean {
    return [...this.asMade].every(([id, resource]) => same(this.find(id), resource));
  }

  private find(id: string): Resource | undefined {
    return everythingIn(this.cloud).find((resource) => resource.id === id);
  }
}

export function everythingIn(cloud: SimulatedCloud): Resource[] {
  const kinds: Record<keyof Inventory, Resource[]> = cloud.inventory();
  return Object.values(kinds).flat();
}
