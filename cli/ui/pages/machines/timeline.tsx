import type { VNode } from 'preact';
import type { HistoryEntry } from '../../../../shared/history/history.ts';
import type { MachinePage } from '../../api.ts';
import { id } from '../parts/facts.tsx';
import { useFirst } from '../parts/names.tsx';
import { HistoryError, Warnings } from '../parts/notice.tsx';
import { type Tone, toneOfPhase } from '../parts/status.tsx';
import { When } from '../parts/time.tsx';
import { Card } from '../parts/view.tsx';

const TITLES: Partial<Record<string, string>> = { problem: 'Problem', letter: 'Dead letter', attempt: 'Attempt' };

export function Timeline({ history, historyError, explanation }: MachinePage): VNode {
  const [entries, more] = useFirst(history, 20);
  return (
    <Card title="Timeline">
      <HistoryError error={historyError} />
      {history.length === 0 && !historyError && <p class="muted">The history has nothing on it.</p>}
      <ol class="timeline">
        {entries.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </ol>
      {more}
      {explanation && (
        <details open={history.length === 0}>
          <summary>Conditions and events in the cluster</summary>
          <Warnings texts={explanation.eventsError ? [`Events are left out. ${explanation.eventsError}`] : []} />
          <ol class="timeline">
            {explanation.timeline.toReversed().map(({ at, what }) => (
              <li class="faint">
                <p>{what}</p>
                <When at={at} />
              </li>
            ))}
          </ol>
        </details>
      )}
    </Card>
  );
}

function Entry({ entry }: { entry: HistoryEntry }): VNode {
  const { kind, code, message, at, user, reason, requestId } = entry;
  const tone: Tone =
    kind === 'transition' ? toneOfPhase(code) : kind === 'letter' || kind === 'problem' ? 'warning' : 'faint';
  return (
    <li class={tone}>
      <p>
        <strong class="verb">{code}</strong> <span class="muted">{user ? `by ${user}` : TITLES[kind]}</span>
      </p>
      <When at={at} />
      <p class="muted">
        {message} {id(requestId)}
      </p>
      {reason && <blockquote>{reason}</blockquote>}
    </li>
  );
}
