import type { ComponentChildren, VNode } from 'preact';

interface Props {
  tone: 'bad' | 'warning';
  title?: string;
  children?: ComponentChildren;
}

export function Notice({ tone, title, children }: Props): VNode {
  return (
    <p class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      {title && <strong>{title} </strong>}
      {children}
    </p>
  );
}

export function Warnings({ texts }: { texts: readonly string[] }): VNode {
  return (
    <>
      {texts.map((text) => (
        <Notice key={text} tone="warning">
          {text}
        </Notice>
      ))}
    </>
  );
}

export function HistoryError({ error }: { error?: string }): VNode | null {
  return error ? (
    <Notice tone="warning" title="The history cannot be read.">
      {error}
    </Notice>
  ) : null;
}
