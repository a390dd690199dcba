import { TerminalError, TransientError } from '../../errors/errors.ts';
import { type Reason, reason } from '../../errors/reason.ts';
import { serverIdIn } from '../../kubernetes/nodes.ts';
import type { KubeObject } from '../../kubernetes/objects.ts';
import { NO_NAMES } from '../../lifecycle/created-names.ts';
import { readFallbacks } from '../../lifecycle/fallbacks.ts';
import { type Machine, NO_REPAIR_ANNOTATION, RELEASED_ANNOTATION, specDigest } from '../../lifecycle/machine.ts';
import { GROUP_POLICY_ANNOTATION, withManagedGroup } from '../../lifecycle/managed-group.ts';
import { readRecord } from '../../lifecycle/record-format.ts';
import { type CreatedNames, RECORD_ANNOTATION } from '../../lifecycle/record.ts';
import { volumeName } from '../../openstack/server-spec.ts';
import { MINUTE } from '../../platform/clock.ts';
import type { MachineApi, MachineView } from '../machine-api.ts';
import type { Related } from '../related.ts';
import { findingText, readSpec, remembering, type SpecReading } from '../spec-reader.ts';
import { awaitsApproval } from './certificate-requests.ts';
import { readClusterCa, readVips } from './cluster-config.ts';
import { machineSets, providerSpecOfSet } from './machine-sets.ts';
import { CLUSTER_LABEL, GROUP, OpenShiftMachine } from './object.ts';
import { CloudRef, credentialsOf, NOT_SERVER_FIELDS, ProviderSpec } from './provider-spec.ts';
import { contradictions, NO_VIPS, toServerSpec } from './server-spec.ts';
import { identityOf, pausedStatusChanges, pauseOf, statusChanges } from './status.ts';
import { renderUserData } from './user-data.ts';

/** The certificate approver allows two hours from a Machine's creation, and a boot takes some of that. */
const JOIN_WINDOW_MS = 110 * MINUTE;
const ROLE_LABEL = `${GROUP}/cluster-api-machine-role`;
const CONTROL_PLANE_ROLES: unknown[] = ['master', 'control-plane'];

export const openShiftApi: MachineApi = {
  name: 'openshift',
  resource: { apiVersion: `${GROUP}/v1beta1`, plural: 'machines', kind: 'Machine' },
  finalizer: `machine.${GROUP}`,
  stockLease: 'cluster-api-provider-openstack-leader',
  templates: machineSets,
  setAsksFor: async (kube, namespace, set, spec) => {
    const [kind, name = ''] = set.split('/');
    if (kind !== machineSets.resource.kind) return true;
    const value = await providerSpecOfSet(kube, namespace, name);
    return value !== undefined && specDigest({ fields: readValue(value).serverFields }) === spec;
  },
  read,
  awaitsApproval,
  defaultCa: readClusterCa,
};

const readValue = remembering((value) => {
  const reading = readSpec(value, ProviderSpec, { scalarsAsText: true });
  const serverFields = Object.entries(reading.fields).filter(([key]) => !NOT_SERVER_FIELDS.includes(key));
  return {
    ...reading,
    // Read apart from the rest, so that a typing error elsewhere cannot stop a deletion.
    cloud: CloudRef.safeParse(reading.fields).data,
    serverFields: Object.fromEntries(serverFields),
    fieldsAsTyped: readSpec(value, ProviderSpec).fields,
  };
});

/** Every fault that can be found without a cloud. */
export function readProviderSpec(machineName: string, value: unknown): SpecReading<ProviderSpec> {
  const reading = readValue(value);
  const errors = reading.spec ? contradictions(machineName, reading.spec) : reading.errors;
  return errors.length > 0 ? { ...reading, spec: undefined, errors } : reading;
}

