import type { ComponentChildren, VNode } from 'preact';
import type { ShownProblem } from '../../../../shared/lifecycle/notice.ts';
import type { FleetStatus, NamespaceStatus } from '../../../../shared/operations/fleet-status.ts';
import { counted } from '../../../../shared/text/counted.ts';
import { withQuery } from '../data/address.ts';
import { placeOf } from '../dialog/outcomes.tsx';
import { kindOf } from '../letters/kinds.ts';
import { InNamespace, setName, useFirst } from '../parts/names.tsx';
import { Badge, type Tone } from '../parts/status.tsx';
import { Age, When } from '../parts/time.tsx';

interface Finding {
  key: string;
  tone: Tone;
  label: string;
  title: ComponentChildren;
  words?: ComponentChildren;
  since?: string;
}

/** Whatever is wrong or holds Machines back. What stops everything comes first. */
export function Findings({ status }: { status: FleetStatus }): VNode | null {
  const [shown, more] = useFirst(
    [
      ...status.controllers
        .filter(({ state }) => state === 'gone' || state === 'never-seen')
        .map(({ message, lease = '', lastSeen }): Finding => ({
          ...{ key: lease, tone: 'bad', label: 'No controller', since: lastSeen },
          ...{ title: 'Nothing is looking after these Machines', words: message },
        })),
      ...status.namespaces.flatMap(holdsOf),
      ...status.problems.map(ofProblem).sort((a, b) => Number(b.tone === 'bad') - Number(a.tone === 'bad')),
      ...status.namespaces.flatMap(doubtsOf),
      ...status.unattendedSets.map(({ code, message }): Finding => ({
        key: message,
        tone: 'warning',
        label: 'Note',
        title: code,
        words: message,
      })),
    ],
    8,
  );
  if (shown.length === 0) return null;
  return (
    <ul class="findings">
      {shown.map(({ key, tone, label, title, words, since }) => (
        <li key={label + key}>
          <Badge tone={tone}>{label}</Badge>
          <div>
            <p class="title">{title}</p>
            <p class="muted">{words}</p>
          </div>
          {since && <Age at={since} />}
        </li>
      ))}
      {more && <li>{more}</li>}
    </ul>
  );
}

function ofProblem({ id, namespace, kind, code, message, machines, count, set, cloud, since }: ShownProblem): Finding {
  const who = count === 1 ? machines[0]?.split('/').at(-1) : count > 0 && counted(count, 'Machine');
  const touches = [who, set && `set ${setName(set)}`, cloud && `cloud ${cloud}`];
  return {
    ...{ key: namespace + id, ...kindOf(kind), words: message, since },
    title: (
      <>
        <a href={withQuery('/letters', { problem: id, namespace })}>{code}</a>{' '}
        <span class="muted">{touches.filter(Boolean).join(' · ')}</span>
        <InNamespace namespace={namespace} />
      </>
    ),
  };
}

function holdsOf({ namespace, freezes, brakes, standingBy }: NamespaceStatus): Finding[] {
  const held = (label: string, hold: { cloud?: string; since: string }, words: ComponentChildren): Finding => {
    const place = placeOf({ namespace, cloud: hold.cloud });
    return { key: place, tone: 'warning', label, title: <a href="/freezes">{place}</a>, words, since: hold.since };
  };
  return [
    ...freezes.map((freeze) =>
      held('Frozen', freeze, [freeze.until ? ['Until ', <When at={freeze.until} />, '. '] : '', freeze.reason]),
    ),
    ...brakes.map((brake) => held('Braked', brake, brake.message)),
    ...standingBy.map(({ message }): Finding => ({
      ...{ key: namespace + message, tone: 'warning', label: 'Standing by' },
      ...{ title: placeOf({ namespace }), words: message },
    })),
  ];
}

function doubtsOf({ namespace, blindClouds, shortages }: NamespaceStatus): Finding[] {
  return [
    ...blindClouds.map(({ cloud, machines, since, message }): Finding => ({
      ...{ key: namespace + cloud, tone: 'bad', label: 'Health unknown', words: message, since },
      title: `${placeOf({ namespace, cloud })} cannot be scanned, with ${counted(machines, 'Machine')}`,
    })),
    ...shortages.map(({ cloud, flavor, zone, serverGroup, since, boots, probe }): Finding => {
      const title = `No room for ${flavor} in ${zone ?? 'the default zone'}${serverGroup ? `, group ${serverGroup}` : ''}`;
      const words = `${placeOf({ namespace, cloud })}: ${counted(boots, 'failed boot')}.${probe ? ` ${probe} is trying again.` : ''}`;
      return { key: namespace + cloud + title, tone: 'warning', label: 'Shortage', title, words, since };
    }),
  ];
}
