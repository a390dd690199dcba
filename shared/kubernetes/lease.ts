import type { V1LeaseSpec } from '@kubernetes/client-node';
import * as z from 'zod';
import { TransientError } from '../errors/errors.ts';
import { type Clock, SECOND } from '../platform/clock.ts';
import { Conflict, type KubeClient, type Wire } from './client.ts';
import { KubeObject, LEASES, Metadata } from './objects.ts';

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

  /** Takes or renews the Lease unless another holds it. Returns who holds it afterwards. */
  async acquire(ref: LeaseRef, holder: string, seconds: number): Promise<string> {
    const lease = await this.read(ref);
    const current = holderOf(lease, this.clock.now());
    if (current !== undefined && current !== holder) return current;
    return (await this.write(ref, lease, holder, seconds)) ? holder : 'another';
  }

  async release(ref: LeaseRef, holder: string): Promise<void> {
    const lease = await this.read(ref);
    if (lease?.spec.holderIdentity === holder) await this.write(ref, lease, '', 1);
  }

  /** False when someone else wrote since `lease` was read. */
  async write(
    ref: LeaseRef,
    lease: Lease | undefined,
    holder: string,
    seconds: number,
    annotations?: Record<string, string | null>,
  ): Promise<boolean> {
    const renewTime = microTime(this.clock.now());
    const acquireTime = lease?.spec.holderIdentity === holder ? (lease.spec.acquireTime ?? undefined) : renewTime;
    const spec: Wire<V1LeaseSpec> = { holderIdentity: holder, leaseDurationSeconds: seconds, acquireTime, renewTime };
    try {
      if (lease) {
        const metadata = { resourceVersion: lease.metadata.resourceVersion, annotations };
        await this.kube.patch({ ...LEASES, ...ref }, { metadata, spec });
      } else {
        const body = { apiVersion: LEASES.apiVersion, kind: 'Lease', metadata: { ...ref, annotations }, spec };
        await this.kube.create({ ...LEASES, namespace: ref.namespace }, body, KubeObject);
      }
      return true;
    } catch (error) {
      if (error instanceof Conflict) return false;
      // A namespace that is being deleted takes no new Lease, and waiting for one would keep its Machines for good.
      if (error instanceof TransientError && error.message.includes('is being terminated')) return true;
      throw error;
    }
  }
}
