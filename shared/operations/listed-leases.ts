import { type LeaseRef, Lease, Leases } from '../kubernetes/lease.ts';
import { LEASES } from '../kubernetes/objects.ts';
import { SharedLookups } from '../platform/shared-lookups.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { noneIfForbidden } from './forbidden.ts';

/**
 * For one look at all namespaces: the Leases of a name are listed when the first is read, and never again.
 * Nothing may be written through it, or decided by it later.
 */
export function withListedLeases(runtime: Runtime): Runtime {
  if (runtime.namespace !== undefined) return runtime;
  return { ...runtime, leases: new ListedLeases(runtime), lookups: new SharedLookups(runtime.clock) };
}

class ListedLeases extends Leases {
  private readonly runtime: Runtime;
  private readonly lists = new Map<string, Promise<Map<string | undefined, Lease> | undefined>>();

  constructor(runtime: Runtime) {
    super(runtime.kube, runtime.clock);
    this.runtime = runtime;
  }

  override async read(ref: LeaseRef): Promise<Lease | undefined> {
    if (!this.lists.has(ref.name)) this.lists.set(ref.name, this.list(ref.name));
    const byNamespace = await this.lists.get(ref.name);
    return byNamespace ? byNamespace.get(ref.namespace) : super.read(ref);
  }

  private async list(name: string): Promise<Map<string | undefined, Lease> | undefined> {
    const query = { fieldSelector: `metadata.name=${name}` };
    const leases = await this.runtime.kube.list(LEASES, Lease, query).catch(noneIfForbidden);
    return leases && new Map(leases.map((lease) => [lease.metadata.namespace, lease]));
  }
}
