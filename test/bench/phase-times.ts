import { HOUR } from '../../shared/platform/clock.ts';
import type { ApiServer } from '../contract/kubernetes-api.ts';
import { until } from '../lab/support/until.ts';

/** When each Machine first showed each phase, or was `Gone`. One watch costs less than asking again and again. */
export class PhaseTimes {
  private readonly times = new Map<string, number>();
  private readonly stop = new AbortController();
  private broken: unknown;

  static async watch({ transport, origin, token, tls }: ApiServer, machinesPath: string) {
    const phases = new PhaseTimes();
    const { lines } = await until('the Machines can be watched', async () => {
      const stream = await transport.stream({
        method: 'GET',
        url: `${origin}${machinesPath}?watch=true&resourceVersion=0&timeoutSeconds=7200`,
        headers: { authorization: `Bearer ${token}` },
        timeoutMs: 2 * HOUR,
        tls,
        signal: phases.stop.signal,
      });
      return stream.status === 200 && stream;
    });
    phases.read(lines).catch((error: unknown) => (phases.broken = error));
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

  private async read(lines: AsyncIterable<string>) {
    for await (const line of lines) {
      const { type, object } = JSON.parse(line);
      const key = `${object.metadata.name} ${type === 'DELETED' ? 'Gone' : object.status?.phase}`;
      if (!this.times.has(key)) this.times.set(key, Date.now());
    }
    throw new Error('the API server closed it');
  }
}
