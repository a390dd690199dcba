import { type ComponentChildren, Fragment, type VNode } from 'preact';

/** Labelled values. No value, no line. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(of).map(([label, value]) =>
        value ? (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ) : null,
      )}
    </dl>
  );
}

/** One click selects all of it, to be copied. */
export function id(text: string | undefined): VNode | undefined {
  return text ? <code class="id">{text}</code> : undefined;
}
