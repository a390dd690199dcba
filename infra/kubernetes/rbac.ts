import type { V1PolicyRule, V1Role, V1RoleBinding, V1Secret, V1ServiceAccount } from '@kubernetes/client-node';
import type { Permission } from '../../shared/machines/permissions.ts';
import { type Identity, labelsOf } from './manifest.ts';

export const RBAC = 'rbac.authorization.k8s.io';

export function serviceAccount(identity: Identity): V1ServiceAccount {
  const metadata = { ...identity, labels: labelsOf(identity) };
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata };
}

/** One role and binding for the cluster, and for each namespace. They are the ServiceAccount's, or else `group`'s. */
export function roles(
  identity: Identity,
  permissions: readonly Permission[],
  group?: string,
): (V1Role | V1RoleBinding)[] {
  const subjects = [group ? { apiGroup: RBAC, kind: 'Group', name: group } : { kind: 'ServiceAccount', ...identity }];
  const labels = labelsOf(identity);
  // Installations in different namespaces may have one name, and must not overwrite each other's roles.
  const name = `${identity.name}:${identity.namespace}`;
  return [...new Set(permissions.map(({ namespace }) => namespace))].flatMap((namespace) => {
    const kind = namespace === undefined ? 'ClusterRole' : 'Role';
    const metadata = { name, namespace, labels };
    const rules = permissions.filter((permission) => permission.namespace === namespace).map(ruleOf);
    return [
      { apiVersion: `${RBAC}/v1`, kind, metadata, rules },
      { apiVersion: `${RBAC}/v1`, kind: `${kind}Binding`, metadata, roleRef: { apiGroup: RBAC, kind, name }, subjects },
    ];
  });
}

/** The cluster fills it with a token that lasts until the Secret is deleted. */
export function tokenSecret(identity: Identity): V1Secret {
  const metadata = {
    name: `${identity.name}-token`,
    namespace: identity.namespace,
    labels: labelsOf(identity),
    annotations: { 'kubernetes.io/service-account.name': identity.name },
  };
  return { apiVersion: 'v1', kind: 'Secret', metadata, type: 'kubernetes.io/service-account-token' };
}

export function ruleOf({ group, resource, subresource, name, verbs }: Permission): V1PolicyRule {
  return {
    apiGroups: [group],
    resources: [subresource ? `${resource}/${subresource}` : resource],
    resourceNames: name ? [name] : undefined,
    verbs: [...verbs],
  };
}
