import type { V1Eviction } from '@kubernetes/client-node';
import * as z from 'zod';
import { parseJson } from '../text/json.ts';
import { isNotFound, type KubeClient, refusal } from './client.ts';
import { DAEMON_SETS, KubeObject, Metadata, PODS } from './objects.ts';

const Pod = z.object({ metadata: Metadata, status: z.object({ phase: z.string().optional() }).optional() });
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
    return [{ namespace, name, uid, deadline: deletionTimestamp ? Date.parse(deletionTimestamp) : undefined }];
  });
  return (await Promise.all(judged)).flat();
}

/** Goes through the Eviction API, so that disruption budgets hold. Returns why a budget refused, if one did. */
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
  const answer = EvictionRefusal.safeParse(parseJson(response.body)).data;
  if (!answer || !/disruption ?budget/i.test(answer.message)) throw refusal(response, 'evict', target);
  return answer.details?.causes?.find(({ reason }) => reason === 'DisruptionBudget')?.message ?? answer.message;
}

export interface PodFacts {
  namespace: string;
  name: string;
  uid: string;
  /** When it was due to have gone, if it is terminating. */
  deadline?: number;
}
