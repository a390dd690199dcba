import { expect, test } from 'vitest';
import { decideDrain } from '../../../functions/delete/decide-drain.ts';
import { decideDelete } from '../../../functions/delete/decide.ts';
import { MINUTE } from '../../../shared/platform/clock.ts';
import {
  attempt,
  holding,
  JOINED,
  node,
  NOW,
  port,
  server,
  serverGone,
  situationOf,
  trunk,
  verdictOf,
  volume,
  withServer,
} from './support.ts';

const deleting = { deleting: true, nodeName: 'worker-1' };
const ports = [port()];

test.each([
  ['its server', withServer({}, { trunks: [trunk()] }), 'remove s1, wait ServerDeleting'],
  ['a trunk and its port', serverGone({ ports, trunks: [trunk()] }), 'remove t1, again'],
  ['a port and a volume', serverGone({ ports, volumes: [volume('available')] }), 'remove p1 v1, again'],
  ['a volume being deleted', serverGone({ volumes: [volume('deleting')] }), 'wait VolumePending'],
  ['a volume in use', serverGone({ volumes: [volume('in-use')] }), 'retry ResourceInUse'],
  [
    "a port on a stranger's server",
    serverGone({ ports: [port({ deviceId: 'x' })], strangerIds: ['x'] }),
    'retry ResourceInUse',
  ],
  [
    'a server that lacks its mark',
    holding({ pointer: { kind: 'foreign', id: 's1', server: server() } }),
    'retry ServerNotOwned',
  ],
  ['no server, without proof', holding({ pointer: { kind: 'unproven', id: 's1' } }), 'retry AbsenceUnproven'],
  ['nothing', serverGone(), 'finalize worker-1, done'],
])('a deleted Machine has %s', (_what, inventory, expected) => {
  const situation = situationOf(JOINED, deleting);
  expect(verdictOf(situation, decideDelete(situation, { inventory, node: node() }))).toBe(`${expected} -> deleting`);
});

test.each([
  ['a create may still land', { ...JOINED, openUntil: NOW + 1 }, deleting, node(), 'wait BootUnconfirmed -> deleting'],
  [
    "the Node is another Machine's",
    JOINED,
    deleting,
    node({ linkedTo: 'other/worker-1' }),
    'finalize, done -> deleting',
  ],
  ['only the attempt was given up', attempt('clearing'), {}, undefined, 'again -> preparing'],
])('nothing is left, but %s', (_what, record, machine, itsNode, expected) => {
  const situation = situationOf(record, machine);
  expect(verdictOf(situation, decideDelete(situation, { inventory: serverGone(), node: itsNode }))).toBe(expected);
});

const pod = (deadline?: number) => ({ namespace: 'shop', name: 'web', uid: 'u', deadline });
const cordoned = node({ cordoned: true });

test.each([
  ['no Node', { pods: [] }, 'again'],
  ['an open Node', { node: node(), pods: [] }, 'drain worker-1, again'],
  ['a pod', { node: cordoned, pods: [pod()] }, 'drain worker-1, wait Draining'],
  ['a pod that is stopping', { node: cordoned, pods: [pod(NOW - MINUTE)] }, 'wait Draining'],
  ['such a pod, and no server', { node: cordoned, pods: [pod(NOW - MINUTE)], serverGone: true }, 'again'],
  [
    'another control-plane Node cordoned',
    { node: node(), pods: [], cordonedPeer: 'master-1' },
    'wait ControlPlaneBusy',
  ],
])('a drain finds %s', (_what, seen, expected) => {
  const situation = situationOf(JOINED, deleting);
  expect(verdictOf(situation, decideDrain(situation, { serverGone: false, ...seen }))).toBe(`${expected} -> deleting`);
});
