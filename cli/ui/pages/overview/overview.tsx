import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { counted } from '../../../../shared/text/counted.ts';
import type { Overview } from '../../api.ts';
import { withQuery } from '../data/address.ts';
import { OverviewContext } from '../data/overview.ts';
import { Loaded, useIsCurrent } from '../parts/loaded.tsx';
import { HistoryError } from '../parts/notice.tsx';
import { Phase } from '../parts/status.tsx';
import { Card, View } from '../parts/view.tsx';
import { ReadyChart } from './chart.tsx';
import { Findings } from './findings.tsx';
import { Sets, Unsettled } from './fleet.tsx';
import { Clouds, Controllers, Queues } from './services.tsx';

export function OverviewView(): VNode {
  const reading = useContext(OverviewContext);
  const current = useIsCurrent(reading);
  return (
    <View title="Overview">
      <Loaded reading={reading}>
        {(overview) => (
          <>
            <section class="card" aria-labelledby="verdict">
              <Verdict overview={overview} current={current} />
              <Findings status={overview.status} />
            </section>
            <div class="columns">
              <div class="stack">
                <Card title="Machines">
                  <Phases phases={overview.status.phases} />
                  <HistoryError error={overview.historyError} />
                  {!overview.historyError && <ReadyChart points={overview.ready} />}
                </Card>
                <Sets sets={overview.sets} />
                <Unsettled first={overview.status.unsettled} total={overview.unsettled} />
              </div>
              <div class="stack">
                <Controllers status={overview.status} />
                <Clouds clouds={overview.clouds} />
                <Queues status={overview.status} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </View>
  );
}

function Verdict({ overview, current }: { overview: Overview; current: boolean }): VNode {
  const { machines, phases, problems } = overview.status;
  const trouble = problems.length > 0 ? `${counted(problems.length, 'open problem')}` : 'Needs attention';
  const [tone, mark, words] = !current
    ? ['faint', '?', 'The present state is unknown']
    : overview.needsAttention
      ? ['bad', '!', trouble]
      : ['good', '✓', 'All is well'];
  return (
    <div class={`verdict ${tone}`}>
      <span aria-hidden="true">{mark}</span>
      <h2 id="verdict" aria-live="polite">
        {words}
      </h2>
      <p class="muted">
        {current ? '' : 'Last known: '}
        {machines === 0 ? 'There is no Machine.' : `${phases.Running ?? 0} of ${counted(machines, 'Machine')} Running`}
      </p>
    </div>
  );
}

function Phases({ phases }: { phases: Record<string, number> }): VNode {
  return (
    <div class="phases">
      {Object.entries(phases).map(([phase, count]) => (
        <a key={phase} href={withQuery('/machines', { phase })} class={count === 0 ? 'none' : undefined}>
          <strong>{count}</strong> <Phase phase={phase} />
        </a>
      ))}
    </div>
  );
}
