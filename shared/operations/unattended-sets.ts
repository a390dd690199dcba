import * as z from 'zod';
import { type Reason, reason } from '../errors/reason.ts';
import { Metadata } from '../kubernetes/objects.ts';
import type { Machine } from '../lifecycle/machine.ts';
import { CORE_SETS, type NamedKind } from '../machines/cluster-api/kinds.ts';
import { openShiftApi } from '../machines/openshift/api.ts';
import { machineSets } from '../machines/openshift/machine-sets.ts';
import { noneIfNotServed } from '../machines/related.ts';
import { MINUTE } from '../platform/clock.ts';
import type { Runtime } from '../reconcile/runtime.ts';
import { durationText } from '../text/duration.ts';
import { isObject } from '../text/json.ts';
import { isVisible } from './fleet.ts';
import { noneIfForbidden } from './forbidden.ts';
import { valueAt } from './validate/problems.ts';

const PATIENCE_MS = 3 * MINUTE;

const AnySet = z.object({ metadata: Metadata, spec: z.unknown().optional(), status: z.unknown().optional() });

/** Sets that want Machines, and show no sign of the controller that would make them. That one is not machineq. */
export async function unattendedSets(runtime: Runtime, machines: readonly Machine[]): Promise<Reason[]> {
  const { kube, apis, namespace, policy, clock } = runtime;
  const attended = new Set(machines.map(({ ref, set }) => `${ref.namespace}/${set}`));
  const templateKinds: unknown[] = apis.map(({ resource }) => `${resource.kind}Template`);
  const among = async (kind: NamedKind): Promise<Reason[]> => {
    const sets = await kube
      .list({ ...kind, namespace }, AnySet, { labelSelector: policy.selector })
      .catch(noneIfNotServed)
      .catch(noneIfForbidden);
    return (sets ?? []).flatMap((set) => {
      const { namespace: own, name, creationTimestamp = '', deletionTimestamp } = set.metadata;
      if (!isVisible(runtime, own)) return [];
      const replicas = Number(valueAt(set, ['spec', 'replicas']) ?? 1);
      const age = clock.now() - Date.parse(creationTimestamp);
      const template = valueAt(set, ['spec', 'template', 'spec', 'infrastructureRef', 'kind']);
      const isOurs = kind === machineSets.resource || templateKinds.includes(template);
      const hasStatus = isObject(set.status) && Object.keys(set.status).length > 0;
      if (!isOurs || hasStatus || deletionTimestamp || attended.has(`${own}/${kind.kind}/${name}`)) return [];
      const message = `${kind.kind} ${own}/${name} has replicas: ${replicas}, but neither a status nor Machines after ${durationText(age)}. No controller acts on it.`;
      return replicas > 0 && age >= PATIENCE_MS ? [reason('UnattendedSet', message)] : [];
    });
  };
  const kinds = new Set(apis.flatMap(({ name }) => (name === openShiftApi.name ? [machineSets.resource] : CORE_SETS)));
  return (await Promise.all([...kinds].map(among))).flat();
}
