import * as z from 'zod';
import type { Reason } from '../../errors/reason.ts';
import { Metadata } from '../../kubernetes/objects.ts';
import {
  type Condition,
  condition,
  obstacleOf,
  OWN_CONDITION_TYPES,
  ownConditions,
  phaseOf,
} from '../../lifecycle/conditions.ts';
import { hasJoined, type Machine } from '../../lifecycle/machine.ts';
import type { MachineRecord } from '../../lifecycle/record.ts';
import type { Json } from '../../text/json.ts';
import { changes, mergeConditions, StoredCondition } from '../conditions.ts';

export const InfraMachine = z.object({
  apiVersion: z.string().catch(''),
  metadata: Metadata,
  spec: z.unknown().optional(),
  status: z
    .looseObject({
      ready: z.boolean().optional(),
      initialization: z.object({ provisioned: z.boolean().optional() }).optional(),
      failureReason: z.string().optional(),
      failureMessage: z.string().optional(),
      addresses: z.array(z.unknown()).optional(),
      conditions: z.array(StoredCondition).optional(),
    })
    .catch({}),
});
export type InfraMachine = z.infer<typeof InfraMachine>;

/** The newer contract has no field for a terminal failure, so this condition holds it under both. */
export const FAILED_CONDITION = 'Failed';
export const JOINED_CONDITION = 'NodeJoined';
const POOL_CONDITION = 'FloatingAddressFromPoolReady';
const OWNED = [...OWN_CONDITION_TYPES, FAILED_CONDITION, JOINED_CONDITION, POOL_CONDITION, 'APIServerIngressReady'];

/** CAPO's reasons, which dashboards know. The exact cause is in `Reconciled`. */
const REASONS: Record<string, string> = {
  WaitingForClusterInfrastructure: 'WaitingForClusterInfrastructure',
  WaitingForBootstrapData: 'WaitingForBootstrapData',
  InvalidConfiguration: 'InvalidMachineSpec',
  ServerError: 'InstanceStateError',
  ServerLost: 'InstanceDeleted',
};

export function statusChanges(
  object: InfraMachine,
  machine: Machine,
  record: MachineRecord,
  now: number,
  ownKind?: { zone: string | undefined },
): Json | undefined {
  const { server, attempt, provisionedAt } = record;
  const failure = machine.deleting ? undefined : record.failure?.cause;
  const provisioned = provisionedAt !== undefined || undefined;
  const notReady = unreadiness(machine, record);
  const severity = failure ? 'Error' : 'Info';
  const conditions: Condition[] = [
    ...ownConditions(machine, record),
    condition('Ready', notReady, severity),
    condition('InstanceReady', notReady ?? server?.unhealthy, severity),
    { type: 'Paused', status: 'False', reason: 'NotPaused', severity: 'Info' },
  ];
  if (hasJoined(machine, record)) conditions.push({ type: JOINED_CONDITION, status: 'True' });
  if (failure)
    conditions.push({ type: FAILED_CONDITION, status: 'True', reason: failure.code, message: failure.message });
  if (provisioned && !machine.deleting && (machine.apiEndpoint || record.apiEndpointReady)) {
    const code = machine.apiEndpoint?.kind === 'floating-ip' ? 'FloatingIPError' : 'LoadBalancerMemberError';
    const message = record.waitingOn?.cause.message ?? 'It does not get API traffic yet.';
    conditions.push(
      condition('APIServerIngressReady', record.apiEndpointReady ? undefined : { code, message }, 'Warning'),
    );
  }
  if (machine.fields.floatingIPPoolRef && !machine.deleting) {
    const message = obstacleOf(machine, record)?.message ?? 'Nova shows no floating IP on the server.';
    const isAttached = server?.addresses.some(({ floating }) => floating);
    conditions.push(
      condition(POOL_CONDITION, isAttached ? undefined : { code: 'WaitingForIPAMProvider', message }, 'Info'),
    );
  }
  const addresses = server?.addresses.map(({ ip, floating }) => ({
    type: floating ? 'ExternalIP' : 'InternalIP',
    address: ip,
  }));
  const common = {
    instanceID: server && attempt?.serverId,
    instanceState: server?.status ?? null,
    failureDomain: ownKind?.zone,
    addresses: provisioned && addresses && [...addresses, { type: 'InternalDNS', address: machine.ref.name }],
    conditions: merged(object, conditions, OWNED, now),
  };
  const failureReason =
    failure && (failure.code === 'InvalidConfiguration' ? failure.code : provisioned ? 'UpdateError' : 'CreateError');
  const olderContract = {
    ready: provisioned ? !record.failure : undefined,
    failureReason: failureReason ?? null,
    failureMessage: failure?.message ?? null,
  };
  // Our own kind has one version, which meets both contracts.
  if (!isOlder(object))
    return changes(object.status, {
      ...common,
      ...(ownKind && olderContract),
      initialization: provisioned && { provisioned },
    });

  const older = changes(object.status, { ...common, ...olderContract });
  // Not every v1beta1 CRD has this field, so its absence alone is no reason to write.
  return older && { ...older, initialization: provisioned && { provisioned } };
}

export function pausedStatusChanges(object: InfraMachine, pause: Reason, now: number): Json | undefined {
  const paused: Condition = { type: 'Paused', status: 'True', reason: pause.code, message: pause.message };
  return changes(object.status, { conditions: merged(object, [paused], [], now) });
}

/** A health check may act on `Ready`, so a hiccup after provisioning leaves it alone. */
function unreadiness(machine: Machine, record: MachineRecord): Reason | undefined {
  const phase = phaseOf(machine, record);
  if (phase === 'Provisioned' || phase === 'Running') return undefined;
  const obstacle = obstacleOf(machine, record);
  const code =
    phase === 'Deleting'
      ? phase
      : (REASONS[obstacle?.code ?? ''] ?? (phase === 'Failed' ? 'InstanceCreateFailed' : 'InstanceNotReady'));
  return { code, message: obstacle?.message ?? `The machine is ${phase.toLowerCase()}.` };
}

function isOlder({ apiVersion }: InfraMachine): boolean {
  return apiVersion.endsWith('/v1beta1');
}

/** In v1beta2, every condition has a reason and a message, and none has a severity. */
function merged(object: InfraMachine, conditions: Condition[], owned: string[], now: number): StoredCondition[] {
  const standard = ({ type, status, reason = 'Ready', message = '' }: Condition): Condition & Json => ({
    ...{ type, status, reason, message },
    observedGeneration: object.metadata.generation,
  });
  return mergeConditions(
    object.status.conditions ?? [],
    isOlder(object) ? conditions : conditions.map(standard),
    owned,
    now,
  );
}
