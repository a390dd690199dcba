import type { ComponentChildren, VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Overview } from '../../api.ts';
import { OverviewContext } from '../data/overview.ts';
import { useSession } from '../data/session.ts';
import { ActionButton, ReadOnlyNote } from '../dialog/action-button.tsx';
import { placeOf } from '../dialog/outcomes.tsx';
import { Loaded, useIsCurrent } from '../parts/loaded.tsx';
import { useFirst } from '../parts/names.tsx';
import { Badge } from '../parts/status.tsx';
import { Ago, Due, When } from '../parts/time.tsx';
import { Card, Empty, View } from '../parts/view.tsx';
import { FreezeForm } from './freeze-form.tsx';

export function FreezesView(): VNode {
  const reading = useContext(OverviewContext);
  const current = useIsCurrent(reading);
  const { readOnly } = useSession();
  return (
    <View
      title="Freezes"
      lead="A freeze stops machineq from creating, deleting or failing anything. Health is still reported."
    >
      <Loaded reading={reading}>
        {(overview) => (
          <div class="columns">
            <Holds status={overview.status} current={current} />
            {readOnly ? <ReadOnlyNote cannot="freeze or unfreeze" /> : <FreezeForm {...overview} />}
          </div>
        )}
      </Loaded>
    </View>
  );
}

function Holds({ status, current }: Pick<Overview, 'status'> & { current: boolean }): VNode {
  const holds = status.namespaces.flatMap(({ namespace, freezes, brakes }) => [
    ...freezes.map(({ cloud, since, until, reason }) => (
      <Hold key={`${namespace} ${cloud}`} label="Frozen" {...{ namespace, cloud, since }} words={reason}>
        {until ? [', ends ', <Due at={until} />, ' (', <When at={until} />, ')'] : ', with no end'}
      </Hold>
    )),
    ...brakes.map(({ cloud, since, message }) => (
      <Hold key={`${namespace} ${cloud} brake`} label="Braked" {...{ namespace, cloud, since }} words={message} />
    )),
  ]);
  const [shown, more] = useFirst(holds, 20);
  if (holds.length === 0) {
    return current ? (
      <Empty title="Nothing is frozen">No brake is engaged either.</Empty>
    ) : (
      <Empty title="No freeze is known">There may be one that cannot be seen now.</Empty>
    );
  }
  return (
    <Card
      title="In force"
      aside={
        holds.length > 1 && (
          <span class="buttons" data-subject="All">
            <ActionButton verb="Unfreeze" subject="everything" request={{}} />
          </span>
        )
      }
    >
      <ul class="findings holds">{shown}</ul>
      {more}
    </Card>
  );
}

interface Props {
  label: string;
  namespace: string;
  cloud?: string;
  since: string;
  words?: string;
  children?: ComponentChildren;
}

function Hold({ label, namespace, cloud, since, words, children }: Props): VNode {
  return (
    <li>
      <Badge tone="warning">{label}</Badge>
      <div>
        <p class="title">{placeOf({ namespace, cloud })}</p>
        <p class="muted">
          Began <Ago at={since} />
          {children}
        </p>
        {words && <blockquote>{words}</blockquote>}
      </div>
      <ActionButton verb="Unfreeze" subject={cloud ?? namespace} request={{ namespace, cloud }} />
    </li>
  );
}
