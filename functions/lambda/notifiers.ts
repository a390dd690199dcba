import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { noticeLines, type Notifier } from '../../shared/lifecycle/notice.ts';
import { checkedWebhookUrl } from '../../shared/monitoring/webhook.ts';
import { type Clock, SECOND } from '../../shared/platform/clock.ts';
import { SharedLookups } from '../../shared/platform/shared-lookups.ts';
import { messageOf } from '../../shared/text/plain.ts';
import { requestHandler, type SecretReader } from './aws-calls.ts';

/** For a call and all of the SDK's retries. A notice that fails is tried again anyway. */
const PATIENCE_MS = 5 * SECOND;
/** SNS refuses a longer subject, and one with a line break or a control character. */
const MAX_SUBJECT_CHARACTERS = 99;

/** Publishes each notice as plain text, which suits email. */
export function topicNotifier(topicArn: string, clock: Clock): Notifier {
  let client: SNSClient | undefined;
  return {
    name: 'sns',
    send: async (notice) => {
      const sns = (client ??= new SNSClient({ requestHandler, region: topicArn.split(':')[3] }));
      const { state, kind, code, namespace } = notice;
      const subject = `machineq: ${state === 'resolved' ? state : kind}: ${code} in ${namespace}`;
      const command = new PublishCommand({
        TopicArn: topicArn,
        Subject: subject.replace(/[^ -~]/g, '?').slice(0, MAX_SUBJECT_CHARACTERS),
        Message: noticeLines(notice).join('\n'),
      });
      await briefly(clock, (abortSignal) => sns.send(command, { abortSignal }));
    },
  };
}

/** Reads a webhook's URL only when there is something to post, and keeps it for a minute. */
export function secretUrl(secretId: string, read: SecretReader, clock: Clock): () => Promise<string> {
  const lookups = new SharedLookups(clock);
  return () =>
    lookups.share('url', async () => {
      const text = await briefly(clock, read).catch((cause: unknown) => {
        throw new Error(`The secret ${secretId} cannot be read: ${messageOf(cause)}`, { cause });
      });
      return checkedWebhookUrl(text ?? '', `The text of the secret ${secretId}`);
    });
}

async function briefly<T>(clock: Clock, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const over = new AbortController();
  const late = clock.sleep(PATIENCE_MS, over.signal).then(() => {
    throw new Error(`AWS did not answer in ${PATIENCE_MS / SECOND} s`);
  });
  return Promise.race([call(over.signal), late]).finally(() => over.abort());
}
