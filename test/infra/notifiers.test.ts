import { type PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { expect, test, vi } from 'vitest';
import type { SecretReader } from '../../functions/lambda/aws-calls.ts';
import { secretUrl, topicNotifier } from '../../functions/lambda/notifiers.ts';
import { type Notice, noticeLines } from '../../shared/lifecycle/notice.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { VirtualClock } from '../support/virtual-clock.ts';

const TOPIC = 'arn:aws:sns:eu-west-1:111111111111:alarms';
const NOTICE: Notice = {
  ...{ state: 'open', id: 'ab12', kind: 'stuck', namespace: 'machines', code: 'LoginFailed', message: 'Refusé' },
  ...{ machines: ['a'], count: 1, since: '2026-01-01T00:00:00Z', advice: 'Mend it.', next: 'machineq status' },
};
const never = () => new Promise<never>(() => undefined);

test('a notice is published as text, under a subject that SNS accepts', async () => {
  const send = vi.spyOn(SNSClient.prototype, 'send').mockResolvedValue();
  const notifier = topicNotifier(TOPIC, new VirtualClock());
  await notifier.send(NOTICE);
  await notifier.send({ ...NOTICE, state: 'resolved', code: 'Two\nLines', namespace: 'n'.repeat(63) + '-too-long' });
  const [opened, resolved] = send.mock.calls.map(([command]) => (command as PublishCommand).input);
  const Message = noticeLines(NOTICE).join('\n');
  expect(opened).toEqual({ TopicArn: TOPIC, Subject: 'machineq: stuck: LoginFailed in machines', Message });
  expect(resolved!.Subject).toMatch(/^(?=machineq: resolved: Two)[ -~]{99}$/);
});

test('an SNS or a Secrets Manager that hangs is given up after 5 s', async () => {
  vi.spyOn(SNSClient.prototype, 'send').mockImplementation(never);
  const [clock, read] = [new VirtualClock(), vi.fn<SecretReader>(never)];
  const calls = Promise.allSettled([topicNotifier(TOPIC, clock).send(NOTICE), secretUrl('hook', read, clock)()]);
  await clock.advance(5 * SECOND);
  expect(await calls).toMatchObject([
    { reason: { message: 'AWS did not answer in 5 s' } },
    { reason: { message: 'The secret hook cannot be read: AWS did not answer in 5 s' } },
  ]);
  expect(read.mock.calls[0]![0]!.aborted).toBe(true);
});

test("a webhook's URL is read when needed, never quoted, and taken up when it changes", async () => {
  const [clock, read] = [new VirtualClock(), vi.fn(async () => '{"url": "https://chat.test/hunter2"}')];
  const url = secretUrl('hook', read, clock);
  expect(read).not.toHaveBeenCalled();
  await expect(url()).rejects.toThrow(/^The text of the secret hook is not an http or https URL\.$/);
  read.mockResolvedValueOnce('https://chat.test/old\n').mockResolvedValue('https://chat.test/new');
  expect([await url(), await url()]).toEqual(Array(2).fill('https://chat.test/old'));
  expect(await clock.advance(MINUTE).then(url)).toBe('https://chat.test/new');
});
