import { BUDGETS } from './kinds.ts';
import type { Fields, KubeObject } from './objects.ts';
import { type LabelSelector, selects } from './selectors.ts';
import { ApiError } from './status.ts';
import type { Store } from './store.ts';
import type { DeleteOptions, Target, Writes } from './writes.ts';

const UNPROTECTED_PHASES: unknown[] = ['Pending', 'Succeeded', 'Failed'];

interface BudgetStatus {
  observedGeneration?: number;
  disruptionsAllowed?: number;
  currentHealthy?: number;
  desiredHealthy?: number;
}

/** Deletes a pod if its disruption budget allows, and spends one of that budget's disruptions. */
export function evict(store: Store, writes: Writes, target: Target, options: DeleteOptions | undefined): void {
  writes.admitEviction(target);
  const budget = budgetProtecting(store, writes.existing(target));
  if (budget) {
    const status = { ...budget.status, disruptionsAllowed: disruptionsLeftAfterOne(budget) };
    store.put(BUDGETS, { ...budget, status });
  }
  writes.deleteAdmitted(target, options);
}

function budgetProtecting(store: Store, pod: KubeObject): KubeObject | undefined {
  if (pod.metadata.deletionTimestamp || UNPROTECTED_PHASES.includes(pod.status?.phase)) return undefined;
  const [budget, another] = store.list(BUDGETS).filter(({ metadata, spec }) => {
    const selector = spec?.selector as LabelSelector | undefined;
    return metadata.namespace === pod.metadata.namespace && selector && selects(selector, pod);
  });
  if (another) {
    throw new ApiError(
      500,
      '',
      'This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.',
    );
  }
  if (!budget || isReady(pod)) return budget;
  const { currentHealthy = 0, desiredHealthy = 0 }: BudgetStatus = budget.status ?? {};
  const isMet = desiredHealthy > 0 && currentHealthy >= desiredHealthy;
  return isMet || budget.spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow' ? undefined : budget;
}

function isReady({ status }: KubeObject): boolean {
  const conditions = (status?.conditions ?? []) as Fields[];
  return conditions.some((condition) => condition.type === 'Ready' && condition.status === 'True');
}

function disruptionsLeftAfterOne({ metadata: { name, generation = 1 }, status }: KubeObject): number {
  const {
    observedGeneration = generation,
    disruptionsAllowed = 0,
    currentHealthy = 0,
    desiredHealthy = 0,
  }: BudgetStatus = status ?? {};
  if (observedGeneration < generation) throw refusal(`${name} is still being processed by the server.`, 10);
  if (disruptionsAllowed <= 0)
    throw refusal(`${name} needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`);
  return disruptionsAllowed - 1;
}

function refusal(why: string, retryAfterSeconds?: number): ApiError {
  const causes = [{ reason: 'DisruptionBudget', message: `The disruption budget ${why}` }];
  const message = "Cannot evict pod as it would violate the pod's disruption budget.";
  return new ApiError(429, 'TooManyRequests', message, { causes, retryAfterSeconds });
}
