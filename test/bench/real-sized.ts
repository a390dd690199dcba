// What other controllers put on their objects. The API server adds the managedFields.
import { sampleNode } from '../../shared/simulator/samples.ts';
import { named } from '../support/named.ts';

const OWNER_CONDITIONS =
  'Available Ready UpToDate BootstrapConfigReady InfrastructureReady NodeHealthy NodeReady HealthCheckSucceeded Paused Deleting';

export function conditions(types = OWNER_CONDITIONS, status = 'True') {
  const lastTransitionTime = '2026-01-01T00:00:00Z';
  return types
    .split(' ')
    .map((type) => ({ type, status, reason: type, message: `${type} was last seen to hold`, lastTransitionTime }));
}

export function labels(count: number) {
  return Object.fromEntries(named('labels.example.com/some-property', count).map((key) => [key, 'some-value']));
}

/** About 30 KB, most of it the 50 images that a kubelet reports. */
export function realSizedNode(name: string, providerID: string) {
  const image = (repository: string) => ({
    names: named(`quay.example.com/openshift-release-dev/${repository}`, 4).map(
      (at) => `${at}@sha256:${'5a'.repeat(30)}`,
    ),
    sizeBytes: 500_000_000,
  });
  const pressures = conditions('MemoryPressure DiskPressure PIDPressure', 'False');
  return {
    ...sampleNode(name, providerID),
    metadata: { name, labels: labels(12), annotations: labels(15) },
    status: { conditions: [...pressures, ...conditions('Ready')], images: named('release', 48).map(image) },
  };
}
