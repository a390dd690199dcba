import type { KubernetesObject, V1ConfigMap } from '@kubernetes/client-node';
import type { Workload } from './deployment.ts';
import { type Identity, labelsOf } from './manifest.ts';

/** From 4.20 on, OpenShift denies all ingress in `openshift-machine-api` that no policy allows. */
export function ingressPolicy(
  identity: Identity,
  { metricsPort, uiPort }: Workload,
): KubernetesObject & { spec: object } {
  const labels = labelsOf(identity);
  const ports = [metricsPort, ...(uiPort ? [uiPort] : [])];
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { ...identity, labels },
    spec: {
      podSelector: { matchLabels: labels },
      policyTypes: ['Ingress'],
      ingress: ports.map((port) => ({ ports: [{ protocol: 'TCP', port }] })),
    },
  };
}

/** OpenShift fills it with the CAs that the cluster trusts, those of its proxy included. */
export function injectedTrustBundle(identity: Identity, name: string): V1ConfigMap {
  const labels = { ...labelsOf(identity), 'config.openshift.io/inject-trusted-cabundle': 'true' };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: identity.namespace, labels } };
}
