import type { VNode } from 'preact';
import { counted } from '../../../../shared/text/counted.ts';
import type { LetterAction, LetterList } from '../../api.ts';
import { withQuery } from '../data/address.ts';
import { useSession } from '../data/session.ts';
import { ActionButton } from '../dialog/action-button.tsx';
import { ByHand, type HAND_VERBS } from '../machines/by-hand.tsx';
import { Advice } from '../parts/advice.tsx';
import { Facts, id } from '../parts/facts.tsx';
import { Runbook } from '../parts/runbook.tsx';
import { Ago } from '../parts/time.tsx';
import { Letter } from './letter.tsx';

/** What mends a problem whose Machines a redrive cannot help. */
const REMEDIES: Record<string, (typeof HAND_VERBS)[number][] | undefined> = {
  ServerNotActive: ['Start'],
  ServerError: ['Reboot', 'Replace'],
  NodeNotJoined: ['Reboot', 'Replace'],
  JoinDeadlineExceeded: ['Replace'],
  PortDetached: ['Replace'],
  RepairFailed: ['Replace'],
  ServerLost: ['Replace'],
};

/** What the view's filters and tick boxes narrow an action to. */
export interface Scope {
  matching: LetterAction['matching'];
  selected: string[];
  select: (ids: string[], on: boolean) => void;
}

export function Problem({ problem, scope }: { problem: LetterList['problems'][number]; scope: Scope }): VNode {
  const { code, message, advice, letters, open, machines, since, shown } = problem;
  const { matching, selected, select } = scope;
  const alone = matching?.problem !== undefined;
  const address = withQuery('/letters', { ...matching, problem: problem.id });
  const all = { subject: `${counted(letters, 'letter')} of ${code}`, request: { targets: [problem.id], matching } };
  const ids = shown.map((letter) => letter.id);
  const ticked = ids.filter((one) => selected.includes(one)).length;
  const { readOnly } = useSession();
  return (
    <article class="card problem">
      <div class="card-head">
        <div>
          <h3>{alone ? code : <a href={address}>{code}</a>}</h3>{' '}
          <span class="muted">
            {machines.length > 0 && `${counted(machines.length, 'Machine')} · `}
            began <Ago at={since} />
          </span>
        </div>
        <div class="buttons">
          {open > 0 && (
            <ByHand
              verbs={REMEDIES[code] ?? []}
              subject={`the Machines with ${code}`}
              request={{ namespace: matching?.namespace, problem: problem.id }}
            />
          )}
          {open > 0 && <ActionButton verb="Redrive" {...all} />}
          {open > 0 && <ActionButton verb="Discard" {...all} />}
          {open < letters && <ActionButton verb="Prune" {...all} />}
        </div>
      </div>
      <blockquote>{message}</blockquote>
      <Facts
        of={{
          Request: id(shown.find(({ cause }) => cause.message === message)?.cause.requestId),
          'To do': open > 0 && advice && <Advice text={advice} />,
        }}
      />
      {advice && open > 0 && <Runbook key={alone} code={code} open={alone} />}
      <ul class="letters">
        {alone && ids.length > 1 && !readOnly && (
          <li>
            <label class="check">
              <input
                type="checkbox"
                checked={ticked === ids.length}
                indeterminate={ticked > 0 && ticked < ids.length}
                onChange={(event) => select(ids, event.currentTarget.checked)}
              />
              Select these {ids.length}
            </label>
          </li>
        )}
        {shown.map((letter) => (
          <Letter
            key={letter.id}
            letter={letter}
            selected={selected.includes(letter.id)}
            onSelect={(on) => select([letter.id], on)}
          />
        ))}
        {!alone && letters > shown.length && (
          <li>
            <a href={address}>All {letters} letters</a>
          </li>
        )}
      </ul>
    </article>
  );
}
