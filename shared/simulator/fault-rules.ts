import type { HttpRequest, HttpResponse } from '../platform/transport.ts';

export type Fault =
  /** The connection is refused. */
  | { kind: 'refuse' }
  /** No effect, and no answer until the caller gives up. */
  | { kind: 'hang' }
  /** No effect, and this answer. */
  | { kind: 'answer'; response: HttpResponse }
  /** Takes effect, and then the connection breaks. */
  | { kind: 'lose-answer' }
  /** Takes effect, but this is the answer. */
  | { kind: 'replace-answer'; response: HttpResponse }
  /** No answer until the caller gives up. Takes effect `afterMs` after it was sent. */
  | { kind: 'late-effect'; afterMs: number }
  /** Reaches the server this much later, even if the caller has given up by then. */
  | { kind: 'delay'; ms: number };

export interface FaultRule {
  when: (request: HttpRequest) => boolean;
  /** How many requests it strikes. Absent means all, until it is removed. */
  times?: number;
  fault: Fault;
}

/** What becomes of one request. */
export interface Fate {
  fault?: Fault['kind'];
  delayMs: number;
  takesEffect: boolean;
  answer: 'genuine' | 'refused' | 'reset' | 'silence' | HttpResponse;
}

const UNHARMED: Fate = { delayMs: 0, takesEffect: true, answer: 'genuine' };

export class FaultRules {
  private readonly rules = new Set<Required<FaultRule>>();

  /** Returns a function that removes the rule. */
  inject({ when, times = Infinity, fault }: FaultRule): () => void {
    const rule = { when, times, fault };
    if (times > 0) this.rules.add(rule);
    return () => void this.rules.delete(rule);
  }

  clear(): void {
    this.rules.clear();
  }

  /** The oldest rule that matches decides, and spends one of its times. */
  fateOf(request: HttpRequest): Fate {
    for (const rule of this.rules) {
      if (!rule.when(request)) continue;
      if (--rule.times <= 0) this.rules.delete(rule);
      return { ...UNHARMED, ...harmOf(rule.fault), fault: rule.fault.kind };
    }
    return UNHARMED;
  }
}

function harmOf(fault: Fault): Partial<Fate> {
  switch (fault.kind) {
    case 'refuse':
      return { takesEffect: false, answer: 'refused' };
    case 'hang':
      return { takesEffect: false, answer: 'silence' };
    case 'answer':
      return { takesEffect: false, answer: fault.response };
    case 'lose-answer':
      return { answer: 'reset' };
    case 'replace-answer':
      return { answer: fault.response };
    case 'late-effect':
      return { delayMs: fault.afterMs, answer: 'silence' };
    case 'delay':
      return { delayMs: fault.ms };
  }
}
