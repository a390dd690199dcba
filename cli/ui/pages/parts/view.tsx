import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId } from 'preact/hooks';

interface Props {
  title: string;
  lead?: ComponentChildren;
  /** Stands across from the title. */
  aside?: ComponentChildren;
  children?: ComponentChildren;
}

export function View({ title, lead, aside, children }: Props): VNode {
  useEffect(() => void (document.title = `${title} · machineq`), [title]);
  return (
    <>
      <div class="view-head">
        <div>
          <h1 tabIndex={-1}>{title}</h1>
          {lead && <p class="lead">{lead}</p>}
        </div>
        {aside}
      </div>
      {children}
    </>
  );
}

export function focusHeading(): void {
  document.querySelector('h1')?.focus({ preventScroll: true });
}

export function Card({ title, aside, children }: Omit<Props, 'lead'>): VNode {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <div class="card-head">
        <h2 id={id}>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Pick<Props, 'title' | 'children'>): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}
