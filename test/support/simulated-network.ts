import type { Clock } from '../../shared/platform/clock.ts';
import {
  type HttpRequest,
  type HttpResponse,
  type HttpStream,
  NoAnswer,
  type Transport,
} from '../../shared/platform/transport.ts';
import { type Fate, type Fault, type FaultRule, FaultRules } from '../../shared/simulator/fault-rules.ts';
import { LineChannel } from '../../shared/simulator/line-channel.ts';
import type { SimulatedServer } from '../../shared/simulator/loopback.ts';

export type { Fault, FaultRule } from '../../shared/simulator/fault-rules.ts';

export interface Call {
  sentAt: number;
  request: HttpRequest;
  fault?: Fault['kind'];
  /** What the caller was answered. Absent while it waits, and if it never was. */
  status?: number;
}

/** How one kind of exchange, plain or streamed, gets its answer. */
interface Exchange<Answer> {
  ask(server: SimulatedServer): Answer;
  /** Has the effect of `ask`, for a caller who will not hear the answer. */
  askUnheard(server: SimulatedServer): void;
  convert(response: HttpResponse): Answer;
}

/** Carries requests to simulated servers on the injected clock, and harms the ones that a rule picks. */
export class SimulatedNetwork implements Transport {
  /** Spent on the way to the server. At 0, a call completes without the clock moving. */
  latencyMs = 0;
  /** Turn off for long runs, as the log keeps every request. */
  logging = true;
  readonly calls: Call[] = [];
  private readonly clock: Clock;
  private readonly servers = new Map<string, SimulatedServer>();
  private readonly faults = new FaultRules();

  constructor({ clock }: { clock: Clock }) {
    this.clock = clock;
  }

  /** Replaces any server at that origin. An origin with no server refuses connections. */
  attach(origin: string, server: SimulatedServer): void {
    this.servers.set(new URL(origin).origin, server);
  }

  detach(origin: string): void {
    this.servers.delete(new URL(origin).origin);
  }

  /** Returns a function that removes the rule. */
  inject(rule: FaultRule): () => void {
    return this.faults.inject(rule);
  }

  clearFaults(): void {
    this.faults.clear();
  }

  send(request: HttpRequest): Promise<HttpResponse> {
    const ask = (server: SimulatedServer): HttpResponse => server.handle(request);
    return this.carry(request, { ask, askUnheard: ask, convert: (response) => response });
  }

  stream(request: HttpRequest): Promise<HttpStream> {
    const deadline = this.clock.now() + request.timeoutMs;
    const convert = ({ status, body }: HttpResponse): HttpStream => ({ status, lines: LineChannel.of(body) });
    return this.carry(request, {
      ask: (server) =>
        server.watch ? this.relay(server.watch(request), request, deadline) : convert(server.handle(request)),
      // A watch that nobody reads changes nothing.
      askUnheard: (server) => void (server.watch ?? server.handle(request)),
      convert,
    });
  }

  private async carry<Answer extends { status: number }>(
    request: HttpRequest,
    exchange: Exchange<Answer>,
  ): Promise<Answer> {
    if (request.signal?.aborted) throw gaveUp(request);
    const fate = this.faults.fateOf(request);
    const call: Call = { sentAt: this.clock.now(), request, fault: fate.fault };
    if (this.logging) this.calls.push(call);

    const { origin, host } = new URL(request.url);
    const server = this.servers.get(origin);
    if (!server || fate.answer === 'refused') {
      if (this.latencyMs > 0) await this.clock.sleep(Math.min(this.latencyMs, request.timeoutMs), request.signal);
      throw new NoAnswer(`connect ECONNREFUSED ${host}`, false);
    }

    const travelMs = this.latencyMs + fate.delayMs;
    const landUnheard = (): void => {
      const remainingMs = call.sentAt + travelMs - this.clock.now();
      if (fate.takesEffect) void this.clock.sleep(remainingMs).then(() => exchange.askUnheard(server));
    };
    if (fate.answer === 'silence' || travelMs >= request.timeoutMs) {
      landUnheard();
      await this.clock.sleep(request.timeoutMs, request.signal);
      throw gaveUp(request);
    }
    if (travelMs > 0) await this.clock.sleep(travelMs, request.signal);
    if (request.signal?.aborted) {
      // Giving up does not call back what is already on its way.
      landUnheard();
      throw gaveUp(request);
    }

    const answer = arrive(fate, server, exchange);
    call.status = answer.status;
    return answer;
  }

  /** Passes a stream on until it ends, the reader leaves, the caller aborts or the time is up. */
  private relay({ status, lines }: HttpStream, request: HttpRequest, deadline: number): HttpStream {
    const source = lines[Symbol.asyncIterator]();
    const channel = new LineChannel();
    const giveUp = (): void => channel.cut(gaveUp(request));
    request.signal?.addEventListener('abort', giveUp);
    void this.clock.sleep(deadline - this.clock.now(), channel.closed).then(() => {
      request.signal?.removeEventListener('abort', giveUp);
      if (!channel.closed.aborted) giveUp();
      return source.return?.();
    });
    const pump = async (): Promise<void> => {
      for (let line = await source.next(); !line.done; line = await source.next()) channel.write(line.value);
    };
    pump().then(
      () => channel.close(),
      (error: Error) => channel.close(error),
    );
    return { status, lines: channel };
  }
}

function arrive<Answer>({ answer, takesEffect }: Fate, server: SimulatedServer, exchange: Exchange<Answer>): Answer {
  if (answer === 'genuine') return exchange.ask(server);
  if (takesEffect) exchange.askUnheard(server);
  if (typeof answer === 'object') return exchange.convert(answer);
  throw new NoAnswer('other side closed', true);
}

function gaveUp({ signal, timeoutMs }: HttpRequest): NoAnswer {
  return new NoAnswer(signal?.aborted ? 'This operation was aborted' : `no answer within ${timeoutMs / 1000} s`, true);
}
