import type { VNode } from 'preact';
import { Route, Router, useLocation } from 'preact-iso';
import { useContext, useEffect, useRef } from 'preact/hooks';
import { ActionLogView } from '../actions/action-log.tsx';
import { LiveContext, useLive } from '../data/live.ts';
import { OverviewContext, useOverviewReading } from '../data/overview.ts';
import { Actions } from '../dialog/action-button.tsx';
import { FreezesView } from '../freezes/freezes.tsx';
import { LettersView } from '../letters/letters.tsx';
import { MachineView } from '../machines/machine.tsx';
import { MachinesView } from '../machines/machines.tsx';
import { OverviewView } from '../overview/overview.tsx';
import { Notice } from '../parts/notice.tsx';
import { Ago } from '../parts/time.tsx';
import { focusHeading, View } from '../parts/view.tsx';
import { Header } from './header.tsx';

export function Shell({ onSignOut }: { onSignOut: () => void }): VNode {
  return (
    <LiveContext.Provider value={useLive()}>
      <Views onSignOut={onSignOut} />
    </LiveContext.Provider>
  );
}

function Views({ onSignOut }: { onSignOut: () => void }): VNode {
  const { lost, outage } = useContext(LiveContext);
  useFocusOnNavigation();
  return (
    <OverviewContext.Provider value={useOverviewReading()}>
      <Header onSignOut={onSignOut} />
      <main class={lost || outage ? 'stale' : undefined}>
        {lost && (
          <Notice tone="bad" title={lost.message}>
            What is shown may be out of date. This page keeps trying.
          </Notice>
        )}
        {outage && (
          <Notice tone="bad" title="The cluster cannot be reached.">
            What is shown was last known <Ago at={outage.since} />. {outage.message}
          </Notice>
        )}
        <Actions>
          <Router>
            <Route path="/" component={OverviewView} />
            <Route path="/letters" component={LettersView} />
            <Route path="/machines" component={MachinesView} />
            <Route path="/machines/:namespace/:name" component={MachineView} />
            <Route path="/freezes" component={FreezesView} />
            <Route path="/actions" component={ActionLogView} />
            <Route default component={NotFound} />
          </Router>
        </Actions>
      </main>
    </OverviewContext.Provider>
  );
}

function NotFound(): VNode {
  return <View title="There is no such page" lead={<a href="/">Go to the overview</a>} />;
}

/** A link leads to a new page, which begins at its heading. A filter does not. */
function useFocusOnNavigation(): void {
  const { url, path, wasPush } = useLocation() as ReturnType<typeof useLocation> & { wasPush: boolean };
  const last = useRef({ url, path });
  useEffect(() => {
    const moved = url !== last.current.url && (wasPush || path !== last.current.path);
    last.current = { url, path };
    if (moved) focusHeading();
    if (moved && wasPush) scrollTo(0, 0);
  }, [url]);
}
