import type { VNode } from 'preact';
import type { Explanation } from '../../../../shared/operations/explain/explanation.ts';
import { SECOND } from '../../../../shared/platform/clock.ts';
import type { MachinePage } from '../../api.ts';
import { machineAddress } from '../data/address.ts';
import { useReading } from '../data/reading.ts';
import { Facts, id } from '../parts/facts.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { setName } from '../parts/names.tsx';
import { Warnings } from '../parts/notice.tsx';
import { Phase } from '../parts/status.tsx';
import { When } from '../parts/time.tsx';
import { Card, Empty, View } from '../parts/view.tsx';
import { ByHand } from './by-hand.tsx';
import { ConsoleLogCard } from './console-log.tsx';
import { Resources } from './resources.tsx';
import { Timeline } from './timeline.tsx';
import { NextSteps, StuckDeletion, Waiting } from './waiting.tsx';

/** Each reading calls the cloud. */
const REST_MS = 5 * SECOND;

export function MachineView({ namespace, name }: { namespace: string; name: string }): VNode {
  const reading = useReading<MachinePage>(machineAddress(`${namespace}/${name}`), REST_MS);
  // Another Machine's answer must never stand under this name.
  const own = reading.pending ? { pending: true } : reading;
  const phase = own.data?.explanation?.phase ?? (own.data?.history.length ? 'Gone' : undefined);
  return (
    <View
      title={name}
      aside={own.data?.explanation && <Buttons {...own.data.explanation} />}
      lead={
        <>
          {phase && <Phase phase={phase} />} Machine in {namespace}
        </>
      }
    >
      {own.failure?.status === 404 && !own.data ? (
        <Empty title="No such Machine is known">
          Neither the cluster nor the history has it. <a href="/machines">See all Machines</a>
        </Empty>
      ) : (
        <Loaded reading={own}>
          {(page) => (
            <div class="columns even">
              <div class="stack">
                {page.explanation ? <Present explanation={page.explanation} /> : <Gone {...page} />}
              </div>
              <Timeline {...page} />
            </div>
          )}
        </Loaded>
      )}
    </View>
  );
}

function Buttons({ machine, phase, cloud }: Explanation): VNode | null {
  const [namespace, name = machine] = machine.split('/');
  const state = phase === 'Failed' ? undefined : cloud?.resources.find(({ kind }) => kind === 'server')?.state;
  const power = state === undefined ? [] : ([state === 'SHUTOFF' ? 'Start' : 'Reboot'] as const);
  return phase === 'Deleting' ? null : (
    <div class="buttons">
      <ByHand verbs={[...power, 'Replace']} subject={name} request={{ namespace, machines: [machine] }} />
    </div>
  );
}

function Present({ explanation }: { explanation: Explanation }): VNode {
  const { machine, api, node, providerId, credentials, builtWith, halted, repair, cloud, warnings } = explanation;
  return (
    <>
      <Warnings texts={warnings} />
      <Waiting {...explanation} />
      <StuckDeletion {...explanation} />
      <NextSteps {...explanation} />
      <Resources {...explanation} />
      {cloud?.server === 'found' && <ConsoleLogCard key={machine} machine={machine} />}
      <Card title="About">
        <Facts
          of={{
            Flavor: builtWith && `${builtWith.flavor}${builtWith.fallback ? ', a fallback' : ''}`,
            Zone: builtWith?.zone,
            Server: halted?.message,
            'Last repair': repair && [`A ${repair.action}, `, <When at={repair.at} />],
            Node: node,
            'Provider id': id(providerId),
            Cloud: credentials,
            API: api,
          }}
        />
      </Card>
    </>
  );
}

function Gone({ history }: MachinePage): VNode {
  const went = history.find(({ code }) => code === 'Gone');
  const set = history.find((entry) => entry.set)?.set;
  if (history.length === 0) return <Empty title="The cluster has no such Machine" />;
  return (
    <Card title="This Machine is gone">
      <p class="muted">The cluster no longer has it. This is what the history remembers.</p>
      <Facts
        of={{
          Removed: went && <When at={went.at} />,
          Set: set && setName(set),
          Server: id(history.find(({ serverId }) => serverId)?.serverId),
          Addresses: history.find(({ addresses }) => addresses?.length)?.addresses?.join(', '),
        }}
      />
    </Card>
  );
}
