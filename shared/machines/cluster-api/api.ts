import { TerminalError, TransientError } from '../../errors/errors.ts';
import { type Reason, reason } from '../../errors/reason.ts';
import { type NodeFacts, serverIdIn } from '../../kubernetes/nodes.ts';
import { isLabelValue, type KubeObject } from '../../kubernetes/objects.ts';
import { NO_NAMES } from '../../lifecycle/created-names.ts';
import { readFallbacks } from '../../lifecycle/fallbacks.ts';
import { type Machine, NO_REPAIR_ANNOTATION, PAUSED_ANNOTATION, RELEASED_ANNOTATION } from '../../lifecycle/machine.ts';
import { GROUP_POLICY_ANNOTATION, withManagedGroup } from '../../lifecycle/managed-group.ts';
import { readRecord } from '../../lifecycle/record-format.ts';
import { type CreatedNames, type MachineRecord, RECORD_ANNOTATION } from '../../lifecycle/record.ts';
import { volumeName } from '../../openstack/server-spec.ts';
import { isObject } from '../../text/json.ts';
import type { MachineApi, MachineView } from '../machine-api.ts';
import type { Related } from '../related.ts';
import { fitUserData } from '../fit-user-data.ts';
import { findingText, remembering } from '../spec-reader.ts';
import { addressClaimOf } from './address-claim.ts';
import { credentialsOf, secretOfIdentity } from './identity.ts';
import { IMAGE_REF, imageIdOf } from './image-ref.ts';
import {
  CLUSTERS,
  CORE_GROUP,
  CORE_MACHINES,
  INFRA_GROUP,
  MACHINEQ_MACHINES,
  OPENSTACK_CLUSTERS,
  OPENSTACK_MACHINES,
  OPENSTACK_SERVERS,
} from './kinds.ts';
import { disksOf, portName, portsOf, readMachineSpec, toServerSpec } from './server-spec.ts';
import { IdentityRef, type MachineSpec } from './spec.ts';
import { FAILED_CONDITION, InfraMachine, JOINED_CONDITION, pausedStatusChanges, statusChanges } from './status.ts';
import { apiEndpointOf, isProvisioned, setOf, type Surroundings, surroundingsOf } from './surroundings.ts';
import { machineqTemplates } from './templates.ts';

const PAUSE_ANNOTATIONS = [`${CORE_GROUP}/paused`, PAUSED_ANNOTATION, `clusterctl.${CORE_GROUP}/delete-for-move`];
const NO_REPAIR_ANNOTATIONS = [NO_REPAIR_ANNOTATION, `${CORE_GROUP}/skip-remediation`];
/** With these, "Unknown" means that Cluster API cannot see the Node, and not that the Node is silent. */
const BLIND_REASONS = /ConnectionDown|InspectionFailed|InternalError|DoesNotExist|NotFound|Deleted/;
const SURROUNDING_KINDS = [CORE_MACHINES, CLUSTERS, OPENSTACK_CLUSTERS];

/** CAPO's own kind, for where CAPO's machine controller does not run. */
export const openStackMachineApi = infraMachineApi(OPENSTACK_MACHINES, {
  relatedKinds: [...SURROUNDING_KINDS, OPENSTACK_SERVERS],
});

/** Our kind, which CAPO ignores. */
export const machineqMachineApi = infraMachineApi(MACHINEQ_MACHINES, {
  relatedKinds: SURROUNDING_KINDS,
  templates: machineqTemplates,
});

function infraMachineApi(resource: MachineApi['resource'], extras: Partial<MachineApi>): MachineApi {
  const name = resource.kind.toLowerCase();
  const api: MachineApi = {
    name,
    resource,
    optional: true,
    ownerResource: CORE_MACHINES,
    finalizer: `${name}.${INFRA_GROUP}`,
    read: (object, related) => read(api, object, related),
    secretBehind: secretOfIdentity,
    defaultCa: () => Promise.resolve(undefined),
    ...extras,
  };
  return api;
}

const readShared = remembering((value) => {
  const { spec, failureDomain } = value as { spec: unknown; failureDomain?: string };
  const reading = readMachineSpec(spec);
  const { identityRef, ...serverFields } = reading.fields;
  const fields = { ...serverFields, ...(failureDomain && { failureDomain }) };
  return { ...reading, fields, ownIdentity: IdentityRef.safeParse(identityRef).data };
});

