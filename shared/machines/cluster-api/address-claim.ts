import * as z from 'zod';
import { TransientError } from '../../errors/errors.ts';
import { isLastingRefusal, type KubeClient } from '../../kubernetes/client.ts';
import { Metadata } from '../../kubernetes/objects.ts';
import { retryOnConflict } from '../../kubernetes/retry-on-conflict.ts';
import { plain } from '../../text/plain.ts';
import type { AddressClaim } from '../machine-api.ts';
import { noneIfNotServed } from '../related.ts';
import { ADDRESS_CLAIMS, ADDRESSES, INFRA_GROUP, type NamedKind, OPENSTACK_SERVERS } from './kinds.ts';
import type { MachineSpec } from './spec.ts';
import { CLUSTER_NAME_LABEL } from './surroundings.ts';

export const POOL_REF = 'floatingIPPoolRef';
/** CAPO's own, so that either controller can let go of the other's claim. */
const FINALIZER = `openstackmachine.${INFRA_GROUP}/ip-claim`;

const Claim = z.object({
  metadata: Metadata,
  spec: z.object({ poolRef: z.object({ kind: z.string(), name: z.string() }) }),
  status: z
    .object({
      addressRef: z.object({ name: z.string().optional() }).nullish(),
      conditions: z.array(z.object({ status: z.string(), message: z.string().nullish() })).nullish(),
    })
    .nullish(),
});
type Claim = z.infer<typeof Claim>;
const Address = z.object({ spec: z.object({ address: z.ipv4() }) });

interface Claimant {
  resource: NamedKind;
  metadata: Metadata;
  clusterName?: string;
  pool: MachineSpec['floatingIPPoolRef'];
}

/** The machine's side of Cluster API's address management. The pool's own controller answers the claim. */
export function addressClaimOf({ resource, metadata, clusterName, pool }: Claimant): AddressClaim {
  const { namespace, name: machine, uid } = metadata;
  const name = `${machine}-floating-ip-address`;
  const target = { ...ADDRESS_CLAIMS, namespace, name };
  // CAPO's belongs to the OpenStackServer, or to nobody once that was deleted with --cascade=orphan.
  const isOurs = ({ metadata: { finalizers = [], ownerReferences = [] } }: Claim): boolean =>
    (finalizers.includes(FINALIZER) || ownerReferences.length > 0) &&
    ownerReferences.every(
      (owner) => owner.name === machine && [resource.kind, OPENSTACK_SERVERS.kind].includes(owner.kind),
    );

  const look = async (kube: KubeClient): ReturnType<AddressClaim['look']> => {
    if (!pool) return undefined;
    const claim = await kube.get(target, Claim);
    if (!claim) return { is: 'absent', name };
    if (!isOurs(claim))
      throw new TransientError('ResourceInUse', `${POOL_REF}: IPAddressClaim ${name} is not this machine's.`);
    const { poolRef } = claim.spec;
    if (claim.metadata.deletionTimestamp || poolRef.kind !== pool.kind || poolRef.name !== pool.name)
      return { is: 'outdated', name };
    const given = claim.status?.addressRef?.name;
    const address = given ? await kube.get({ ...ADDRESSES, namespace, name: given }, Address) : undefined;
    if (address) return { is: 'answered', field: POOL_REF, address: address.spec.address };
    const words = plain(claim.status?.conditions?.find(({ status }) => status === 'False')?.message ?? '', 300);
    return {
      is: 'pending',
      why: `${POOL_REF}: ${pool.kind} ${pool.name} has not answered IPAddressClaim ${name}. ${words}`,
    };
  };

  const make = async (kube: KubeClient): Promise<void> => {
    const ownerReferences = [
      { apiVersion: kube.versionOf(resource), kind: resource.kind, name: machine, uid, controller: true },
    ];
    const labels = clusterName ? { [CLUSTER_NAME_LABEL]: clusterName } : undefined;
    const claim = {
      ...{ apiVersion: kube.versionOf(ADDRESS_CLAIMS), kind: ADDRESS_CLAIMS.kind },
      metadata: { namespace, name, labels, ownerReferences, finalizers: [FINALIZER] },
      spec: { clusterName, poolRef: { apiGroup: INFRA_GROUP, ...pool } },
    };
    await kube.create({ ...ADDRESS_CLAIMS, namespace }, claim, z.unknown());
  };

  const release = (kube: KubeClient): Promise<void> =>
    retryOnConflict(async () => {
      // The spec may have named a pool before it was edited. But a controller that never used one needs no right to claims.
      const claim = await kube
        .get(target, Claim)
        .catch((error: unknown) => (!pool && isLastingRefusal(error) ? undefined : noneIfNotServed(error)));
      if (!claim || !isOurs(claim)) return;
      // Deleted first: without its finalizer, a claim that has no owner could no longer be told to be ours.
      const latest = claim.metadata.deletionTimestamp ? claim.metadata : await deleted(kube, claim);
      if (latest?.finalizers?.includes(FINALIZER))
        await kube.patch(target, {
          metadata: {
            resourceVersion: latest.resourceVersion,
            finalizers: latest.finalizers.filter((one) => one !== FINALIZER),
          },
        });
    }, `IPAddressClaim ${namespace}/${name}`);

  const deleted = async (kube: KubeClient, claim: Claim): Promise<Metadata | undefined> => {
    await kube.delete(target, claim.metadata.uid);
    return (await kube.get(target, Claim))?.metadata;
  };
  return { look, make, release };
}
