import type { VNode } from 'preact';
import type { Overview } from '../../api.ts';
import { withQuery } from '../data/address.ts';
import { InNamespace, MachineLink, setName, useFirst } from '../parts/names.tsx';
import { Phase, toneOfPhase } from '../parts/status.tsx';
import { Age } from '../parts/time.tsx';
import { Card } from '../parts/view.tsx';

const MOST_ROWS = 8;

export function Sets({ sets }: Pick<Overview, 'sets'>): VNode | null {
  const [shown, more] = useFirst(sets, MOST_ROWS);
  if (sets.length === 0) return null;
  return (
    <Card title="MachineSets">
      <ul class="rows sets">
        {shown.map(({ namespace, set, machines, phases }) => {
          const { Running = 0, ...others } = phases;
          const rest = Object.entries(others).filter(([, count]) => count > 0);
          return (
            <li key={`${namespace}/${set}`}>
              <span>
                {set ? <a href={withQuery('/machines', { namespace, set })}>{setName(set)}</a> : 'In no set'}
                <InNamespace namespace={namespace} />
              </span>
              <Bar parts={[['Running', Running], ...rest]} total={machines} />
              <span>
                {Running} of {machines} Running
                <span class="muted">{rest.map(([phase, count]) => `, ${count} ${phase}`)}</span>
              </span>
            </li>
          );
        })}
      </ul>
      {more}
    </Card>
  );
}

function Bar({ parts, total }: { parts: [phase: string, count: number][]; total: number }): VNode {
  let end = 0;
  return (
    <svg class="bar" viewBox={`0 0 ${total} 1`} preserveAspectRatio="none" aria-hidden="true">
      {parts.map(([phase, count]) => (
        <rect key={phase} class={toneOfPhase(phase)} x={(end += count) - count} width={count} height="1" />
      ))}
    </svg>
  );
}

export function Unsettled({ first, total }: { first: Overview['status']['unsettled']; total: number }): VNode | null {
  if (total === 0) return null;
  return (
    <Card title="Not settled" aside={total > MOST_ROWS && <a href="/machines">All {total}</a>}>
      <ul class="rows unsettled">
        {first.slice(0, MOST_ROWS).map(({ machine, phase, code, message, worrying, overdue, since }) => (
          <li key={machine}>
            <MachineLink machine={machine} />
            <Phase phase={phase} />
            <span class={worrying ? undefined : 'muted'} title={message}>
              {code}
              {overdue && ', overdue'}
            </span>
            {since && <Age at={since} />}
          </li>
        ))}
      </ul>
    </Card>
  );
}