function read(api: MachineApi, object: KubeObject, related: Related): MachineView {
  const parsed = InfraMachine.parse(object);
  const { metadata, status } = parsed;
  const { name, namespace = '', annotations = {} } = metadata;
  const around = surroundingsOf(metadata, related);
  // Without its provider id, a machine's spec is that of all the others from its template.
  const { providerID, ...cloned } = isObject(parsed.spec) ? parsed.spec : {};
  const { spec, fields, errors, warnings, ownIdentity } = readShared({
    spec: isObject(parsed.spec) ? cloned : parsed.spec,
    failureDomain: around.owner?.spec?.failureDomain,
  });
  const identity = ownIdentity ?? around.infrastructure?.spec?.identityRef;
  const providerId = typeof providerID === 'string' && providerID !== '' ? providerID : undefined;
  const hasFinalizer = metadata.finalizers?.includes(api.finalizer) ?? false;
  const apiEndpoint = apiEndpointOf(namespace, around);

  const capoHasIt = api.resource === OPENSTACK_MACHINES && related(OPENSTACK_SERVERS, name) !== undefined;
  const pause = pauseOf(parsed, around, capoHasIt);
  // The contract says to do nothing at all until then. Once there is a finalizer, the record is enough to go on.
  const unowned =
    !hasFinalizer && !(around.owner && around.cluster) ? 'It has no owner Machine or no Cluster yet.' : undefined;
  const failure = shownFailure(status);
  const failureDomain = around.owner?.spec?.failureDomain || undefined;
  const wishes = { ...around.owner?.metadata.annotations, ...annotations };
  const { flavors, zones, problems } = readFallbacks(wishes);
  const machine: Machine = {
    ref: { api: api.name, namespace, name },
    uid: metadata.uid,
    resourceVersion: metadata.resourceVersion,
    createdAt: Date.parse(metadata.creationTimestamp ?? ''),
    cluster: around.clusterName ? `${namespace}-${around.clusterName}` : '',
    set: setOf(metadata, around),
    controlPlane: around.controlPlane,
    noRepair: NO_REPAIR_ANNOTATIONS.find((key) => key in wishes),
    deleting: metadata.deletionTimestamp !== undefined,
    hasFinalizer,
    stored: readRecord(annotations[RECORD_ANNOTATION]),
    paused: pause?.message ?? unowned,
    released: RELEASED_ANNOTATION in annotations,
    awaiting: awaited(around),
    shownPhase: shownPhase(status, failure),
    shownFailure: failure,
    providerId,
    providerServerId: serverIdIn(providerId),
    hasAddresses: Boolean(status.addresses?.length),
    nodeName: around.owner?.status?.nodeRef?.name,
    remoteNodes: (serverId) => nodesOf(around, serverId),
    credentials: credentialsOf(identity, namespace),
    credentialsField: 'identityRef',
    fields,
    flavorName: spec?.flavor.filter?.name,
    // The contract says that the server must be in its failure domain.
    fallbacks: { flavors, zones: failureDomain ? [] : zones },
    groupPolicy: wishes[GROUP_POLICY_ANNOTATION],
    mayBeCapos: api.resource === OPENSTACK_MACHINES,
    warnings: [...warnings.map(findingText), ...problems.map(({ message }) => message)],
    createdNames: () => ({
      ...createdNamesOf(name, spec),
      balancers: apiEndpoint?.kind === 'balancer' ? [apiEndpoint.balancer] : undefined,
    }),
    apiEndpoint,
    // Cluster API's core runs the hooks and the drain, and deletes the Node.
    hooks: { preDrain: [], preTerminate: [] },
    skipDrain: true,
  };

  return {
    object,
    related,
    machine,
    serverSpec: async (cluster) => {
      if (!spec) throw new TerminalError(errors.map(findingText).join(' '));
      const serverSpec = withManagedGroup(toServerSpec(name, spec, around), machine);
      const { imageRef } = spec.image;
      if (!imageRef) return serverSpec;
      return { ...serverSpec, image: { field: IMAGE_REF, id: await imageIdOf(cluster, namespace, imageRef.name) } };
    },
    addressClaim: addressClaimOf({
      resource: api.resource,
      metadata,
      clusterName: around.clusterName,
      pool: spec?.floatingIPPoolRef,
    }),
    userData: async (readSecret) => {
      const secret = around.owner?.spec?.bootstrap?.dataSecretName;
      if (!secret) throw new TransientError('WaitingForBootstrapData', 'The owner Machine names no bootstrap data.');
      return fitUserData(
        (await readSecret(namespace, secret)).required('value').toString('base64'),
        `bootstrap Secret ${secret}`,
      );
    },
    identity: ({ provisionedAt, attempt, server }) => ({
      labels: provisionedAt !== undefined && attempt?.candidate?.fallback ? labelsOf(server) : {},
      annotations: {},
      providerID:
        provisionedAt === undefined ? undefined : `openstack://${ownIdentity?.region ?? ''}/${attempt?.serverId}`,
    }),
    statusChanges: (record, now) =>
      statusChanges(
        parsed,
        machine,
        record,
        now,
        api.resource === MACHINEQ_MACHINES ? { zone: failureDomain ?? fallbackZone(record) } : undefined,
      ),
    replaceable: replaceableOf(around),
    pausedStatusChanges: (now) => pause && pausedStatusChanges(parsed, pause, now),
  };
}

