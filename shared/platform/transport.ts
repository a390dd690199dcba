export interface TlsOptions {
  /** PEM text. Absent means the system's roots. */
  ca?: string;
  /** Trusts the system's roots as well as `ca`. */
  alsoSystemRoots?: boolean;
  cert?: string;
  key?: string;
  servername?: string;
  insecure?: boolean;
}

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  url: string;
  /** Names are lower case. */
  headers: Record<string, string>;
  /** Headers that are sent once for each value. */
  repeatedHeaders?: Record<string, string[]>;
  body?: string;
  /** Lets `send` ask for a compressed answer. The caller gets it unpacked. */
  gzip?: boolean;
  /** The most to one origin. Further requests wait for one, within their time-out. */
  connections?: number;
  /** Covers the whole exchange, a stream's too. */
  timeoutMs: number;
  signal?: AbortSignal;
  tls?: TlsOptions;
  /** Overrides the proxy settings of the environment. */
  proxy?: string;
}

export interface HttpResponse {
  status: number;
  /** Names are lower case. */
  headers: Record<string, string>;
  body: string;
}

export interface HttpStream {
  status: number;
  /** Ends when the server closes; throws a NoAnswer when the connection breaks, times out or is aborted. */
  lines: AsyncIterable<string>;
}

/** Sends each request once. It never retries and never follows a redirect. */
export interface Transport {
  send(request: HttpRequest): Promise<HttpResponse>;
  stream(request: HttpRequest): Promise<HttpStream>;
}

/** The only error a Transport throws. */
export class NoAnswer extends Error {
  /** False only when the request provably never left, so that it cannot take effect later. */
  readonly maybeSent: boolean;

  constructor(message: string, maybeSent: boolean) {
    super(message);
    this.maybeSent = maybeSent;
  }
}
