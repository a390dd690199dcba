import { expect, test } from 'vitest';
import { BOOT_FAULTS, bootFaultText } from '../../shared/lifecycle/boot-faults.ts';
import { faultIn } from '../../shared/lifecycle/console-log.ts';
import { haltText, lastHalt, ServerActions } from '../../shared/openstack/server-actions.ts';
import { printableLines } from '../../shared/text/plain.ts';
import { CONSOLE_LOGS } from '../support/console-logs.ts';

test.each(CONSOLE_LOGS)('sample %#: a log shows %s, with either kind of line end', (fault, log) => {
  expect([faultIn(log), faultIn(log.replaceAll('\n', '\r\n'))]).toEqual([fault, fault]);
});

test('an empty log is told from one that shows nothing', () => {
  expect(['', ' \n', 'login:'].map(faultIn)).toEqual(['empty', 'empty', 'unrecognised']);
});

test("a later release's finding has no words, and each of ours fits into a problem", () => {
  expect(['novel', 'constructor'].map(bootFaultText)).toEqual(['', '']);
  expect(Math.max(...Object.values(BOOT_FAULTS).map(({ length }) => length))).toBeLessThan(300);
});

test('a log that is shown keeps its layout, and cannot drive a terminal', () => {
  expect(printableLines('[[0;32m  OK  [0m] up\r\n\t a\x1b]0;title\x07\u202eb [5]\n\n')).toEqual([
    '[  OK  ] up',
    '\t a]0;titleb [5]',
    '',
  ]);
});

const PERSON = { user_id: 'u1', project_id: 'p1' };
const NOVA = { user_id: null, project_id: null };
test.each([
  [
    'Nova itself stopped it',
    [
      ['stop', NOVA],
      ['create', PERSON],
    ],
  ],
  [
    'User u1 stopped it',
    [
      ['stop', NOVA],
      ['stop', PERSON],
      ['create', PERSON],
    ],
  ],
  [
    'Nova itself stopped it',
    [
      ['stop', NOVA],
      ['start', PERSON],
      ['stop', PERSON],
    ],
  ],
  [
    'User u1 stopped it',
    [
      ['stop', NOVA],
      ['start', { ...PERSON, message: 'Error' }],
      ['stop', PERSON],
    ],
  ],
  [
    'User u1 suspended it',
    [
      ['lock', PERSON],
      ['suspend', PERSON],
    ],
  ],
  ['User unknown stopped it', [['stop', {}]]],
  [
    undefined,
    [
      ['evacuate', PERSON],
      ['create', PERSON],
    ],
  ],
] as const)('of the actions, case %#: %s', (words, actions) => {
  const instanceActions = actions.map(([action, by]) => ({ action, start_time: '2026-01-01T03:04:05.000000', ...by }));
  const halt = lastHalt(ServerActions.parse({ instanceActions }).instanceActions);
  expect(halt && haltText(halt)).toBe(words && `${words} at 2026-01-01T03:04:05Z.`);
});
