import type { VNode } from 'preact';
import { useLocation } from 'preact-iso';
import { useContext } from 'preact/hooks';
import type { FleetStatus } from '../../../../shared/operations/fleet-status.ts';
import { LiveContext } from '../data/live.ts';
import { OverviewContext } from '../data/overview.ts';
import { useSession } from '../data/session.ts';
import { Badge, Status } from '../parts/status.tsx';
import { focusHeading } from '../parts/view.tsx';

const VIEWS = {
  '/': 'Overview',
  '/letters': 'Dead letters',
  '/machines': 'Machines',
  '/freezes': 'Freezes',
  '/actions': 'Actions',
};

export function Header({ onSignOut }: { onSignOut: () => void }): VNode {
  const { user, server, namespace = 'All namespaces', readOnly, signIn } = useSession();
  const here = `/${useLocation().path.split('/')[1]}`;
  const status = useContext(OverviewContext).data?.status;
  return (
    <header class="top">
      <button class="skip" onClick={focusHeading}>
        Skip to the content
      </button>
      <span class="brand">
        <img src="/icon.svg" alt="" width="22" height="22" />
        machineq
      </span>
      <nav aria-label="Views">
        {Object.entries(VIEWS).map(([path, name]) => (
          <a key={path} href={path} aria-current={path === here ? 'page' : undefined}>
            {name}
            {status && <Count path={path} status={status} />}
          </a>
        ))}
      </nav>
      <p class="who">
        <span title={server}>{namespace}</span>
        <span title="Your name in Kubernetes">{user}</span>
        {readOnly && <strong>Read-only</strong>}
        {signIn === 'kubernetes' && (
          <button class="link" onClick={onSignOut}>
            Sign out
          </button>
        )}
      </p>
      <p class="connection">
        <Connection />
      </p>
    </header>
  );
}

/** What an operator should know on whichever view. */
function Count({ path, status }: { path: string; status: FleetStatus }): VNode | null {
  const holds = status.namespaces.flatMap(({ freezes, brakes }) => [...freezes, ...brakes]);
  const count = { '/': status.problems.length, '/freezes': holds.length }[path];
  if (!count) return null;
  return (
    <Badge tone={path === '/' ? 'bad' : 'warning'}>
      {count}
      <span class="unseen">{path === '/' ? ' open' : ' in force'}</span>
    </Badge>
  );
}

function Connection(): VNode {
  const { connected, lost, outage } = useContext(LiveContext);
  if (lost) return <Status tone="bad">Disconnected</Status>;
  if (outage) return <Status tone="bad">No cluster</Status>;
  return connected ? <Status tone="good">Live</Status> : <Status tone="faint">Connecting</Status>;
}
