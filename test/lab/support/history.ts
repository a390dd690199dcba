import { HOUR } from '../../../shared/platform/clock.ts';
import type { Json } from '../../contract/kubernetes-api.ts';
import type { Site } from './site.ts';
import { until } from './until.ts';

/** Every version that a site's Machines have had, from a watch: looking now and then would miss some. */
export class History {
  readonly versions: Json[] = [];
  private readonly stop = new AbortController();
  private reading: Promise<unknown> = Promise.resolve();

  static async record({ apiServer: { transport, origin, token, tls }, machinesPath }: Site) {
    const history = new History();
    const { signal } = history.stop;
    // The server answers 429 while the cache of a new CRD is starting.
    const { status, lines } = await until('the Machines can be watched', async () => {
      const stream = await transport.stream({
        method: 'GET',
        // Version 0 starts at once, where "the latest" waits for the server's cache to catch up with etcd.
        url: `${origin}${machinesPath}?watch=true&resourceVersion=0`,
        headers: { authorization: `Bearer ${token}` },
        timeoutMs: HOUR,
        tls,
        signal,
      });
      return stream.status !== 429 && stream;
    });
    if (status !== 200) throw new Error(`cannot watch the Machines: HTTP ${status}`);
    const read = async () => {
      for await (const line of lines) history.versions.push(JSON.parse(line).object);
      throw new Error('the API server closed the watch');
    };
    history.reading = read().catch((error: unknown) => (signal.aborted ? undefined : error));
    return history;
  }

  /** In order, without repeats. */
  phases(name: string): string[] {
    const phases = this.versions.flatMap(({ metadata, status }) => (metadata.name === name && status?.phase) || []);
    return phases.filter((phase, index) => phase !== phases[index - 1]);
  }

  /** Throws if the watch broke, since the history then has a gap. */
  async close() {
    this.stop.abort();
    const cause = await this.reading;
    if (cause) throw new Error('the history of the Machines is incomplete', { cause });
  }
}
