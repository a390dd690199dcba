import { expect, test } from 'vitest';
import { Controls } from '../../shared/lifecycle/controls.ts';
import { DeadLetter } from '../../shared/lifecycle/dead-letter.ts';
import { searchTag, stampText } from '../../shared/lifecycle/marks.ts';
import { readRecord, recordText } from '../../shared/lifecycle/record-format.ts';
import { readStamp } from '../../shared/openstack/stamp.ts';
import { readMessage } from '../../shared/reconcile/messages.ts';

// What version 1 of each format looks like. Later releases must go on reading these: add to them, never edit them.

const owner = { namespace: 'ns', name: 'worker-1', uid: 'u1', cluster: 'ns-demo' };
const credentials = { namespace: 'ns', secret: 'creds', cloudName: 'openstack' };
const machine = { api: 'openshift', namespace: 'ns', name: 'worker-1' };
const cause = { code: 'QuotaExceeded', message: 'Full.', requestId: 'req-1' };
const cloud = { authUrl: 'https://cloud.test/v3', region: 'one', projectId: 'p1' };
const letter = {
  v: 1,
  id: 'abc',
  kind: 'stuck',
  machine: { ...machine, uid: 'u1' },
  step: 'create',
  cause,
  since: 1,
  at: 2,
  tries: 9,
  serverId: 's1',
  cloud,
};

test('a record opens whole', () => {
  const lasting = { cause, since: 1, tries: 2 };
  const record = {
    ...{ v: 1, owner, uid: 'u2', chain: 4, hops: 1, notBefore: 5, seen: 'aa', claim: 'bb' },
    ...{ search: true, inherited: true, openUntil: 6, unseenBoot: true, provisionedAt: 7, joined: true },
    ...{ condemned: true, epoch: 8, ingressReady: true, cleared: true },
    drain: { since: 9, controlPlane: true, ended: 'finished' },
    cloud: { ...cloud, credentials },
    footprint: {
      ports: ['worker-1-0'],
      volumes: ['worker-1-root'],
      floatingIps: ['192.0.2.1'],
      trunks: true,
      balancers: ['lb'],
    },
    attempt: {
      id: '0000000a',
      stage: 'booted',
      bootAt: 3,
      fields: { flavor: 'cc' },
      ports: [{ id: 'p', mac: 'm' }],
      volumeIds: ['v'],
      serverId: 's1',
      trunkFenced: true,
    },
    server: {
      status: 'ACTIVE',
      zone: 'nova',
      flavor: 'm1',
      addresses: [{ ip: '192.0.2.1', floating: true }],
      unhealthy: cause,
    },
    ...{ hold: lasting, setback: lasting, failure: lasting, noticed: ['abc'], owed: [letter] },
  };
  const stored = readRecord(JSON.stringify(record));
  expect(stored.kind === 'read' && JSON.parse(recordText(stored.record))).toEqual(record);
});

test('messages and letters open whole', () => {
  const wake = { v: 1, kind: 'wake', machine, why: 'continue', chain: 4, node: 'n', try: 0 };
  const survey = { v: 1, kind: 'survey', api: 'openshift', namespace: 'ns', credentials, full: false, at: 1 };
  for (const message of [wake, survey, { v: 1, kind: 'capacity', template: machine }, { v: 1, kind: 'heartbeat' }])
    expect(readMessage(JSON.stringify(message))).toEqual(message);
  expect(DeadLetter.parse(letter)).toEqual(letter);
});

test('the controls open whole', () => {
  const engaged = { since: 1, lastHeldAt: 2, joined: 10, announced: true };
  const controls = {
    v: 1,
    freezes: [{ cloud: 'openstack', reason: 'maintenance', since: 1 }],
    brakes: { abc: { cloud: 'creds/openstack', failed: { u1: 1 }, engaged, waivedUntil: 3 } },
    outages: { 'creds/openstack/CellDown': { api: 'openshift', name: 'worker-1', letter: 'abc' } },
    lease: 'held',
    released: true,
  };
  expect(Controls.parse(controls)).toEqual(controls);
});

test('the marks in the cloud never change', () => {
  expect(searchTag(owner)).toBe('machineq1:584fc85d434721d658bb4b7c');
  expect(stampText(owner, '0000000a')).toBe('machineq1:502fcf3e6f18:584fc85d434721d658bb4b7c:0000000a');
  expect(readStamp('Some words [machineq1:502fcf3e6f18:584fc85d434721d658bb4b7c:0000000a]')).toMatchObject({
    attempt: '0000000a',
  });
});
