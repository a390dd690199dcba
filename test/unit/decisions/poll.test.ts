import { expect, test } from 'vitest';
import { decidePoll } from '../../../functions/poll/decide.ts';
import type { Inventory } from '../../../shared/inventory/inventory.ts';
import { HOUR, MINUTE } from '../../../shared/platform/clock.ts';
import type { Loose } from '../../support/world.ts';
import {
  attempt,
  BUILDING,
  holding,
  JOINED,
  node,
  NOW,
  ofEarlierAttempt,
  port,
  PROVISIONED,
  server,
  serverGone,
  situationOf,
  trunk,
  verdictOf,
  withServer,
} from './support.ts';

const inError = (fault: string, everActive = false) => withServer({ status: 'ERROR', fault, everActive });
const foreign = holding({ pointer: { kind: 'foreign', id: 's1', server: server() } });

function verdict(record: Loose, inventory: Inventory, nodes: Loose[] = [], policy = {}) {
  const situation = situationOf(record, {}, policy);
  return verdictOf(situation, decidePoll(situation, { inventory, nodes }));
}

test.each([
  ['is building', withServer({ status: 'BUILD' }), 'wait ServerBuilding -> building'],
  ['is ACTIVE', withServer(), 'done -> provisioned'],
  ['ended in ERROR, for a quota', inError('Quota exceeded for cores'), 'retry QuotaExceeded -> cleaningUp'],
  [
    'ended in ERROR, for a unified limit',
    inError('Project p is over a limit for cores'),
    'retry QuotaExceeded -> cleaningUp',
  ],
  ['ended in ERROR, with no scheduler', inError('MessagingTimeout'), 'retry CloudUnavailable -> cleaningUp'],
  ['ended in ERROR, with no room', inError('No valid host was found. '), 'retry NoCapacity -> cleaningUp'],
  ['ended in ERROR, for anything else', inError('Image is corrupt'), 'retry ServerError -> cleaningUp'],
  ['is in ERROR after it was ACTIVE', inError('Connection refused', true), 'fail ServerError'],
  ['is ACTIVE without its port', withServer({}, { ports: [] }), 'retry PortDetached -> cleaningUp'],
  ['is SHUTOFF', withServer({ status: 'SHUTOFF' }), 'wait ServerNotActive -> building'],
  ['is proven gone', serverGone(), 'fail ServerLost'],
])('a new server that %s', (_what, inventory, expected) => expect(verdict(BUILDING, inventory)).toBe(expected));

test.each([
  // Observed, then the verdicts before and after joining.
  ['ACTIVE', withServer(), 'done -> provisioned', 'done -> provisioned'],
  ['in ERROR', inError('Host is down', true), 'fail ServerError', 'done -> provisioned'],
  ['SHUTOFF', withServer({ status: 'SHUTOFF' }), 'done -> provisioned', 'done -> provisioned'],
  ['in an unfamiliar state', withServer({ status: 'ODD' }), 'done -> provisioned', 'done -> provisioned'],
  ['without its port', withServer({}, { ports: [] }), 'done -> provisioned', 'done -> provisioned'],
  ['proven gone', serverGone(), 'fail ServerLost', 'fail ServerLost'],
  ['soft-deleted', withServer({ status: 'SOFT_DELETED' }), 'fail ServerLost', 'fail ServerLost'],
  [
    'not shown, without proof',
    holding({ pointer: { kind: 'unproven', id: 's1' } }),
    'retry AbsenceUnproven -> provisioned',
    'retry AbsenceUnproven -> provisioned',
  ],
  ["somebody else's", foreign, 'retry ServerNotOwned -> provisioned', 'retry ServerNotOwned -> provisioned'],
])('a server that worked, and is now %s', (_what, inventory, before, after) => {
  expect([verdict(PROVISIONED, inventory), verdict(JOINED, inventory)]).toEqual([before, after]);
});

test('a Node is a witness', () => {
  expect(verdict(JOINED, serverGone(), [node()])).toBe('wait NodeStillReady -> provisioned');
  expect(verdict(JOINED, serverGone(), [node({ ready: false })])).toBe('fail ServerLost');
  expect(verdict(PROVISIONED, inError('Host is down', true), [node()])).toBe('done -> provisioned');
});

test('the deadline for joining fails only a Machine that has not joined', () => {
  const policy = { joinDeadlineMs: MINUTE };
  expect(verdict(PROVISIONED, withServer(), [], policy)).toBe('fail JoinDeadlineExceeded');
  expect(verdict(JOINED, withServer(), [], policy)).toBe('done -> provisioned');
});

test('a late server is deleted, unless a Node runs on it', () => {
  const both = withServer({}, { otherServers: [server(ofEarlierAttempt)] });
  expect(verdict(JOINED, both)).toBe('remove s0, wait ServerDeleting -> provisioned');
  expect(verdict(JOINED, both, [node({ serverId: 's0' })])).toBe('retry DuplicateServers -> provisioned');
});

const [recent, overdue] = [attempt('booting', { bootAt: NOW }), attempt('booting', { bootAt: NOW - HOUR })];
const bound = { ports: [port({ deviceId: 's1' })] };

test.each([
  ['nothing shows yet', recent, holding({ ports: [port()] }), 'wait BootUnconfirmed -> bootUnconfirmed'],
  ['its server shows', recent, holding({ ports: [port()], otherServers: [server()] }), 'again -> building'],
  ['its server came and went', recent, holding({ ports: [port()], vanishedServerId: 's1' }), 'again -> building'],
  ['the grace is over', overdue, holding({ ports: [port()] }), 'fence p1, again -> fencing'],
  [
    'the grace is over, on a trunk',
    overdue,
    holding({ ports: [port()], trunks: [trunk()] }),
    'fence t1, again -> fencing',
  ],
  [
    'a stranger has its port',
    overdue,
    holding({ ...bound, strangerIds: ['s1'] }),
    'wait ResourceInUse -> bootUnconfirmed',
  ],
  [
    'its server beat the fence',
    attempt('fencing'),
    holding({ ...bound, otherServers: [server()] }),
    'again -> building',
  ],
  [
    'the fence beat its server',
    attempt('fencing'),
    holding({ otherServers: [server()] }),
    'retry BootUnconfirmed -> cleaningUp',
  ],
])('a boot got no answer, and %s', (_what, record, inventory, expected) =>
  expect(verdict(record, inventory)).toBe(expected),
);
