import { expect, test } from 'vitest';
import type { MachineRecord } from '../../../shared/lifecycle/record.ts';
import { stepOf } from '../../../shared/lifecycle/route.ts';
import { stateOf } from '../../../shared/lifecycle/state.ts';
import {
  abandon,
  adopt,
  beginAttempt,
  bootRefused,
  endAttempt,
  fence,
  startBoot,
} from '../../../shared/lifecycle/transitions.ts';
import { attempt, BUILDING, JOINED, NOW, port, PROVISIONED, server, situationOf } from './support.ts';

const failure = { cause: { code: 'ServerLost', message: 'Gone.' }, since: NOW, tries: 1 };
const deleting = { deleting: true };
const withNode = { deleting: true, nodeName: 'worker-1' };
const hooks = (kind: string) => ({ hooks: { preDrain: [], preTerminate: [], [kind]: ['backup (etcd)'] } });
const drained = { ...JOINED, drain: { since: NOW, ended: 'finished' } };

test.each([
  ['no record', undefined, {}, 'new', 'create'],
  ["another object's record", PROVISIONED, { uid: 'uid-2' }, 'new', 'create'],
  ['no attempt', {}, {}, 'preparing', 'create'],
  ['ports being made', attempt('preparing'), {}, 'preparing', 'create'],
  ['a record that may be behind', { ...PROVISIONED, search: true }, {}, 'adopting', 'poll'],
  ['a boot with no answer', attempt('booting'), {}, 'bootUnconfirmed', 'poll'],
  ['a fence on its way', attempt('fencing'), {}, 'fencing', 'poll'],
  ['a server that never worked', BUILDING, {}, 'building', 'poll'],
  ['a server that worked', PROVISIONED, {}, 'provisioned', 'poll'],
  ['only a provider id', {}, { providerId: 'openstack:///s1', providerServerId: 's1' }, 'provisioned', 'poll'],
  ['only addresses', {}, { hasAddresses: true }, 'serverUnknown', 'poll'],
  ['an attempt that was given up', attempt('clearing'), {}, 'cleaningUp', 'delete'],
  ['a failure', { ...attempt('clearing'), search: true, failure }, {}, 'failed', 'poll'],
  ['a deletion, and no record', undefined, deleting, 'deleting adopting', 'delete'],
  ['a deletion, and a pre-drain hook', JOINED, { ...withNode, ...hooks('preDrain') }, 'deleting hooks', 'delete'],
  ['a deletion, and a Node', JOINED, { ...withNode, ...hooks('preTerminate') }, 'deleting drain', 'delete'],
  [
    'a drained Node, and a pre-terminate hook',
    drained,
    { ...withNode, ...hooks('preTerminate') },
    'deleting hooks',
    'delete',
  ],
  ['a drained Node', drained, withNode, 'deleting teardown', 'delete'],
  ['a drain to skip', JOINED, { ...withNode, skipDrain: true }, 'deleting teardown', 'delete'],
  ['a deletion, and a failure', { ...PROVISIONED, failure }, deleting, 'deleting teardown', 'delete'],
  ['a deletion, and nothing ever made', {}, deleting, 'deleting finalize', 'delete'],
  ['a deletion, and nothing left', { ...PROVISIONED, cleared: true }, deleting, 'deleting finalize', 'delete'],
])('a Machine with %s', (_what, record, more, expected, step) => {
  const { machine } = situationOf(record, more);
  const state = stateOf(machine);
  expect([state.is === 'deleting' ? `deleting ${state.at}` : state.is, stepOf(machine)]).toEqual([expected, step]);
});

test('the transitions lead an attempt from its beginning to its end', () => {
  const situation = situationOf({});
  const moves: [string, (record: MachineRecord) => MachineRecord][] = [
    ['preparing', (record) => beginAttempt({ ...situation, record })],
    ['bootUnconfirmed', (record) => startBoot({ ...situation, record }, {})],
    ['preparing', bootRefused],
    ['bootUnconfirmed', (record) => startBoot({ ...situation, record }, {})],
    ['fencing', (record) => fence(record, port())],
    ['building', (record) => adopt(record, server())],
    ['cleaningUp', abandon],
    ['preparing', endAttempt],
  ];
  let { record } = situation;
  const visited = moves.map(([, move]) => stateOf(situation.machine, (record = move(record))).is);
  expect(visited).toEqual(moves.map(([state]) => state));
});
