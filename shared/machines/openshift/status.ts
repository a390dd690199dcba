import { isLabelValue } from '../../kubernetes/objects.ts';
import { condition, type Condition, OWN_CONDITION_TYPES, ownConditions, phaseOf } from '../../lifecycle/conditions.ts';
import { hasJoined, type Machine, PAUSED_ANNOTATION } from '../../lifecycle/machine.ts';
import type { MachineRecord } from '../../lifecycle/record.ts';
import { mayHaveBooted } from '../../lifecycle/state.ts';
import { isWorrying } from '../../lifecycle/waits.ts';
import { timestamp } from '../../platform/clock.ts';
import type { Json } from '../../text/json.ts';
import { plain } from '../../text/plain.ts';
import { changes, mergeConditions } from '../conditions.ts';
import type { MachineView } from '../machine-api.ts';
import { GROUP, type OpenShiftMachine } from './object.ts';

export function identityOf(machine: Machine, record: MachineRecord): ReturnType<MachineView['identity']> {
  const { server, attempt, cloud, failure, provisionedAt } = record;
  const state = failure && !machine.deleting ? 'Unknown' : server?.status;
  const annotations: Record<string, string | null> = state ? { [`${GROUP}/instance-state`]: state } : {};
  if (provisionedAt === undefined || !attempt?.serverId) return { labels: {}, annotations };

  // A value that Kubernetes would refuse, such as a flavor with a space, must not block the provider id.
  const labels = Object.entries({ region: cloud?.region, zone: server?.zone, 'instance-type': server?.flavor }).flatMap(
    ([key, value]): [string, string][] => (value && isLabelValue(value) ? [[`${GROUP}/${key}`, value]] : []),
  );
  return {
    labels: Object.fromEntries(labels),
    annotations: { ...annotations, 'openstack-resourceId': attempt.serverId, 'instance-status': null },
    providerID: `openstack:///${attempt.serverId}`,
  };
}

export function statusChanges(
  object: OpenShiftMachine,
  machine: Machine,
  record: MachineRecord,
  now: number,
): Json | undefined {
  const { status } = object;
  const authoritativeAPI = authorityOf(object);
  const phase = phaseOf(machine, record);
  const failure = phase === 'Failed' ? record.failure?.cause : undefined;
  const conditions = [...ownConditions(machine, record), ...stockConditions(machine, record)];
  if (authoritativeAPI) {
    const message = 'The Machine API is authoritative.';
    conditions.push(condition('Paused', { code: 'AuthoritativeAPIMachineAPI', message }, 'Info'));
  }
  return changes(status, {
    phase,
    authoritativeAPI,
    // The health check's start-up timeout runs from this, so only a new phase may move it.
    lastUpdated: phase !== status.phase || !status.lastUpdated ? timestamp(now) : undefined,
    // Either of these puts the Machine first in line for scale-down, so a retry never sets them.
    errorReason: failure ? (errorReasonOf(failure.code) ?? null) : null,
    errorMessage: failure?.message ?? null,
    addresses: addressesOf(machine, record),
    conditions: mergeConditions(status.conditions ?? [], conditions, [...OWN_CONDITION_TYPES, 'Paused'], now),
  });
}

/** Both fields exist only where the migration to Cluster API is switched on. */
function authorityOf({ spec, status }: OpenShiftMachine): string | undefined {
  return status.authoritativeAPI || spec.authoritativeAPI || undefined;
}

export function pauseOf(object: OpenShiftMachine): { reason: string; message: string } | undefined {
  const authority = authorityOf(object) ?? 'MachineAPI';
  if (authority !== 'MachineAPI') {
    return { reason: 'AuthoritativeAPINotMachineAPI', message: `Its authoritative API is ${plain(authority, 40)}.` };
  }
  const annotation = [PAUSED_ANNOTATION, 'cluster.x-k8s.io/paused'].find(
    (name) => name in (object.metadata.annotations ?? {}),
  );
  return annotation ? { reason: 'Paused', message: `It has the annotation ${annotation}.` } : undefined;
}

/** The migration controller waits for this condition before it goes on. */
export function pausedStatusChanges(object: OpenShiftMachine, now: number): Json | undefined {
  const paused: Condition = { type: 'Paused', status: 'True', ...pauseOf(object) };
  const conditions = mergeConditions(object.status.conditions ?? [], [paused], [], now);
  return changes(object.status, { authoritativeAPI: authorityOf(object), conditions });
}

function drained(machine: Machine, record: MachineRecord): Condition[] {
  const { deleting, skipDrain } = machine;
  const { drain, waitingOn } = record;
  if (!deleting) return [];
  if (drain?.ended === 'finished') return [{ type: 'Drained', status: 'True', message: 'Drain finished successfully' }];
  if (drain?.ended || skipDrain || !hasJoined(machine, record))
    return [{ type: 'Drained', status: 'True', message: 'Node drain skipped' }];
  const code = isWorrying(waitingOn) ? 'DrainError' : 'Draining';
  return [condition('Drained', { code, message: waitingOn?.cause.message ?? 'The Node is being drained.' }, 'Warning')];
}

function errorReasonOf(code: string): string | undefined {
  if (code === 'ServerLost') return undefined;
  return code === 'InvalidConfiguration' ? code : 'CreateError';
}

/** The certificate approver checks a kubelet's request against these. */
function addressesOf({ ref }: Machine, { server, provisionedAt }: MachineRecord): Json[] | undefined {
  if (!server || provisionedAt === undefined) return undefined;
  return [
    ...server.addresses.map(({ ip, floating }) => ({ type: floating ? 'ExternalIP' : 'InternalIP', address: ip })),
    { type: 'Hostname', address: ref.name },
    { type: 'InternalDNS', address: ref.name },
  ];
}

function stockConditions(machine: Machine, record: MachineRecord): Condition[] {
  const hooked = (type: string, hooks: string[]): Condition =>
    condition(
      type,
      hooks.length > 0 ? { code: 'HookPresent', message: plain(`Held by: ${hooks.join(', ')}`) } : undefined,
      'Warning',
    );
  return [
    ...instanceExists(record),
    ...drained(machine, record),
    hooked('Drainable', machine.hooks.preDrain),
    hooked('Terminable', machine.hooks.preTerminate),
  ];
}

function instanceExists(record: MachineRecord): Condition[] {
  const { server, waitingOn, failure, search } = record;
  const type = 'InstanceExists';
  if (failure?.cause.code === 'ServerLost' || /DELETED$/.test(server?.status ?? '')) {
    return [condition(type, { code: 'InstanceMissing', message: 'The server is gone.' }, 'Warning')];
  }
  if (server) return [{ type, status: 'True' }];
  const unsure = search || mayHaveBooted(record);
  if (!unsure)
    return [condition(type, { code: 'InstanceNotCreated', message: 'No server has been created.' }, 'Warning')];
  return waitingOn
    ? [{ type, status: 'Unknown', reason: 'ErrorCheckingProvider', message: waitingOn.cause.message }]
    : [];
}
