import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useLocation } from 'preact-iso';
import { useContext, useEffect, useState } from 'preact/hooks';
import { useSession } from '../data/session.ts';
import { ActionDialog, type Intent } from './action-dialog.tsx';

const Propose = createContext<(intent: Intent) => void>(() => {});

/** Holds the dialog above the views, where a live update that removes its button cannot close it. */
export function Actions({ children }: { children: ComponentChildren }): VNode {
  const [intent, setIntent] = useState<Intent>();
  // A link in the dialog, or "Back", leads away from it.
  useEffect(() => setIntent(undefined), [useLocation().path]);
  return (
    <Propose.Provider value={setIntent}>
      {children}
      {intent && <ActionDialog intent={intent} onClose={() => setIntent(undefined)} />}
    </Propose.Provider>
  );
}

export function usePropose(): (intent: Intent) => void {
  return useContext(Propose);
}

/** Opens the preview of an action. A read-only console has no such buttons, and says so with `ReadOnlyNote`. */
export function ActionButton({ look, ...intent }: Intent & { look?: 'primary' | 'link' }): VNode | null {
  const propose = usePropose();
  if (useSession().readOnly) return null;
  return (
    <button class={look} aria-label={`${intent.verb} ${intent.subject}`} onClick={() => propose(intent)}>
      {intent.verb}
    </button>
  );
}

export function ReadOnlyNote({ cannot }: { cannot: string }): VNode | null {
  return useSession().readOnly ? (
    <p class="muted">
      This console was started as read-only, so it cannot {cannot}. The <code>machineq</code> command can.
    </p>
  ) : null;
}
