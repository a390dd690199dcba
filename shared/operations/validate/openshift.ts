import { readProviderSpec } from '../../machines/openshift/api.ts';
import { CLUSTER_LABEL } from '../../machines/openshift/object.ts';
import { type Fault, type Path, valueAt, warning } from './problems.ts';
import { mapFaults, metadataFaults, objectFaults, replicatedFaults, requiredLabelFaults } from './surroundings.ts';

const MACHINE_KEYS = ['metadata', 'providerSpec', 'providerID', 'taints', 'lifecycleHooks', 'authoritativeAPI'];
const SET_KEYS = ['replicas', 'selector', 'template', 'deletePolicy', 'minReadySeconds', 'authoritativeAPI'];

export function machineFaults(machine: unknown): Fault[] {
  return [...objectFaults(machine), ...bodyFaults(machine, [])];
}

export function machineSetFaults(set: unknown): Fault[] {
  return [
    ...objectFaults(set),
    ...mapFaults(set, ['spec'], SET_KEYS),
    ...replicatedFaults(set),
    ...bodyFaults(set, ['spec', 'template']),
    ...sharedAddressFaults(
      set,
      ['spec', 'template', 'spec', 'providerSpec', 'value'],
      valueAt(set, ['spec', 'replicas']),
    ),
  ];
}

/** What a Machine and a template have in common. */
export function bodyFaults(object: unknown, at: Path): Fault[] {
  const why = "which marks the cluster's resources in the cloud";
  return [
    ...requiredLabelFaults(object, [...at, 'metadata', 'labels'], CLUSTER_LABEL, why),
    ...mapFaults(object, [...at, 'spec'], MACHINE_KEYS),
    ...metadataFaults(object, [...at, 'spec', 'metadata']),
    ...mapFaults(object, [...at, 'spec', 'providerSpec'], ['value']),
    ...mapFaults(object, [...at, 'spec', 'lifecycleHooks'], ['preDrain', 'preTerminate']),
  ];
}

export function sharedAddressFaults(set: unknown, at: Path, replicas: unknown): Fault[] {
  const { spec } = readProviderSpec('machine', valueAt(set, at));
  if (!spec || typeof replicas !== 'number' || replicas < 2) return [];
  const shared = (address: string | undefined, ...path: Path): Fault[] =>
    address ? [warning([...at, ...path], `only one of the ${replicas} replicas can have this address.`)] : [];
  return [
    ...shared(spec.floatingIP, 'floatingIP'),
    ...spec.ports.flatMap(({ macAddress, fixedIPs }, p) => [
      ...shared(macAddress, 'ports', p, 'macAddress'),
      ...fixedIPs.flatMap(({ ipAddress }, i) => shared(ipAddress, 'ports', p, 'fixedIPs', i, 'ipAddress')),
    ]),
  ];
}
