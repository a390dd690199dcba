import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { SECOND } from '../../../../shared/platform/clock.ts';
import { durationText } from '../../../../shared/text/duration.ts';

type Instant = string | number;

const Tick = createContext(0);
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, {
  ...{ month: 'short', day: 'numeric' },
  ...{ hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' },
});

/** Keeps the ages below it moving. */
export function Clock({ children }: { children: ComponentChildren }): VNode {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick(Date.now()), SECOND);
    return () => clearInterval(timer);
  }, []);
  return <Tick.Provider value={tick}>{children}</Tick.Provider>;
}

/** An age changes each second, which a screen reader must not announce within an alert. */
function Time({ at, words }: { at: Instant; words: (ageMs: number) => string }): VNode {
  useContext(Tick);
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={date.toISOString()} aria-live="off">
      {words(Date.now() - date.getTime())}
    </time>
  );
}

export function Age({ at }: { at: Instant }): VNode {
  return <Time at={at} words={durationText} />;
}

export function Ago({ at }: { at: Instant }): VNode {
  return <Time at={at} words={(ms) => `${durationText(ms)} ago`} />;
}

export function Due({ at }: { at: Instant }): VNode {
  return <Time at={at} words={(ms) => (ms > -SECOND ? 'now' : `in ${durationText(-ms)}`)} />;
}

/** In the reader's own time zone. */
export function When({ at }: { at: Instant }): VNode {
  return <Time at={at} words={() => whenText(at)} />;
}

export function whenText(at: Instant): string {
  return DAY_AND_TIME.format(new Date(at));
}
