import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { counted } from '../../../../shared/text/counted.ts';
import type { LetterAction, LetterList } from '../../api.ts';
import { useQuery, withQuery } from '../data/address.ts';
import { useReading } from '../data/reading.ts';
import { ActionButton, ReadOnlyNote } from '../dialog/action-button.tsx';
import { Choice, optionsOf, Search } from '../parts/filters.tsx';
import { Loaded, useIsCurrent } from '../parts/loaded.tsx';
import { Warnings } from '../parts/notice.tsx';
import { Pager } from '../parts/pager.tsx';
import { Status } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { Empty, View } from '../parts/view.tsx';
import { type Kind, KINDS } from './kinds.ts';
import { Problem, type Scope } from './problem.tsx';

const KIND_CHOICES = { failed: KINDS.failed.label, stuck: KINDS.stuck.label, poison: KINDS.poison.label };
const APPLIES_CHOICES = { yes: 'Still applies', no: 'No longer applies', unknown: 'May apply' };

export function LettersView(): VNode {
  const [query, setQuery] = useQuery('q', 'kind', 'code', 'applies', 'namespace', 'problem', 'page');
  const reading = useReading<LetterList>(withQuery('/letters', query));
  const current = useIsCurrent(reading);
  const matching = { ...query, page: undefined } as LetterAction['matching'];
  const { q, kind, code, applies, namespace, problem } = query;
  return (
    <View
      title={problem ? `Problem ${problem}` : 'Dead letters'}
      lead={problem && <a href="/letters">All dead letters</a>}
    >
      <div class="filters" role="search">
        <Search label="Search Machines, causes and ids" value={q} onChange={(q) => setQuery({ q })} />
        {!problem && (
          <>
            <Choice label="Kind" value={kind} options={KIND_CHOICES} onChange={(kind) => setQuery({ kind })} />
            <Choice
              label="Cause"
              value={code}
              options={optionsOf(reading.data?.codes)}
              onChange={(code) => setQuery({ code })}
            />
          </>
        )}
        <Choice
          label="Applies"
          value={applies}
          options={APPLIES_CHOICES}
          onChange={(applies) => setQuery({ applies })}
        />
        {namespace && (
          <Choice label="Namespace" value={namespace} options={{}} onChange={(namespace) => setQuery({ namespace })} />
        )}
      </div>
      <Loaded reading={reading}>
        {(list) => (
          <>
            <Warnings texts={list.warnings} />
            {list.problems.length > 0 ? (
              <Letters list={list} matching={matching} />
            ) : !current || list.warnings.length > 0 ? (
              <Empty title="No letter is known">There may be some that cannot be seen now.</Empty>
            ) : (q ?? kind ?? code ?? applies ?? (problem ? undefined : namespace)) ? (
              <Empty title="No letter matches">
                <a href="/letters">Clear the filters</a>
              </Empty>
            ) : problem ? (
              <Empty title="This problem has no letters">
                It may be over. The <a href="/actions">log of actions</a> shows whether somebody dealt with it.
              </Empty>
            ) : (
              <Empty title="No dead letters">One appears here when a Machine fails, or when a trouble lasts.</Empty>
            )}
          </>
        )}
      </Loaded>
    </View>
  );
}

function Letters({ list, matching }: { list: LetterList; matching: LetterAction['matching'] }): VNode {
  const { problems, totalProblems, totalLetters, readAt } = list;
  const [ticked, setTicked] = useState<string[]>([]);
  // Only what can be seen is acted on.
  const selected = problems.flatMap(({ shown }) => shown.map(({ id }) => id)).filter((id) => ticked.includes(id));
  const scope: Scope = {
    matching,
    selected,
    select: (ids, on) => setTicked([...selected.filter((id) => !ids.includes(id)), ...(on ? ids : [])]),
  };
  const subject = selected.length > 0 ? counted(selected.length, 'selected letter') : 'all that match';
  return (
    <>
      <div class={selected.length > 0 ? 'toolbar selecting' : 'toolbar'}>
        <p>
          <strong>
            {counted(totalLetters, 'letter')}, {counted(totalProblems, 'problem')}
          </strong>{' '}
          <span class="muted">
            · read <Ago at={readAt} />
          </span>
        </p>
        <ReadOnlyNote cannot="redrive, discard or prune" />
        <div class="buttons" data-subject={selected.length > 0 ? `${selected.length} selected` : 'All that match'}>
          {(['Redrive', 'Discard', 'Prune'] as const).map((verb) => (
            <ActionButton key={verb} verb={verb} subject={subject} request={{ targets: selected, matching }} />
          ))}
        </div>
      </div>
      {Object.entries(KINDS).map(([name, kind]) => (
        <Section
          {...{ key: name, kind, scope }}
          problems={problems.filter((problem) => (problem.open > 0 ? problem.kind : 'over') === name)}
        />
      ))}
      {totalProblems > problems.length && (
        <p class="muted">{counted(totalProblems - problems.length, 'more problem')} not shown. Narrow the search.</p>
      )}
      {matching?.problem && <Pager total={totalLetters} />}
    </>
  );
}

function Section({ kind, problems, scope }: Pick<LetterList, 'problems'> & { kind: Kind; scope: Scope }): VNode | null {
  const id = useId();
  if (problems.length === 0) return null;
  return (
    <section class={`stack ${kind.tone}`} aria-labelledby={id}>
      <div class="section-head">
        <h2 id={id}>
          <Status tone={kind.tone}>{kind.label}</Status>
        </h2>
        <p class="muted">{kind.meaning}</p>
      </div>
      {problems.map((problem) => (
        <Problem key={problem.id} problem={problem} scope={scope} />
      ))}
    </section>
  );
}
