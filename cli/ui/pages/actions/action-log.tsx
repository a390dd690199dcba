import type { VNode } from 'preact';
import type { HistoryEntry } from '../../../../shared/history/history.ts';
import { groupedBy } from '../../../../shared/text/grouped.ts';
import type { ActionLog } from '../../api.ts';
import { useQuery, withQuery } from '../data/address.ts';
import { useReading } from '../data/reading.ts';
import { Choice } from '../parts/filters.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { InNamespace, MachineLinks, useFirst } from '../parts/names.tsx';
import { When } from '../parts/time.tsx';
import { Empty, View } from '../parts/view.tsx';

type Action = [HistoryEntry, ...HistoryEntry[]];

export function ActionLogView(): VNode {
  const [query, setQuery] = useQuery('namespace', 'until');
  const reading = useReading<ActionLog>(withQuery('/actions', query));
  const { namespace, until } = query;
  return (
    <View
      title="Actions"
      lead="What operators did, here and with the command, and why."
      aside={
        namespace && (
          <Choice label="Namespace" value={namespace} options={{}} onChange={(namespace) => setQuery({ namespace })} />
        )
      }
    >
      <Loaded reading={reading}>
        {({ entries, more }) => {
          const actions = [...groupedBy(entries, ({ at, user, code }) => `${at} ${code} ${user}`)];
          const older = (entries.at(-1)?.at ?? 0) - 1;
          return (
            <>
              {entries.length === 0 ? (
                <Empty title="No action is on record">
                  Each redrive, reboot, replacement, freeze and their like appears here.
                </Empty>
              ) : (
                <ol class="card rows log">
                  {actions.map(([key, action]) => (
                    <Row key={key} action={action} />
                  ))}
                </ol>
              )}
              {(more || until) && (
                <nav class="pager" aria-label="Pages">
                  {until && (
                    <a class="button" href={withQuery('/actions', { namespace })}>
                      Newest
                    </a>
                  )}
                  {more && (
                    <a class="button" href={withQuery('/actions', { namespace, until: older })}>
                      Older
                    </a>
                  )}
                </nav>
              )}
            </>
          );
        }}
      </Loaded>
    </View>
  );
}

function Row({ action }: { action: Action }): VNode {
  const [{ at, code, user = 'somebody unknown', via, reason }] = action;
  const [effects, more] = useFirst([...groupedBy(action, ({ namespace, message }) => `${namespace} ${message}`)], 3);
  return (
    <li>
      <When at={at} />
      <div>
        <p>
          <strong class="verb">{code}</strong> by <strong>{user}</strong>{' '}
          {via && <span class="muted">from the {via}</span>}
        </p>
        {effects.map(([key, alike]) => {
          const [{ namespace, message, machine }] = alike;
          const machines = new Set(
            alike.flatMap((entry) => (entry.machine ? `${namespace}/${entry.machine.name}` : [])),
          );
          return (
            <p key={key}>
              <MachineLinks machines={[...machines]} /> <span class="muted">{message}</span>
              {!machine && <InNamespace namespace={namespace} />}
            </p>
          );
        })}
        {more}
      </div>
      {reason && <blockquote>{reason}</blockquote>}
    </li>
  );
}
