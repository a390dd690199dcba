import * as z from 'zod';
import { noneIfTransient } from '../../errors/errors.ts';
import { doubtAbout } from '../../inventory/capo-evidence.ts';
import { holderOf, Lease } from '../../kubernetes/lease.ts';
import { LEASES, Metadata } from '../../kubernetes/objects.ts';
import { admit } from '../../lifecycle/admit.ts';
import { currentRecord } from '../../lifecycle/machine.ts';
import { carriesMark } from '../../lifecycle/marks.ts';
import { INFRA_GROUP, OPENSTACK_SERVERS } from '../../machines/cluster-api/kinds.ts';
import { cloudOf } from '../../openstack/cloud.ts';
import { connect } from '../../reconcile/credentials.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { Described } from '../validate/kinds.ts';
import { attempt, fail, type Result, warn } from './check.ts';
import { checkEach } from './specs.ts';

const CAPO_LEASE = 'controller-leader-election-capo';
const SERVER_FINALIZER = `openstackserver.${INFRA_GROUP}`;
const code = 'HandOverUnsafe';

const CapoServer = z.object({
  metadata: Metadata,
  status: z.object({ instanceID: z.string().optional() }).optional().catch(undefined),
});

/** What stands between CAPO's machines and their adoption, in the order in which it must be cleared. Empty where there are none. */
export async function checkHandOver(runtime: Runtime, fleet: readonly Described[]): Promise<Result[]> {
  const capos = fleet.filter((one) => {
    const { machine } = one.view;
    return machine.mayBeCapos && (capoServerOf(one) || (machine.providerId && !currentRecord(machine)?.server));
  });
  if (capos.length === 0) return [];
  const results = await checkEach(capos, 'Every server that CAPO made can be adopted', async (one) => [
    ...(await attempt(() => checkEvidence(runtime, one))),
    ...checkCapoServer(one),
  ]);
  return [...(await checkCapoStopped(runtime)), ...results];
}

function capoServerOf({ view }: Described): z.infer<typeof CapoServer> | undefined {
  return CapoServer.safeParse(view.related(OPENSTACK_SERVERS, view.machine.ref.name)).data;
}

async function checkCapoStopped({ kube, clock }: Runtime): Promise<Result[]> {
  const leases = await kube
    .list(LEASES, Lease, { fieldSelector: `metadata.name=${CAPO_LEASE}` })
    .catch(noneIfTransient);
  const held = leases?.find((lease) => holderOf(lease, clock.now()));
  const first = 'Unless it is kept to other namespaces, stop it before you touch an OpenStackServer.';
  if (held) return [warn({ code, message: `CAPO is running in namespace ${held.metadata.namespace}. ${first}` })];
  return leases
    ? []
    : [warn({ code, message: `You may not list Leases, so it is not known whether CAPO is running. ${first}` })];
}

async function checkEvidence(runtime: Runtime, one: Described): Promise<Result[]> {
  const { machine } = one.view;
  const id = machine.providerServerId;
  const unsafe = (message: string): Result[] => [fail({ code, message })];
  if (id === undefined || machine.deleting)
    return unsafe('CAPO is still creating or deleting it. Let it finish first.');
  if ((capoServerOf(one)?.status?.instanceID ?? id) !== id)
    return unsafe('Its provider id and its OpenStackServer name different servers.');
  const record = currentRecord(machine) ?? admit(machine, runtime.clock.now(), undefined).record;
  const cloud = cloudOf((await connect(runtime, one.api, machine, record)).session);
  const read = await cloud.compute.server(id);
  if (read.kind === 'gone') return unsafe(`Nova does not show server ${id}. Have CAPO delete the Machine first.`);
  const doubt = carriesMark(read.value, record.owner) ? undefined : await doubtAbout(cloud, machine, read.value);
  return doubt ? unsafe(`Server ${id} would not be adopted. ${doubt}`) : [];
}

function checkCapoServer(one: Described): Result[] {
  const { finalizers = [], deletionTimestamp } = capoServerOf(one)?.metadata ?? {};
  if (!capoServerOf(one)) return [];
  if (!finalizers.includes(SERVER_FINALIZER))
    return [warn({ code, message: 'Its OpenStackServer is ready to be deleted, with --cascade=orphan.' })];
  return deletionTimestamp
    ? [
        fail({
          code,
          message:
            "Its OpenStackServer was deleted with CAPO's finalizer on. CAPO deletes the server if it sees that: remove the finalizer.",
        }),
      ]
    : [
        warn({
          code,
          message:
            "Its OpenStackServer has CAPO's finalizer. Remove that before you delete it, or CAPO deletes the server.",
        }),
      ];
}
