import { HOUR } from '../../shared/platform/clock.ts';
import type { ApiServer, Json } from '../contract/kubernetes-api.ts';
import { until } from '../lab/support/until.ts';

/** When each Machine first showed each phase, or was `Gone`. One watch costs less than asking again and again. */
export class PhaseTimes {
  readonly providerIds = new Map<string, string>();
  private phaseOf = (machine: Json): string | undefined => machine.status?.phase;
  private readonly times = new Map<string, number>();
  private readonly stop = new AbortController();
  private version = '0';
  private broken: unknown;

  static async watch(server: ApiServer, machinesPath: string, phaseOf?: (machine: Json) => string | undefined) {
    const phases = new PhaseTimes();
    if (phaseOf) phases.phaseOf = phaseOf;
    const open = () => phases.open(server, machinesPath);
    const follow = async (lines: AsyncIterable<string>) => {
      // The API server closes a watch whose reader falls behind.
      for (; ; lines = await open()) await phases.read(lines);
    };
    follow(await open()).catch((error: unknown) => (phases.broken = error));
    return phases;
  }

  /** Waits for all of them, and gives the times in the order of the names. */
  reached(phase: string, names: string[], seconds = 1800) {
    const look = () => {
      if (this.broken) throw new Error('the watch broke', { cause: this.broken });
      const timeOf = (name: string) => this.times.get(`${name} ${phase}`);
      return names.every(timeOf) && names.map((name) => timeOf(name)!);
    };
    return until(`${names.length} Machines are ${phase}`, look, { seconds });
  }

  close() {
    this.stop.abort();
  }

  private async open({ transport, origin, token, tls }: ApiServer, machinesPath: string) {
    const url = `${origin}${machinesPath}?watch=true&resourceVersion=${this.version}`;
    const request = { url, headers: { authorization: `Bearer ${token}` }, timeoutMs: 2 * HOUR, tls };
    return until('the Machines can be watched', async () => {
      const { status, lines } = await transport.stream({ ...request, method: 'GET', signal: this.stop.signal });
      return status === 200 && lines;
    });
  }

  private async read(lines: AsyncIterable<string>) {
    for await (const line of lines) {
      const { type, object } = JSON.parse(line);
      // Version 0 begins with every Machine as it is now, as ADDED and in no order.
      this.version = type === 'ERROR' || type === 'ADDED' ? '0' : object.metadata.resourceVersion;
      if (type === 'ERROR') continue;
      const key = `${object.metadata.name} ${type === 'DELETED' ? 'Gone' : this.phaseOf(object)}`;
      if (object.spec.providerID) this.providerIds.set(object.metadata.name, object.spec.providerID);
      if (!this.times.has(key)) this.times.set(key, Date.now());
    }
  }
}
