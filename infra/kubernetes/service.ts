import type { V1Service } from '@kubernetes/client-node';
import { type Identity, labelsOf } from './manifest.ts';

/** For an Ingress or a Route to point at, which must add TLS. */
export function consoleService(identity: Identity, port: number): V1Service {
  const labels = labelsOf(identity);
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: `${identity.name}-ui`, namespace: identity.namespace, labels },
    spec: { selector: labels, ports: [{ name: 'ui', port, targetPort: 'ui' }] },
  };
}
