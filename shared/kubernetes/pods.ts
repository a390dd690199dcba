import type { V1Eviction } from '@kubernetes/client-node';
import * as z from 'zod';
import { parseJson } from '../text/json.ts';
import { isNotFound, type KubeClient, NamespaceTerminating, NotAdmitted, refusal } from './client.ts';
import { DAEMON_SETS, KubeObject, Metadata, PODS } from './objects.ts';

const Pod = z.object({
  metadata: Metadata.extend({ deletionGracePeriodSeconds: z.number().optional() }),
  status: z.object({ phase: z.string().optional() }).optional(),
});
const EvictionRefusal = z.object({
  message: z.string(),
  details: z
    .object({ causes: z.array(z.object({ reason: z.string().optional(), message: z.string() })).optional() })
    .optional(),
});

/** All but mirror pods, and the running pods of a DaemonSet that still exists: those would come straight back. */
export async function podsToDrain(kube: KubeClient, nodeName: string): Promise<PodFacts[]> {
  const pods = await kube.list(PODS, Pod, { fieldSelector: `spec.nodeName=${nodeName}` });
  const judged = pods.map(async ({ metadata, status }): Promise<PodFacts[]> => {
    const { namespace = '', name, uid, annotations, ownerReferences, deletionTimestamp } = metadata;
    if (annotations?.['kubernetes.io/config.mirror'] !== undefined) return [];
    const owner = ownerReferences?.find(({ controller, kind }) => controller && kind === 'DaemonSet');
    const finished = status?.phase === 'Succeeded' || status?.phase === 'Failed';
    if (owner && !finished && (await kube.get({ ...DAEMON_SETS, namespace, name: owner.name }, KubeObject))) return [];
    const deadline = deletionTimestamp ? Date.parse(deletionTimestamp) : undefined;
    return [{ namespace, name, uid, deadline, graceSeconds: metadata.deletionGracePeriodSeconds }];
  });
  return (await Promise.all(judged)).flat();
}

/** Goes through the Eviction API, so that disruption budgets hold. Returns why a budget or a webhook refused, if one did. */
export async function evict(
  kube: KubeClient,
  { namespace, name, uid }: PodFacts,
  gracePeriodSeconds?: number,
): Promise<string | undefined> {
  const target = { ...PODS, namespace, name, subresource: 'eviction' };
  const deleteOptions = { gracePeriodSeconds, preconditions: { uid } };
  const body: V1Eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name }, deleteOptions };
  const response = await kube.send('POST', target, { body });
  // A 409 means that the name now belongs to another pod.
  if (response.status < 300 || response.status === 409 || isNotFound(response)) return undefined;
  const error = refusal(response, 'evict', target);
  // The namespace's own controller deletes the pod.
  if (error instanceof NamespaceTerminating) return undefined;
  const answer = EvictionRefusal.safeParse(parseJson(response.body)).data;
  if (!answer || !(error instanceof NotAdmitted || /disruption ?budget/i.test(answer.message))) throw error;
  return answer.details?.causes?.find(({ reason }) => reason === 'DisruptionBudget')?.message ?? answer.message;
}

export interface PodFacts {
  namespace: string;
  name: string;
  uid: string;
  /** When it was due to have gone, if it is terminating. */
  deadline?: number;
  /** How long it was given to stop, if it is terminating. */
  graceSeconds?: number;
}
