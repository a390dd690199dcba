import type { Reason } from '../../errors/reason.ts';
import { secretReader } from '../../kubernetes/secrets.ts';
import { cloudLabelOf } from '../../lifecycle/controls.ts';
import { commonTags } from '../../lifecycle/marks.ts';
import { CLOUD_WIDE } from '../../lifecycle/problem.ts';
import type { MachineRecord } from '../../lifecycle/record.ts';
import { cloudOf } from '../../openstack/cloud.ts';
import { resolve } from '../../openstack/resolve.ts';
import { connect } from '../../reconcile/credentials.ts';
import { outcomeOfError } from '../../reconcile/error-outcome.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { Member } from '../fleet.ts';

export type SpecVerdict = { kind: 'sound' } | { kind: 'wrong' | 'unchecked'; cause: Reason };

/** Makes the look-ups with which the create step begins, and only reads. A cloud that is down is not asked again. */
export function specChecker(runtime: Runtime): (member: Member, record: MachineRecord) => Promise<SpecVerdict> {
  const outages = new Map<string, Reason>();
  return async ({ api, view, machine }, record) => {
    const { namespace, name } = machine.ref;
    const cloud = `${namespace}/${cloudLabelOf(machine)}`;
    try {
      const wanted = await view.serverSpec(runtime);
      await view.userData(secretReader(runtime.kube, namespace, runtime.policy.allowedSecretNamespaces));
      const outage = outages.get(cloud);
      if (outage) return { kind: 'unchecked', cause: outage };
      const { session } = await connect(runtime, api, machine, record);
      await resolve(cloudOf(session), name, wanted, commonTags(record.owner, wanted));
      return { kind: 'sound' };
    } catch (error) {
      const { kind, cause } = outcomeOfError(runtime, machine, error);
      if (CLOUD_WIDE.includes(cause.code)) outages.set(cloud, cause);
      return { kind: kind === 'fail' ? 'wrong' : 'unchecked', cause };
    }
  };
}