function replaceableOf({ owner }: Surroundings): MachineView['replaceable'] {
  const { name = '', uid, ownerReferences, deletionTimestamp } = owner?.metadata ?? {};
  if (uid === undefined || !ownerReferences?.some(({ controller }) => controller)) return undefined;
  return { kind: CORE_MACHINES, name, uid, deleting: deletionTimestamp !== undefined };
}

function labelsOf(server: MachineRecord['server']): Record<string, string> {
  const labels = { 'node.kubernetes.io/instance-type': server?.flavor, 'topology.kubernetes.io/zone': server?.zone };
  return Object.fromEntries(
    Object.entries(labels).flatMap(([key, value]) => (value && isLabelValue(value) ? [[key, value]] : [])),
  );
}

function fallbackZone({ attempt, provisionedAt }: MachineRecord): string | undefined {
  return provisionedAt === undefined ? undefined : attempt?.candidate?.zone;
}

function pauseOf({ metadata }: InfraMachine, { cluster }: Surroundings, capoHasIt: boolean): Reason | undefined {
  const annotation = PAUSE_ANNOTATIONS.find((name) => name in (metadata.annotations ?? {}));
  if (annotation) return reason('Paused', `It has the annotation ${annotation}.`);
  if (cluster?.spec?.paused) return reason('Paused', 'Its Cluster is paused.');
  if (capoHasIt)
    return reason(
      'RivalController',
      `OpenStackServer ${metadata.name} exists, so CAPO manages its server and machineq does nothing.`,
    );
  return undefined;
}

function awaited({ infrastructure, owner }: Surroundings): Reason | undefined {
  if (!isProvisioned(infrastructure))
    return reason('WaitingForClusterInfrastructure', 'The OpenStackCluster is not provisioned yet.');
  return owner?.spec?.bootstrap?.dataSecretName
    ? undefined
    : reason('WaitingForBootstrapData', 'The owner Machine has no bootstrap data yet.');
}

/** The Node is in the workload cluster. The owner Machine mirrors its health, as `NodeHealthy` in v1beta1. */
function nodesOf({ owner, controlPlane }: Surroundings, serverId: string | undefined): NodeFacts[] {
  const { nodeRef, conditions = [] } = owner?.status ?? {};
  const health = ['NodeReady', 'NodeHealthy'].map((type) => conditions.find((one) => one.type === type)).find(Boolean);
  const ready = health?.status === 'True';
  const unreachable = health?.status === 'Unknown' && !BLIND_REASONS.test(health.reason ?? '');
  return nodeRef ? [{ name: nodeRef.name, uid: '', serverId, ready, unreachable, cordoned: false, controlPlane }] : [];
}

function shownFailure({ conditions = [], failureReason, failureMessage }: InfraMachine['status']): Reason | undefined {
  const failed = conditions.find(({ type, status }) => type === FAILED_CONDITION && status === 'True');
  if (failed) return { code: String(failed.reason), message: String(failed.message) };
  return failureReason ? reason('ServerError', failureMessage ?? failureReason) : undefined;
}

function shownPhase(
  { conditions = [], ready, initialization }: InfraMachine['status'],
  failure: Reason | undefined,
): string | undefined {
  const summary = conditions.find(({ type }) => type === 'Ready');
  if (summary?.reason === 'Deleting') return 'Deleting';
  if (failure) return 'Failed';
  if (conditions.some(({ type }) => type === JOINED_CONDITION)) return 'Running';
  return ready || initialization?.provisioned ? 'Provisioned' : summary && 'Provisioning';
}

function createdNamesOf(name: string, spec: MachineSpec | undefined): CreatedNames {
  if (!spec) return { ...NO_NAMES, ports: [`${name}-0`] };
  return {
    ...NO_NAMES,
    ports: portsOf(spec).map((port, index) => portName(name, port, index)),
    volumes: disksOf(spec, undefined).flatMap((disk) => (disk.volume ? [volumeName(name, disk.name)] : [])),
    trunks: portsOf(spec).some(({ trunk }) => trunk ?? spec.trunk),
  };
}
