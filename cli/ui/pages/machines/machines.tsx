import type { VNode } from 'preact';
import { counted } from '../../../../shared/text/counted.ts';
import type { MachineList, MachineQuery, MachineRow } from '../../api.ts';
import { useQuery, withQuery } from '../data/address.ts';
import { useReading } from '../data/reading.ts';
import { useSession } from '../data/session.ts';
import { Choice, optionsOf, Search } from '../parts/filters.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { MachineLink, setName } from '../parts/names.tsx';
import { HistoryError } from '../parts/notice.tsx';
import { Pager } from '../parts/pager.tsx';
import { Phase } from '../parts/status.tsx';
import { Age } from '../parts/time.tsx';
import { Empty, View } from '../parts/view.tsx';
import { ByHand } from './by-hand.tsx';

const COLUMNS: [title: string, sort?: MachineQuery['sort']][] = [
  ['Name', 'name'],
  ['Phase', 'phase'],
  ['Waits for', 'attention'],
  ['Set', 'set'],
  ['Flavor', 'flavor'],
  ['Zone', 'zone'],
  ['Address'],
  ['Age', 'age'],
];

export function MachinesView(): VNode {
  const [query, setQuery] = useQuery('q', 'namespace', 'phase', 'set', 'sort', 'order', 'page');
  const reading = useReading<MachineList>(withQuery('/machines', query));
  const { q, namespace, phase, set, page, sort = 'attention', order = 'up' } = query;
  const { data } = reading;
  const header = ([title, by]: (typeof COLUMNS)[number]): VNode => (
    <th key={title} aria-sort={by === sort ? (order === 'up' ? 'ascending' : 'descending') : undefined}>
      {by ? (
        <button onClick={() => setQuery({ sort: by, order: by === sort && order === 'up' ? 'down' : 'up' })}>
          {title}
        </button>
      ) : (
        title
      )}
    </th>
  );
  return (
    <View
      title="Machines"
      aside={
        set && (
          <div class="buttons">
            <span class="muted">All of {setName(set)}</span>
            <ByHand subject={`all of ${setName(set)}`} request={{ namespace, set }} />
          </div>
        )
      }
    >
      <div class="filters" role="search">
        <Search label="Search names, server ids and addresses" value={q} onChange={(q) => setQuery({ q })} />
        <Choice
          label="Phase"
          value={phase}
          options={{ ...optionsOf(data?.phases), Gone: 'Gone (deleted)' }}
          onChange={(phase) => setQuery({ phase })}
        />
        <Choice
          label="Set"
          value={set}
          options={optionsOf(data?.sets, setName)}
          onChange={(set) => setQuery({ set })}
        />
        {useSession().namespace === undefined && (
          <Choice
            label="Namespace"
            value={namespace}
            options={optionsOf(data?.namespaces)}
            onChange={(namespace) => setQuery({ namespace })}
          />
        )}
      </div>
      <Loaded reading={reading}>
        {({ rows, total, historyError }) => (
          <>
            <HistoryError error={historyError} />
            <p role="status">
              <strong>{counted(total, 'Machine')}</strong>
            </p>
            {rows.length > 0 ? (
              <div class="card flush">
                <table class="machines">
                  <thead>
                    <tr>{COLUMNS.map(header)}</tr>
                  </thead>
                  <tbody>
                    {rows.map((row) => (
                      <Row key={`${row.namespace}/${row.name}`} row={row} />
                    ))}
                  </tbody>
                </table>
              </div>
            ) : (q ?? namespace ?? phase ?? set ?? page) ? (
              <Empty title="No Machine matches">
                <a href="/machines">Clear the filters</a>
              </Empty>
            ) : (
              <Empty title="There is no Machine">
                The history may know <a href="/machines?phase=Gone">deleted ones</a>.
              </Empty>
            )}
            <Pager total={total} />
          </>
        )}
      </Loaded>
    </View>
  );
}

function Row({ row: { namespace, name, phase, waiting, set, flavor, zone, address, at } }: { row: MachineRow }): VNode {
  return (
    <tr>
      <td>
        <MachineLink machine={`${namespace}/${name}`} />
      </td>
      <td>
        <Phase phase={phase} />
      </td>
      <td class={waiting?.worrying ? 'worrying' : 'muted'} title={waiting?.message}>
        {waiting?.code}
      </td>
      {[set && setName(set), flavor, zone, address].map((text) => (
        <td class="muted">{text}</td>
      ))}
      <td>
        <Age at={at} />
      </td>
    </tr>
  );
}
