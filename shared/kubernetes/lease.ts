import type { V1LeaseSpec } from '@kubernetes/client-node';
import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import { type Clock, SECOND } from '../platform/clock.ts';
import { Conflict, type KubeClient, type Wire } from './client.ts';
import { LEASES, Metadata } from './objects.ts';
import { retryOnConflict } from './retry-on-conflict.ts';

export const Lease = z.object({
  metadata: Metadata,
  spec: z
    .object({
      holderIdentity: z.string().nullish(),
      leaseDurationSeconds: z.number().nullish(),
      acquireTime: z.string().nullish(),
      renewTime: z.string().nullish(),
    })
    .default({}),
});
export type Lease = z.infer<typeof Lease>;

export interface LeaseRef {
  namespace: string;
  name: string;
}

export function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}

/** Who holds the Lease now: nobody, once it has run out. */
export function holderOf(lease: Lease | undefined, now: number): string | undefined {
  const { holderIdentity, renewTime, leaseDurationSeconds } = lease?.spec ?? {};
  const until = Date.parse(renewTime ?? '') + (leaseDurationSeconds ?? 0) * SECOND;
  return holderIdentity && until > now ? holderIdentity : undefined;
}

export class Leases {
  private readonly kube: KubeClient;
  private readonly clock: Clock;

  constructor(kube: KubeClient, clock: Clock) {
    this.kube = kube;
    this.clock = clock;
  }

  read(ref: LeaseRef): Promise<Lease | undefined> {
    return this.kube.get({ ...LEASES, ...ref }, Lease);
  }

  /** Takes or renews the Lease unless another holds it and `stillNeeds` it. Returns who holds it afterwards. */
  acquire(
    ref: LeaseRef,
    holder: string,
    seconds: number,
    stillNeeds: (other: string) => Promise<boolean> = () => Promise.resolve(true),
  ): Promise<string> {
    return this.change(ref, async (lease) => {
      const current = holderOf(lease, this.clock.now());
      if (current !== undefined && current !== holder && (await stillNeeds(current))) return current;
      if (!(await this.write(ref, lease, holder, seconds))) throw new Conflict();
      return holder;
    });
  }

  release(ref: LeaseRef, holder: string): Promise<void> {
    return this.change(ref, async (lease) => {
      if (lease?.spec.holderIdentity === holder && !(await this.write(ref, lease, '', 1))) throw new Conflict();
    });
  }

  /** Calls `work` on the latest version, until it throws no Conflict. */
  change<T>(ref: LeaseRef, work: (lease: Lease | undefined) => Promise<T>): Promise<T> {
    return retryOnConflict(async () => work(await this.read(ref)), `Lease ${ref.namespace}/${ref.name}`);
  }

  /** True once it is stored, and false when someone else wrote since `lease` was read. */
  async write(
    ref: LeaseRef,
    lease: Lease | undefined,
    holder: string,
    seconds: number,
    annotations?: Record<string, string>,
    finalizers?: string[],
  ): Promise<boolean> {
    const renewTime = microTime(this.clock.now());
    const acquireTime = lease?.spec.holderIdentity === holder ? (lease.spec.acquireTime ?? undefined) : renewTime;
    const spec: Wire<V1LeaseSpec> = { holderIdentity: holder, leaseDurationSeconds: seconds, acquireTime, renewTime };
    let stored: Lease;
    try {
      if (lease) {
        const metadata = { resourceVersion: lease.metadata.resourceVersion, annotations, finalizers };
        stored = Lease.parse(await this.kube.patch({ ...LEASES, ...ref }, { metadata, spec }));
      } else {
        const metadata = { ...ref, annotations, finalizers };
        const body = { apiVersion: LEASES.apiVersion, kind: 'Lease', metadata, spec };
        stored = await this.kube.create({ ...LEASES, namespace: ref.namespace }, body, Lease);
      }
    } catch (error) {
      if (error instanceof Conflict) return false;
      throw error;
    }
    const isWhole =
      (stored.spec.holderIdentity ?? '') === holder &&
      Object.entries(annotations ?? {}).every(([key, value]) => stored.metadata.annotations?.[key] === value);
    if (isWhole) return true;
    throw new TransientError(
      'WriteNotStored',
      `The cluster accepts writes, but drops or changes those to Lease ${ref.namespace}/${ref.name}.`,
    );
  }
}