function read(object: KubeObject, related: Related): MachineView {
  const parsed = { ...OpenShiftMachine.parse(object), metadata: object.metadata };
  const { name, namespace = '' } = parsed.metadata;
  const machine = toMachine(parsed);
  const validSpec = (): ProviderSpec => {
    const provider = readProviderSpec(name, parsed.spec.providerSpec.value);
    if (provider.spec) return provider.spec;
    throw new TerminalError(provider.errors.map(findingText).join(' '));
  };
  return {
    object,
    related,
    machine,
    serverSpec: async (cluster) => {
      const spec = validSpec();
      if (!machine.cluster) {
        throw new TransientError('MissingClusterLabel', `The Machine has no label ${CLUSTER_LABEL}.`);
      }
      return withManagedGroup(toServerSpec(name, spec, await readVips(cluster)), machine);
    },
    userData: async (readSecret) => {
      const spec = validSpec();
      const { name: secret, namespace: secretNamespace = namespace } = spec.userDataSecret ?? {};
      if (!secret) return undefined;
      return renderUserData(
        await readSecret(secretNamespace, secret),
        `userDataSecret ${secret}`,
        parsed.metadata,
        spec,
      );
    },
    identity: (record) => identityOf(machine, record),
    statusChanges: (record, now) => statusChanges(parsed, machine, record, now),
    pausedStatusChanges: (now) => pausedStatusChanges(parsed, now),
    replaceable: machine.set
      ? { kind: openShiftApi.resource, name, uid: machine.uid, deleting: machine.deleting }
      : undefined,
    nodeSettings: { ...parsed.spec.metadata, taints: parsed.spec.taints ?? [] },
  };
}

function toMachine(object: OpenShiftMachine): Machine {
  const { metadata, spec, status } = object;
  const { name, namespace = '', uid, resourceVersion, labels = {}, annotations = {} } = metadata;
  const { cloud, serverFields, ...provider } = readValue(spec.providerSpec.value);
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  const { problems, ...fallbacks } = readFallbacks(annotations);
  const hookNames = (hooks: { name: string; owner: string }[]): string[] =>
    hooks.map((hook) => `${hook.name} (${hook.owner})`);
  return {
    ref: { api: openShiftApi.name, namespace, name },
    uid,
    resourceVersion,
    createdAt: Date.parse(metadata.creationTimestamp ?? ''),
    cluster: labels[CLUSTER_LABEL] ? `${namespace}-${labels[CLUSTER_LABEL]}` : '',
    set: owner && `${owner.kind}/${owner.name}`,
    controlPlane: owner?.kind === 'ControlPlaneMachineSet' || CONTROL_PLANE_ROLES.includes(labels[ROLE_LABEL]),
    noRepair: [NO_REPAIR_ANNOTATION].find((key) => key in annotations),
    deleting: metadata.deletionTimestamp !== undefined,
    hasFinalizer: metadata.finalizers?.includes(openShiftApi.finalizer) ?? false,
    stored: readRecord(annotations[RECORD_ANNOTATION]),
    paused: pauseOf(object)?.message,
    released: RELEASED_ANNOTATION in annotations,
    joinWindowMs: JOIN_WINDOW_MS,
    shownPhase: status.phase || undefined,
    shownFailure: shownFailure(status),
    providerId: spec.providerID || undefined,
    providerServerId: serverIdIn(spec.providerID),
    hasAddresses: Boolean(status.addresses?.length),
    nodeName: status.nodeRef?.name || undefined,
    credentials: cloud && credentialsOf(cloud, namespace),
    credentialsField: 'cloudsSecret',
    fields: serverFields,
    fieldsAsTyped: provider.fieldsAsTyped,
    flavorName: typeof provider.fields.flavor === 'string' ? provider.fields.flavor : undefined,
    fallbacks,
    groupPolicy: annotations[GROUP_POLICY_ANNOTATION],
    warnings: [...provider.warnings.map(findingText), ...problems.map(({ message }) => message)],
    createdNames: () => createdNamesOf(name, provider.spec),
    hooks: {
      preDrain: hookNames(spec.lifecycleHooks.preDrain),
      preTerminate: hookNames(spec.lifecycleHooks.preTerminate),
    },
    skipDrain: `${GROUP}/exclude-node-draining` in annotations,
  };
}

function shownFailure({ phase, errorReason, errorMessage }: OpenShiftMachine['status']): Reason | undefined {
  if (phase !== 'Failed') return undefined;
  const code = errorReason === 'InvalidConfiguration' ? errorReason : errorReason ? 'ServerError' : 'ServerLost';
  return reason(code, errorMessage ?? 'The Machine had already failed.');
}

function createdNamesOf(name: string, spec: ProviderSpec | undefined): CreatedNames {
  if (!spec) return { ...NO_NAMES, ports: [0, 1, 2, 3].map((index) => `${name}-${index}`) };
  const { ports, disks, floatingIp } = toServerSpec(name, spec, NO_VIPS);
  return {
    ports: ports.map((port) => port.name),
    volumes: disks.filter(({ volume }) => volume).map((disk) => volumeName(name, disk.name)),
    floatingIps: floatingIp ? [floatingIp.address] : [],
    trunks: ports.some(({ trunk }) => trunk),
  };
}
