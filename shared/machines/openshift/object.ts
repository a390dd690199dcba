import * as z from 'zod';
import type { Metadata } from '../../kubernetes/objects.ts';
import { StoredCondition } from '../conditions.ts';

export const GROUP = 'machine.openshift.io';
export const CLUSTER_LABEL = `${GROUP}/cluster-api-cluster`;

const Text = z.string().optional().catch(undefined);
const Strings = z.record(z.string(), z.string());
const Hooks = z.array(z.object({ name: z.string(), owner: z.string() })).catch([]);

/** The CRD enforces these types. Should one be wrong all the same, the rest of the Machine still counts. */
export const OpenShiftMachine = z.object({
  spec: z
    .object({
      providerID: Text,
      authoritativeAPI: Text,
      metadata: z.object({ labels: Strings.optional(), annotations: Strings.optional() }).optional().catch(undefined),
      taints: z
        .array(z.looseObject({ key: z.string(), effect: z.string() }))
        .optional()
        .catch(undefined),
      providerSpec: z.object({ value: z.unknown().optional() }).catch({}),
      lifecycleHooks: z.object({ preDrain: Hooks, preTerminate: Hooks }).catch({ preDrain: [], preTerminate: [] }),
    })
    .catch({ providerSpec: {}, lifecycleHooks: { preDrain: [], preTerminate: [] } }),
  status: z
    .object({
      phase: Text,
      errorReason: Text,
      errorMessage: Text,
      lastUpdated: Text,
      authoritativeAPI: Text,
      nodeRef: z.object({ name: Text }).optional().catch(undefined),
      addresses: z.array(z.unknown()).optional().catch(undefined),
      conditions: z.array(StoredCondition).optional().catch(undefined),
    })
    .catch({}),
});
export type OpenShiftMachine = z.infer<typeof OpenShiftMachine> & { metadata: Metadata };
