import type { ComponentChildren, VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { LiveContext } from '../data/live.ts';
import { type Reading, reread } from '../data/reading.ts';
import { Notice } from './notice.tsx';

interface Props<T> {
  reading: Reading<T>;
  children: (data: T) => ComponentChildren;
}

/** The loading and error states of every view. */
export function Loaded<T>({ reading: { data, failure, pending }, children }: Props<T>): VNode {
  const { lost, outage } = useContext(LiveContext);
  const saidAbove = data !== undefined && (lost ?? outage);
  return (
    <div class={failure ? 'stack stale' : 'stack'} aria-busy={pending}>
      {failure && !saidAbove && (
        <Notice tone="bad" title={data ? 'What is shown may be out of date.' : 'This cannot be shown.'}>
          {failure.message}{' '}
          <button class="link" onClick={reread}>
            Try again
          </button>
        </Notice>
      )}
      {data !== undefined && children(data)}
      {data === undefined && !failure && (
        <p class="loading" role="status">
          Loading…
        </p>
      )}
    </div>
  );
}

/** Whether a reading may be taken for the present. Nothing else may say that all is well. */
export function useIsCurrent({ failure }: Reading<unknown>): boolean {
  const { lost, outage } = useContext(LiveContext);
  return !failure && !lost && !outage;
}
