import { isLabelValue } from '../../kubernetes/objects.ts';
import type { Machine } from '../../lifecycle/machine.ts';
import type { MachineRecord } from '../../lifecycle/record.ts';
import { type Condition, condition, OWN_CONDITION_TYPES, ownConditions, phaseOf } from '../../lifecycle/report.ts';
import { timestamp } from '../../platform/clock.ts';
import type { Json } from '../../text/json.ts';
import { plain } from '../../text/plain.ts';
import { changes, mergeConditions } from '../conditions.ts';
import type { Reading } from '../machine-api.ts';
import { GROUP, type OpenShiftMachine } from './object.ts';

export function identityOf(machine: Machine, record: MachineRecord): ReturnType<Reading['identity']> {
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
  { status }: OpenShiftMachine,
  machine: Machine,
  record: MachineRecord,
  now: number,
): Json | undefined {
  const phase = phaseOf(machine, record);
  const failure = phase === 'Failed' ? record.failure?.cause : undefined;
  const conditions = [...ownConditions(machine, record), ...stockConditions(machine, record)];
  return changes(status, {
    phase,
    // The health check's start-up timeout runs from this, so only a new phase may move it.
    lastUpdated: phase !== status.phase || !status.lastUpdated ? timestamp(now) : undefined,
    // Either of these puts the Machine first in line for scale-down, so a retry never sets them.
    errorReason: failure ? (errorReasonOf(failure.code) ?? null) : null,
    errorMessage: failure?.message ?? null,
    addresses: addressesOf(machine, record),
    conditions: mergeConditions(status.conditions ?? [], conditions, OWN_CONDITION_TYPES, now),
  });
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
    hooked('Drainable', machine.hooks.preDrain),
    hooked('Terminable', machine.hooks.preTerminate),
  ];
}

function instanceExists({ server, hold, failure, search, attempt }: MachineRecord): Condition[] {
  const type = 'InstanceExists';
  if (failure?.cause.code === 'ServerLost' || /DELETED$/.test(server?.status ?? '')) {
    return [condition(type, { code: 'InstanceMissing', message: 'The server is gone.' }, 'Warning')];
  }
  if (server) return [{ type, status: 'True' }];
  const unsure = search || (attempt && attempt.stage !== 'preparing');
  if (!unsure)
    return [condition(type, { code: 'InstanceNotCreated', message: 'No server has been created.' }, 'Warning')];
  return hold ? [{ type, status: 'Unknown', reason: 'ErrorCheckingProvider', message: hold.cause.message }] : [];
}
