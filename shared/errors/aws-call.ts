import { SECOND, systemClock } from '../platform/clock.ts';
import { plain } from '../text/plain.ts';
import type { ReasonCode } from './advice.ts';
import { TransientError } from './errors.ts';

/** Covers finding credentials and the SDK's own retries. */
export const AWS_DEADLINE_MS = 10 * SECOND;

/** The SDK's abort signal does not reach its search for credentials, so the deadline is also raced against the call. */
export async function withDeadline<T>(
  ms: number,
  call: (options: { abortSignal: AbortSignal }) => Promise<T>,
  signals: readonly AbortSignal[] = [],
): Promise<T> {
  const abort = new AbortController();
  const ended = new Promise<never>((_, reject) =>
    abort.signal.addEventListener('abort', () => reject(abort.signal.reason as Error)),
  );
  const answered = new AbortController();
  void systemClock.sleep(ms, answered.signal).then(() => {
    if (!answered.signal.aborted) abort.abort(new Error(`no answer within ${ms / SECOND} s`));
  });
  const cancel = (): void => abort.abort();
  for (const signal of signals) signal.addEventListener('abort', cancel);
  try {
    return await Promise.race([ended, call({ abortSignal: abort.signal })]);
  } finally {
    answered.abort('answered');
    for (const signal of signals) signal.removeEventListener('abort', cancel);
  }
}

interface AwsError extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number; requestId?: string };
}

/** `action` completes "Cannot ...". */
export function awsError(action: string, error: unknown, reason: ReasonCode = 'QueueUnavailable'): TransientError {
  const { name, message, code, $metadata: { httpStatusCode, requestId } = {} } = error as AwsError;
  let why: string;
  if (name === 'CredentialsProviderError') why = `no AWS credentials (${firstLine(message)})`;
  // Its message would quote the page that a proxy sent.
  else if (name === 'SyntaxError' && httpStatusCode) why = `HTTP ${httpStatusCode}, with an answer that is not AWS's`;
  else if (httpStatusCode) why = `${name} (HTTP ${httpStatusCode}): ${firstLine(message)}`;
  else why = firstLine(message || (code ?? name));
  return new TransientError(reason, `Cannot ${action}: ${why}.`, { requestId });
}

function firstLine(text: string): string {
  return plain(text.split('\n')[0]!, 400).replace(/\.$/, '');
}
