import { Trouble } from '../lifecycle/causes.ts';
import type { MachineApi } from '../machines/machine-api.ts';
import { SECOND } from '../platform/clock.ts';
import { messageOf } from '../text/plain.ts';
import { authorityIn, holdRivalLease, raiseAlarm } from './authority.ts';
import type { Runtime } from './runtime.ts';

const CHECK_MS = 10 * SECOND;

interface Place {
  api: MachineApi;
  namespace: string;
  /** Why machineq stands by there. */
  standingBy?: string;
  acted?: boolean;
}

/** The forwarder's side of sharing a cluster: it holds the rival's Lease if asked to, and knows where not to send work. */
export class AuthorityKeeper {
  private readonly runtime: Runtime;
  private readonly resumed: () => void;
  private readonly places = new Map<string, Place>();
  private nap = new AbortController();

  constructor(runtime: Runtime, resumed: () => void) {
    this.runtime = runtime;
    this.resumed = resumed;
    const { apis, namespace } = runtime;
    if (namespace !== undefined) for (const api of apis) this.include(api, namespace);
  }

  include(api: MachineApi, namespace: string): void {
    const key = `${api.name}/${namespace}`;
    if (this.places.has(key)) return;
    this.places.set(key, { api, namespace });
    this.nap.abort();
  }

  /** Only saves messages: each function checks for itself. */
  standsBy(api: string, namespace: string): boolean {
    return this.places.get(`${api}/${namespace}`)?.standingBy !== undefined;
  }

  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.nap.abort(), { once: true });
    while (!signal.aborted) {
      this.nap = new AbortController();
      for (const place of this.places.values()) await this.check(place);
      if (!signal.aborted) await this.runtime.clock.sleep(CHECK_MS, this.nap.signal);
    }
  }

  private async check(place: Place): Promise<void> {
    const { runtime } = this;
    const { api, namespace, standingBy } = place;
    // The watch reports an unreachable cluster already.
    const complain = (doing: string) => (error: unknown) => {
      const level = error instanceof Trouble && error.code === 'ClusterUnavailable' ? 'debug' : 'error';
      runtime.log[level]({ namespace }, `Cannot ${doing}: ${messageOf(error)}`);
    };
    if (runtime.policy.takeOver)
      await holdRivalLease(runtime, api, namespace).catch(complain("hold the stock controller's Lease"));
    try {
      const authority = await authorityIn(runtime, api, namespace);
      // Only the forwarder that sees it happen, or each scheduled one would say it again.
      if (!authority.acts && authority.lapsed && place.acted) await raiseAlarm(runtime, namespace, authority.why);
      place.acted = authority.acts;
      place.standingBy = authority.acts ? undefined : authority.why.message;
      if (place.standingBy === standingBy) return;
      if (!authority.acts)
        return runtime.log.warn({ namespace, code: authority.why.code }, `Standing by: ${authority.why.message}`);
      runtime.log.info({ namespace }, 'no longer standing by');
      this.resumed();
    } catch (error) {
      complain('tell who is in charge')(error);
    }
  }
}
