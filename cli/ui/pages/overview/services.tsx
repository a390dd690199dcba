import type { VNode } from 'preact';
import { counted } from '../../../../shared/text/counted.ts';
import type { Overview } from '../../api.ts';
import { InNamespace, useFirst } from '../parts/names.tsx';
import { id } from '../parts/facts.tsx';
import { Notice } from '../parts/notice.tsx';
import { Status } from '../parts/status.tsx';
import { Card } from '../parts/view.tsx';

const CONTROLLERS = {
  alive: ['good', 'Alive'],
  gone: ['bad', 'Gone'],
  'never-seen': ['bad', 'Never seen'],
  released: ['faint', 'Released'],
  unknown: ['warning', 'Unknown'],
} as const;

const CLOUDS = {
  well: ['good', 'Well'],
  unknown: ['bad', 'Health unknown'],
  frozen: ['warning', 'Frozen'],
  braked: ['warning', 'Braked'],
  short: ['warning', 'Short of room'],
} as const;

export function Controllers({ status }: Pick<Overview, 'status'>): VNode {
  const [shown, more] = useFirst(status.controllers, 3);
  return (
    <Card title="Controller">
      <ul class="rows services">
        {shown.map(({ state, message, lease }) => (
          <li key={lease}>
            <Status tone={CONTROLLERS[state][0]}>{CONTROLLERS[state][1]}</Status>
            <p class="muted">{message}</p>
          </li>
        ))}
      </ul>
      {more}
    </Card>
  );
}

export function Clouds({ clouds }: Pick<Overview, 'clouds'>): VNode {
  const troubledFirst = clouds.toSorted((a, b) => Number(a.state === 'well') - Number(b.state === 'well'));
  const [shown, more] = useFirst(troubledFirst, 5);
  return (
    <Card title="Clouds">
      {clouds.length === 0 && <p class="muted">No Machine names a cloud.</p>}
      <ul class="rows services">
        {shown.map(({ namespace, cloud, machines, state, message }) => (
          <li key={`${namespace}/${cloud}`}>
            <Status tone={CLOUDS[state][0]}>{CLOUDS[state][1]}</Status>
            <span class="muted">{counted(machines, 'Machine')}</span>
            <p>
              {cloud}
              <InNamespace namespace={namespace} />
            </p>
            {message && <p class="muted">{message}</p>}
          </li>
        ))}
      </ul>
      {more}
    </Card>
  );
}

export function Queues({ status: { queues, queueError, queueCommand } }: Pick<Overview, 'status'>): VNode | null {
  // They are not shown to one who may read only some namespaces.
  if (!queues && !queueError) return null;
  return (
    <Card title="Queues">
      {queues ? (
        <table class="depths">
          <thead>
            <tr>
              {['Queue', 'Ready', 'Delayed', 'In flight'].map((title) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Object.entries(queues).map(([queue, { ready, delayed, inFlight }]) => (
              <tr key={queue}>
                <td>{queue === 'dead-letter' ? <a href="/letters">{queue}</a> : queue}</td>
                {[ready, delayed, inFlight].map((depth) => (
                  <td class={depth === 0 ? 'muted' : undefined}>{depth}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <Notice tone="warning" title="The queues cannot be read.">
          {queueError} {id(queueCommand)}
        </Notice>
      )}
    </Card>
  );
}
