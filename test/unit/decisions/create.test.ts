import { expect, test } from 'vitest';
import { decideBeforeCreate, decideCreate } from '../../../functions/create/decide.ts';
import type { Loose } from '../../support/world.ts';
import { attempt, holding, ofEarlierAttempt, port, server, situationOf, verdictOf, volume } from './support.ts';

const plain: Loose = { serverSpec: {}, ports: [{ name: 'worker-1-0', tags: [] }], volumes: [] };
const fromVolume = { ...plain, volumes: [{ name: 'worker-1-root' }] };
const candidate = { key: 'k', flavor: 'm1.small' };
const ports = [port()];

test.each([
  ['nothing', plain, {}, 'prepare, again -> preparing'],
  ['its port', plain, { ports }, 'boot, wait ServerBuilding -> bootUnconfirmed'],
  ["only an earlier attempt's port", plain, { ports: [port(ofEarlierAttempt)] }, 'prepare, again -> preparing'],
  ['a port that is taken', plain, { ports: [port({ deviceId: 'other' })] }, 'wait ResourceInUse -> preparing'],
  ['a volume being made', fromVolume, { ports, volumes: [volume('creating')] }, 'wait VolumePending -> preparing'],
  ['a volume in error', fromVolume, { ports, volumes: [volume('error')] }, 'retry VolumeError -> cleaningUp'],
  ['its volume', fromVolume, { ports, volumes: [volume('available')] }, 'boot, wait ServerBuilding -> bootUnconfirmed'],
  ['a server of this attempt', plain, { ports, otherServers: [server()] }, 'again -> adopting'],
  [
    "an earlier attempt's server",
    plain,
    { ports, otherServers: [server(ofEarlierAttempt)] },
    'remove s0, wait ServerDeleting -> preparing',
  ],
])('the cloud holds %s', (_what, spec, held, expected) => {
  const situation = situationOf(attempt('preparing'));
  expect(
    verdictOf(situation, decideCreate(situation, { candidate, spec, userData: undefined, inventory: holding(held) })),
  ).toBe(expected);
});

test('an edit before the boot starts afresh', () => {
  const situation = situationOf(attempt('preparing'), { fields: { flavor: 'm1.large' } });
  expect(verdictOf(situation, decideBeforeCreate(situation)!)).toBe('again -> cleaningUp');
});
