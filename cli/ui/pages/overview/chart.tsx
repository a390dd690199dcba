import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Overview } from '../../api.ts';
import { whenText } from '../parts/time.tsx';

/** Drawn in a box of this size, which is stretched to fit. */
const SIZE = 1000;

export function ReadyChart({ points }: { points: Overview['ready'] }): VNode {
  const [pointer, setPointer] = useState<number>();
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last || first.at === last.at) return <p class="muted">There is no history to draw yet.</p>;

  const [start, span] = [Date.parse(first.at), Date.parse(last.at) - Date.parse(first.at)];
  // Even, so that the middle line is a whole number.
  const top = 2 * Math.ceil(Math.max(1, ...points.map(({ machines }) => machines)) / 2);
  const x = (at: string): number => ((Date.parse(at) - start) / span) * SIZE;
  const y = (count: number): number => SIZE - (count / top) * SIZE;
  const steps = (series: 'ready' | 'machines'): string =>
    `M0 ${y(first[series])}${points.map((point) => `H${x(point.at)}V${y(point[series])}`).join('')}`;
  const read = pointer === undefined ? last : (points.findLast(({ at }) => x(at) <= pointer) ?? first);
  const summary = `Machines ready over time: ${first.ready} of ${first.machines} at ${whenText(start)}, and ${last.ready} of ${last.machines} now.`;

  const follow = ({ currentTarget, clientX }: PointerEvent & { currentTarget: SVGElement }): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    setPointer(((clientX - left) / width) * SIZE);
  };
  return (
    <figure class="chart">
      <figcaption>
        <span class="key ready">{read.ready} ready</span>
        <span class="key">{read.machines} in all</span>
        {pointer !== undefined && <span>{whenText(start + (pointer / SIZE) * span)}</span>}
      </figcaption>
      <div class="counts" aria-hidden="true">
        <span>{top}</span>
        <span>{top / 2}</span>
        <span>0</span>
      </div>
      <svg
        viewBox={`0 0 ${SIZE} ${SIZE}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={summary}
        onPointerMove={follow}
        onPointerLeave={() => setPointer(undefined)}
      >
        <path class="grid" d={[0, top / 2, top].map((count) => `M0 ${y(count)}H${SIZE}`).join('')} />
        <path class="area" d={`${steps('ready')}V${SIZE}H0Z`} />
        <path class="all" d={steps('machines')} />
        <path class="ready" d={steps('ready')} />
        {pointer !== undefined && <path class="pointer" d={`M${pointer} 0V${SIZE}`} />}
      </svg>
      <div class="times" aria-hidden="true">
        <span>{whenText(start)}</span>
        <span>{whenText(last.at)}</span>
      </div>
    </figure>
  );
}
