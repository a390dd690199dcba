import type { rawApi } from '../../contract/kubernetes-api.ts';

/** The namespace's controller finishes this a few seconds later. Pods get no grace, since no kubelet would end it. */
export async function deleteNamespace(api: ReturnType<typeof rawApi>, name: string) {
  const path = `/api/v1/namespaces/${name}`;
  // The test may have deleted it already.
  await api.call('DELETE', path);
  await api.ok('DELETE', `${path}/pods?gracePeriodSeconds=0`);
  const leases = `/apis/coordination.k8s.io/v1/namespaces/${name}/leases`;
  for (const { metadata } of (await api.ok('GET', leases)).items)
    await api.call('PATCH', `${leases}/${metadata.name}`, { metadata: { finalizers: null } });
}
