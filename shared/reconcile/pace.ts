import { LRUCache } from 'lru-cache';
import { type Machine, specDigest } from '../lifecycle/machine.ts';
import { type Clock, MINUTE, SECOND, steady } from '../platform/clock.ts';
import { canonical } from '../text/json.ts';

/** With fewer, the cloud would idle while a step writes to the cluster. */
const LEAST_WIDTH = 2;
/** Calls that take this many times as long as at their best have stood in a queue. */
const CROWDED = 2;
const NOISE_MS = 50;
const WEIGHT = 0.4;
/** A cloud may be slow for reasons of its own. So the best time fades with each call, and pacing ends by itself. */
const FADE = 1.05;
const LEAST_PATIENCE_MS = 2.5 * SECOND;
/** The first step logs in and looks names up. The others would wait for that anyway. */
const FIRST_LOOK_MS = 10 * SECOND;
const RECHECK_MS = SECOND;
const IDLE_MS = MINUTE;
const MAX_FLOWS = 10_000;

/** Called as an action begins. What it returns is called if the action succeeds. */
export type Stopwatch = (kind: string) => () => void;

interface Holder {
  /** After this it is taken to hang, and nobody waits for it. */
  until: number;
}

interface Waiter {
  createdAt: number;
  turn: AbortController;
}

/** The builds of one set of credentials. */
interface Flow {
  width: number;
  holders: Set<Holder>;
  /** Oldest Machine first. */
  waiters: Waiter[];
  patienceMs: number;
  /** By kind of work and spec: a running mean of its time, and the lowest that this has been. */
  times: Map<string, { meanMs: number; bestMs: number }>;
  /** How many times their best the last few calls took. */
  slowdown: number;
  usedAt: number;
}

/**
 * Congestion control for builds. Most of a build's work is done after Nova has answered, and slows our next calls down
 * if the cloud is saturated. So builds begin one at a time, and more at once only while their calls stay quick. The
 * first Machines are then ready early.
 */
export class Pace {
  private readonly clock: Clock;
  private readonly mostWidth: number;
  private readonly flows = new LRUCache<string, Flow>({ max: MAX_FLOWS });

  constructor(clock: Clock, mostWidth: number) {
    this.clock = steady(clock);
    this.mostWidth = mostWidth;
  }

  async inTurn<T>(machine: Machine, work: (stopwatch: Stopwatch) => Promise<T>): Promise<T> {
    const flow = this.flowOf(machine);
    const holder = { until: this.clock.now() + (flow.width === 1 ? FIRST_LOOK_MS : flow.patienceMs) };
    if (hasRoom(flow)) flow.holders.add(holder);
    else await this.waitForTurn(flow, machine, holder);
    const stopwatch: Stopwatch = (kind) => {
      const began = this.clock.now();
      holder.until = began + flow.patienceMs;
      return () => {
        learn(flow, `${kind}/${specDigest(machine)}`, this.clock.now() - began);
        holder.until = this.clock.now() + flow.patienceMs;
      };
    };
    try {
      return await work(stopwatch);
    } finally {
      flow.holders.delete(holder);
      flow.usedAt = this.clock.now();
      const width = flow.slowdown > CROWDED ? Math.floor(flow.width / 2) : flow.width + 1;
      flow.width = Math.min(Math.max(width, LEAST_WIDTH), this.mostWidth);
      while (hasRoom(flow) && flow.waiters.length > 0) flow.waiters.shift()?.turn.abort();
    }
  }

  private async waitForTurn(flow: Flow, { createdAt }: Machine, holder: Holder): Promise<void> {
    const waiter = { createdAt, turn: new AbortController() };
    const { signal } = waiter.turn;
    // At once, so that the one who gives the turn sees that it is taken.
    signal.addEventListener('abort', () =>
      flow.holders.add(Object.assign(holder, { until: this.clock.now() + flow.patienceMs })),
    );
    flow.waiters.splice(flow.waiters.findLastIndex((other) => !(other.createdAt > createdAt)) + 1, 0, waiter);
    while (!signal.aborted) {
      const leftMs = Math.min(...[...flow.holders].map(({ until }) => until)) - this.clock.now();
      if (leftMs > 0) await this.clock.sleep(Math.min(leftMs, RECHECK_MS), signal);
      else for (const { turn } of flow.waiters.splice(0)) turn.abort();
    }
  }

  private flowOf({ credentials }: Machine): Flow {
    const key = canonical(credentials);
    const now = this.clock.now();
    const known = this.flows.get(key);
    if (known && (known.holders.size > 0 || now - known.usedAt < IDLE_MS)) return known;
    const flow: Flow = {
      width: 1,
      holders: new Set(),
      waiters: [],
      patienceMs: LEAST_PATIENCE_MS,
      times: new Map(),
      slowdown: 1,
      usedAt: now,
    };
    this.flows.set(key, flow);
    return flow;
  }
}

function hasRoom({ holders, width }: Flow): boolean {
  return holders.size < width;
}

function learn(flow: Flow, work: string, ms: number): void {
  const known = flow.times.get(work);
  const meanMs = known ? known.meanMs + WEIGHT * (ms + NOISE_MS - known.meanMs) : ms + NOISE_MS;
  const bestMs = Math.min((known?.bestMs ?? Infinity) * FADE, meanMs);
  flow.times.set(work, { meanMs, bestMs });
  flow.slowdown = (flow.slowdown + meanMs / bestMs) / 2;
  flow.patienceMs = Math.max(LEAST_PATIENCE_MS, 4 * ms, 0.9 * flow.patienceMs);
}
