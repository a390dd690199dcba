import type { ClusterAccess, ClusterEndpoint } from '../../shared/kubernetes/client.ts';
import { type Clock, MINUTE, SECOND, steady } from '../../shared/platform/clock.ts';
import type { Log } from '../../shared/platform/log.ts';
import { type HttpRequest, NoAnswer, type Transport } from '../../shared/platform/transport.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { messageOf } from '../../shared/text/plain.ts';
import { readEmbeddedKubeconfig } from './embedded-kubeconfig.ts';

const REREAD_MS = 5 * MINUTE;
/** Each read is paid for, and a cluster that is down fails every request. */
const MIN_REREAD_MS = 5 * SECOND;
/** How long a request waits for a newer kubeconfig when it has one already. */
const PATIENCE_MS = SECOND;

export interface SecretAccessOptions {
  secretId: string;
  read: () => Promise<string | undefined>;
  clock: Clock;
  log: Log;
}

/** Reaches the cluster with the kubeconfig in a secret, and reads it again so that it can be rotated. */
export class SecretAccess {
  private readonly options: SecretAccessOptions;
  private config?: ClusterEndpoint;
  private reading?: Promise<ClusterEndpoint>;
  private readAt = 0;
  private doubted = false;
  private underWay = false;
  /** The last read outlasted our patience, so nobody waits for the next. */
  private slow = false;

  constructor(options: SecretAccessOptions) {
    this.options = options;
  }

  readonly access: ClusterAccess = () => {
    const now = steady(this.options.clock).now();
    const isDue = !this.underWay && now - this.readAt >= (this.doubted ? MIN_REREAD_MS : REREAD_MS);
    if (!this.reading || isDue) {
      [this.readAt, this.doubted] = [now, false];
      this.reading = this.config ? this.rereadBriefly() : this.reread();
    }
    return this.reading.then((read) => this.config ?? read);
  };

  /** Wraps the transport, to notice a 401, or a failure to connect such as a new certificate authority causes. */
  watching(transport: Transport): Transport {
    const watch = async <T extends { status: number }>({ url }: HttpRequest, pending: Promise<T>): Promise<T> => {
      const doubt = (): void => {
        if (this.config && new URL(url).origin === new URL(this.config.server).origin) this.doubted = true;
      };
      try {
        const answer = await pending;
        if (answer.status === 401) doubt();
        return answer;
      } catch (error) {
        if (error instanceof NoAnswer && !error.maybeSent) doubt();
        throw error;
      }
    };
    return {
      send: (request) => watch(request, transport.send(request)),
      stream: (request) => watch(request, transport.stream(request)),
    };
  }

  /** A read that takes longer goes on by itself, and serves the requests that come after it. */
  private async rereadBriefly(): Promise<ClusterEndpoint> {
    const [done, wasSlow] = [new AbortController(), this.slow];
    void this.reread().finally(() => done.abort());
    const waited = this.options.clock.sleep(PATIENCE_MS, done.signal).then(() => (this.slow = !done.signal.aborted));
    if (!wasSlow) await waited;
    return this.config!;
  }

  private async reread(): Promise<ClusterEndpoint> {
    const { secretId, read, log } = this.options;
    this.underWay = true;
    try {
      return (this.config = readEmbeddedKubeconfig((await read()) ?? ''));
    } catch (error) {
      this.doubted = true;
      const message = `The secret ${secretId} cannot be used: ${messageOf(error)}`;
      if (!this.config) throw new UserError(message);
      log.warn({ error: message }, 'keeping the last kubeconfig that could be read');
      return this.config;
    } finally {
      this.underWay = false;
    }
  }
}
