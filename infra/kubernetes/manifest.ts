import { stringify } from 'yaml';

/** The ServiceAccount, whose name and namespace the Deployment shares. */
export interface Identity {
  name: string;
  namespace: string;
}

export function labelsOf({ name }: Identity): Record<string, string> {
  return { 'app.kubernetes.io/name': 'machineq', 'app.kubernetes.io/instance': name };
}

/** kubectl reads YAML 1.1, where a namespace named `no` would be a boolean unless it is quoted. */
export function toYaml(manifests: readonly object[]): string {
  const options = { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  return manifests.map((manifest) => stringify(manifest, options)).join('---\n');
}
