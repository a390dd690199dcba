import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ConsoleLog } from '../../api.ts';
import { machineAddress } from '../data/address.ts';
import { type Failure, failureOf, get } from '../data/client.ts';
import { Notice } from '../parts/notice.tsx';
import { Card } from '../parts/view.tsx';

/** Read only when asked for, and never again by itself: it may hold secrets, and each reading asks the server's host. */
export function ConsoleLogCard({ machine }: { machine: string }): VNode {
  const [shown, setShown] = useState<{ log?: ConsoleLog; failure?: Failure }>({});
  const [busy, setBusy] = useState(false);
  const text = useRef<HTMLPreElement>(null);
  const { log, failure } = shown;
  useLayoutEffect(() => text.current?.scrollTo(0, text.current.scrollHeight), [log]);

  const read = async (): Promise<void> => {
    if (busy) return;
    setBusy(true);
    const asking = get<ConsoleLog>(`${machineAddress(machine)}/log`, new AbortController().signal);
    setShown(
      await asking.then(
        (log) => ({ log }),
        (error: unknown) => ({ failure: failureOf(error) }),
      ),
    );
    setBusy(false);
  };
  return (
    <Card
      title="Console log"
      aside={
        <button aria-disabled={busy} onClick={() => void read()}>
          {busy ? 'Reading…' : log ? 'Read again' : 'Show the log'}
        </button>
      }
    >
      {failure && <Notice tone="bad">{failure.message}</Notice>}
      {log?.finding && <Notice tone="warning">{log.finding.message}</Notice>}
      {log && log.lines.length > 0 && (
        <pre ref={text} class="console-log" tabIndex={0} role="region" aria-label="The log's text">
          {log.lines.join('\n')}
        </pre>
      )}
      {!log && <p class="muted">The guest writes it, and it may hold secrets. machineq keeps none of it.</p>}
    </Card>
  );
}
