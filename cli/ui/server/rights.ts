import { type Kind, LEASES, SECRETS } from '../../../shared/kubernetes/objects.ts';
import { forEachOf, isVisible, type Permitted, type Viewpoint } from '../../../shared/operations/fleet.ts';
import { CONTROLS_LEASE } from '../../../shared/reconcile/safety/controls.ts';
import { unique } from '../../../shared/text/json.ts';
import { refuse } from './guards.ts';
import type { Lookout } from './lookout.ts';
import type { Right, Visitor } from './sign-in.ts';

export interface SignedIn {
  Variables: { rights: Rights };
}

/** Undefined: everywhere. */
type Namespaces = Viewpoint['only'];

function rightTo(verb: string, { apiVersion, plural }: Kind, name?: string): Right {
  return { verb, group: apiVersion.includes('/') ? apiVersion.split('/')[0] : '', resource: plural, name };
}

/** The console asks for the right that the same command needs most. */
export class Rights {
  readonly visitor: Visitor;
  private readonly lookout: Lookout;

  constructor(visitor: Visitor, lookout: Lookout) {
    this.visitor = visitor;
    this.lookout = lookout;
  }

  /** Refuses one who may read nothing, or not the namespace that is `named`, whether or not there is such a one. */
  async toRead(named?: string): Promise<Namespaces> {
    const only = await this.where(await this.toMachines('list'), named);
    if (!only || (named === undefined ? only.size > 0 : only.has(named))) return only;
    const asked = named ?? this.lookout.namespace;
    const place = asked === undefined ? 'any namespace that has some' : `namespace ${asked}`;
    return refuse(403, `${await this.visitor.name()} may not list Machines in ${place}.`);
  }

  async toChangeMachines(named?: string): Promise<Permitted> {
    return this.permitted(await this.toMachines('patch'), named);
  }

  /** Under Cluster API, it is the owner Machine that is deleted. */
  toReplace(named?: string): Promise<Permitted> {
    const kinds = unique(this.lookout.apis.map(({ ownerResource, resource }) => ownerResource ?? resource));
    return this.permitted(
      kinds.map((kind) => rightTo('delete', kind)),
      named,
    );
  }

  /** A guest may print its user data, so its log is for those who may read that anyway. */
  async toReadLogs(namespace: string): Promise<void> {
    if (!(await this.visitor.may(rightTo('get', SECRETS), namespace)))
      refuse(
        403,
        `A console log may hold secrets, and ${await this.visitor.name()} may not read the Secrets of namespace ${namespace}.`,
      );
  }

  toFreeze(named?: string): Promise<Permitted> {
    return this.permitted([rightTo('patch', LEASES, CONTROLS_LEASE)], named);
  }

  private async toMachines(verb: string): Promise<Right[]> {
    return (await this.lookout.mirror.kinds()).map((kind) => rightTo(verb, kind));
  }

  private async permitted(rights: readonly Right[], named: string | undefined): Promise<Permitted> {
    const viewpoint = this.lookout.acting(await this.where(rights, named));
    return (namespace) => isVisible(viewpoint, namespace);
  }

  private async where(rights: readonly Right[], named: string | undefined): Promise<Namespaces> {
    const may = async (namespace?: string): Promise<boolean> =>
      (await Promise.all(rights.map((right) => this.visitor.may(right, namespace)))).every(Boolean);
    if (await may()) return undefined;
    // Kubernetes cannot be asked where a user has a right, only whether in one place.
    const own = this.lookout.namespace;
    const known = own === undefined ? [...(await this.lookout.namespaces()), this.visitor.home] : [own];
    const asked = unique([...known, named]).filter((namespace) => namespace !== undefined);
    return new Set((await forEachOf(asked, async (namespace) => ((await may(namespace)) ? [namespace] : []))).flat());
  }
}
