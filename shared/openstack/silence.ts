import { TransientError } from '../errors/errors.ts';
import { type Clock, SECOND, steady } from '../platform/clock.ts';
import { type HttpRequest, type HttpResponse, NoAnswer, type Transport } from '../platform/transport.ts';
import { Breaker } from './breaker.ts';
import type { Service } from './faults.ts';

/** Just under the time that a connection has to open. Whatever fails sooner, such as a bad CA, holds nobody up. */
const TIMED_OUT_MS = 9 * SECOND;
const MIN_PATIENCE_MS = 2 * SECOND;
/** Times as long as the cloud took over its last read. */
const PATIENCE_FACTOR = 3;
const FRESH_MS = SECOND;
/** Each test of a silent service holds an invocation for its patience, so they are well apart. */
const PAUSE_AFTER_CUT_MS = 20 * SECOND;

/** Lets one invocation at a time wait for a cloud that is silent. Neither method rejects. */
export interface Turns {
  take(cloud: string): Promise<boolean>;
  giveBack(cloud: string): Promise<void>;
}

export interface Caller {
  /** Stands for one set of credentials. */
  who: object;
  service: Service;
  /** A write is never cut short. A knock only shows that the service is there, and not how long its reads take. */
  kind: 'read' | 'write' | 'knock';
}

interface ServiceState {
  breaker: Breaker;
  answeredAt: number;
  /** Since then. Each counts once, so that one tenant's heavy lists are not taken for an outage. */
  timedOut: WeakSet<object>;
}

/**
 * Notices that a cloud's service has stopped answering, whichever credentials ask. With `Turns`, it also keeps such a
 * cloud from holding every invocation: one waits in full, in case the cloud is only slow, and the others end their reads.
 */
export class Silence {
  private readonly clock: Clock;
  private readonly cloud: string;
  private readonly turns: () => Turns | undefined;
  private readonly services = new Map<Service, ServiceState>();
  private lastReadMs = 0;
  /** The calls of one invocation share its turn. */
  private turn: { granted: Promise<boolean>; users: number } | undefined;

  constructor(clock: Clock, cloud: string, turns: () => Turns | undefined) {
    this.clock = steady(clock);
    this.cloud = cloud;
    this.turns = turns;
  }

  breakerOf(service: Service): Breaker {
    return this.stateOf(service).breaker;
  }

  /** A write that hangs would hold its invocation to the end, and this service has not been heard from just now. */
  callsForKnock(service: Service): boolean {
    const isKnownSlow = this.lastReadMs > MIN_PATIENCE_MS;
    return this.turns() !== undefined && !isKnownSlow && this.clock.now() - this.stateOf(service).answeredAt > FRESH_MS;
  }

  /** Sends a call that the service's breaker has admitted, and reports to that. */
  async send(transport: Transport, request: HttpRequest, caller: Caller): Promise<HttpResponse> {
    const turns = this.turns();
    if (!turns) return this.observe(transport, request, caller);
    const state = this.stateOf(caller.service);
    // A write that would test a silent service needs the turn before it is sent.
    if (caller.kind === 'write' && state.breaker.isDown) {
      return this.withTurn(turns, (granted) => {
        if (granted) return this.observe(transport, request, caller);
        state.breaker.withdraw();
        throw new NoAnswer('it has stopped answering', false);
      });
    }

    const [cut, over] = [new AbortController(), new AbortController()];
    const cancel = (): void => cut.abort();
    request.signal?.addEventListener('abort', cancel);
    if (request.signal?.aborted) cancel();
    const patienceMs = Math.max(MIN_PATIENCE_MS, PATIENCE_FACTOR * this.lastReadMs);
    const answer = this.observe(transport, { ...request, signal: cut.signal }, caller);
    const ended = Promise.allSettled([answer]).then(() => {
      request.signal?.removeEventListener('abort', cancel);
      over.abort();
    });
    await this.silentFor(patienceMs, state, over.signal);
    if (over.signal.aborted) return answer;
    return this.withTurn(turns, async (granted) => {
      if (granted || caller.kind === 'write' || over.signal.aborted) return answer;
      cancel();
      await ended;
      const words = `no answer within ${Math.round(patienceMs / SECOND)} s, and another invocation already waits for one`;
      state.breaker.open(unreachable(caller.service, request, words, PAUSE_AFTER_CUT_MS));
      throw new NoAnswer(words, true);
    });
  }

  private async observe(transport: Transport, request: HttpRequest, caller: Caller): Promise<HttpResponse> {
    const { who, service, kind } = caller;
    const state = this.stateOf(service);
    const sentAt = this.clock.now();
    try {
      const response = await transport.send(request);
      Object.assign(state, { answeredAt: this.clock.now(), timedOut: new WeakSet() });
      if (kind === 'read') this.lastReadMs = state.answeredAt - sentAt;
      state.breaker.report();
      return response;
    } catch (error) {
      const timedOut = this.clock.now() - sentAt >= TIMED_OUT_MS && !request.signal?.aborted;
      if (error instanceof NoAnswer && timedOut && state.answeredAt <= sentAt) {
        const cause = unreachable(service, request, error.message);
        if (state.breaker.isDown || this.turns()) state.breaker.open(cause);
        else if (!state.timedOut.has(who)) state.breaker.report(cause);
        state.timedOut.add(who);
      } else state.breaker.withdraw();
      throw error;
    }
  }

  /** Ends when the service has answered no call at all for this long. */
  private async silentFor(ms: number, state: ServiceState, signal: AbortSignal): Promise<void> {
    for (let leftMs = ms; leftMs > 0 && !signal.aborted; leftMs = state.answeredAt + ms - this.clock.now())
      await this.clock.sleep(leftMs, signal);
  }

  private async withTurn<T>(turns: Turns, work: (granted: boolean) => Promise<T>): Promise<T> {
    const turn = (this.turn ??= { granted: turns.take(this.cloud), users: 0 });
    turn.users++;
    const granted = await turn.granted;
    try {
      return await work(granted);
    } finally {
      if (--turn.users === 0) {
        this.turn = undefined;
        if (granted) await turns.giveBack(this.cloud);
      }
    }
  }

  private stateOf(service: Service): ServiceState {
    const state = this.services.get(service) ?? {
      breaker: new Breaker(this.clock),
      answeredAt: -Infinity,
      timedOut: new WeakSet(),
    };
    this.services.set(service, state);
    return state;
  }
}

function unreachable(service: Service, { url }: HttpRequest, words: string, retryAfterMs?: number): TransientError {
  return new TransientError('CloudUnavailable', `Cannot reach ${service} at ${new URL(url).origin}: ${words}.`, {
    retryAfterMs,
  });
}
