import { EMPTY_INVENTORY, type Inventory } from '../../../shared/inventory/inventory.ts';
import type { Decision } from '../../../shared/lifecycle/decision.ts';
import { stampText } from '../../../shared/lifecycle/marks.ts';
import { DEFAULT_POLICY } from '../../../shared/lifecycle/policy.ts';
import type { Situation } from '../../../shared/lifecycle/situation.ts';
import { stateOf } from '../../../shared/lifecycle/state.ts';
import { readStamp } from '../../../shared/openstack/stamp.ts';
import { HOUR } from '../../../shared/platform/clock.ts';
import { type Loose, NS } from '../../support/world.ts';

export const NOW = 1_000_000_000;
export const OWNER = { namespace: NS, name: 'worker-1', uid: 'uid-1', cluster: `${NS}-demo` };
const stamp = (attempt = 'aaaaaaaa') => readStamp(stampText(OWNER, attempt));
const marked = { description: '', tags: [], stamp: stamp() };

export const server = (more: Loose = {}): Loose => ({
  ...{ kind: 'server', id: 's1', name: 'worker-1', ...marked },
  ...{ status: 'ACTIVE', going: false, everActive: true, addresses: [], updated: '' },
  ...more,
});
export const port = (more: Loose = {}): Loose => ({
  kind: 'port',
  id: 'p1',
  name: 'worker-1-0',
  ...marked,
  mac: 'm1',
  ...more,
});
export const trunk = (): Loose => ({ kind: 'trunk', id: 't1', name: 'worker-1-0', ...marked, portId: 'p1' });
export const volume = (status: string): Loose => ({
  kind: 'volume',
  id: 'v1',
  name: 'worker-1-root',
  ...marked,
  status,
  serverIds: [],
});
export const node = (more: Loose = {}): Loose => ({
  name: 'worker-1',
  uid: 'n1',
  serverId: 's1',
  ready: true,
  ...more,
});
export const ofEarlierAttempt = { id: 's0', stamp: stamp('bbbbbbbb') };

export const holding = (more: Partial<Inventory>): Inventory => ({ ...EMPTY_INVENTORY, ...more });
export const withServer = (more: Loose = {}, rest: Partial<Inventory> = {}) =>
  holding({ pointer: { kind: 'found', id: 's1', server: server(more) }, ports: [port({ deviceId: 's1' })], ...rest });
export const serverGone = (rest: Partial<Inventory> = {}) => holding({ pointer: { kind: 'gone', id: 's1' }, ...rest });

export const attempt = (stage: string, more: Loose = {}) => ({
  createdNames: { ports: ['worker-1-0'], volumes: [], floatingIps: [], trunks: false },
  attempt: { id: 'aaaaaaaa', stage, fields: {}, ports: [{ id: 'p1', mac: 'm1' }], volumeIds: [], ...more },
});
export const BUILDING = { ...attempt('booted', { serverId: 's1' }), server: { status: 'BUILD', addresses: [] } };
export const PROVISIONED = { ...BUILDING, server: { status: 'ACTIVE', addresses: [] }, provisionedAt: NOW - HOUR };
export const JOINED = { ...PROVISIONED, joined: true };

export function situationOf(record: Loose, machine: Loose = {}, policy: Loose = {}): Situation {
  const whole = { v: 1, owner: OWNER, uid: OWNER.uid, chain: 0, ...record };
  return {
    now: NOW,
    nonce: 'aaaaaaaa00000000',
    policy: { ...DEFAULT_POLICY, ...policy },
    record: whole,
    machine: {
      ref: { api: 'openshift', namespace: NS, name: OWNER.name },
      uid: OWNER.uid,
      stored: record ? { kind: 'read', record: whole } : { kind: 'absent' },
      fields: {},
      fallbacks: { flavors: [], zones: [] },
      hooks: { preDrain: [], preTerminate: [] },
      ...machine,
    },
  };
}

/** A decision in a few words: what is done, how the step ends and why, and the state that it leaves. */
export function verdictOf({ machine }: Situation, { action, outcome, record }: Decision<Loose>) {
  const targets = (action?.resources ?? [action?.target ?? action?.node ?? []].flat()).map(
    (one: Loose) => one.id ?? one.name,
  );
  const state = stateOf(machine, record);
  const ending = 'cause' in outcome ? `${outcome.kind} ${outcome.cause.code}` : outcome.kind;
  const after = outcome.kind === 'fail' ? '' : ` -> ${state.is}`;
  return `${action ? `${[action.kind, ...targets].join(' ')}, ` : ''}${ending}${after}`;
}
