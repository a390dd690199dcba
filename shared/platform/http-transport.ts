import { createSecureContext, type SecureContext } from 'node:tls';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { Agent, type Dispatcher, ProxyAgent, request as undiciRequest } from 'undici';
import { LRUCache } from 'lru-cache';
import { obtain } from './obtain.ts';
import { proxyFromEnvironment, proxyUrl } from './proxy.ts';
import { systemRoots } from './system-roots.ts';
import {
  type HttpRequest,
  type HttpResponse,
  type HttpStream,
  NoAnswer,
  type TlsOptions,
  type Transport,
} from './transport.ts';

const MAX_ANSWER_BYTES = 64 * 2 ** 20;
const MAX_AGENTS = 256;
const TOO_LARGE = `the answer is larger than ${MAX_ANSWER_BYTES / 2 ** 20} MiB`;
const CONNECT_FAILED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT_ALTNAME_INVALID)$|CERT|VERIFY/;

/** Real HTTP, with one keep-alive pool for each combination of TLS and proxy settings. */
export class HttpTransport implements Transport {
  private readonly agents = new LRUCache<string, Dispatcher>({
    max: MAX_AGENTS,
    // It finishes the calls that it has under way.
    dispose: (agent, _key, why) => void (why === 'evict' && agent.close()),
  });
  private roots?: string[];

  async send(request: HttpRequest): Promise<HttpResponse> {
    const { statusCode, headers, body } = await this.open(request, request.gzip ? { 'accept-encoding': 'gzip' } : {});
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of body as AsyncIterable<Buffer>) {
        size += chunk.length;
        refuseOversized(size);
        chunks.push(chunk);
      }
      const packed = request.gzip && size > 0 && headers['content-encoding'] === 'gzip';
      return {
        status: statusCode,
        headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
        body: (packed ? await unpack(Buffer.concat(chunks)) : Buffer.concat(chunks)).toString(),
      };
    } catch (error) {
      throw noAnswer(error, request);
    }
  }

  async stream(request: HttpRequest): Promise<HttpStream> {
    const { statusCode, body } = await this.open(request);
    return { status: statusCode, lines: linesOf(body as AsyncIterable<Buffer>, request) };
  }

  async close(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => agent.destroy()));
    this.agents.clear();
  }

  private async open(request: HttpRequest, ownHeaders = {}): Promise<Dispatcher.ResponseData> {
    // Node may collect an AbortSignal.timeout() that only AbortSignal.any() refers to, so this owns its timer.
    const abort = new AbortController();
    const cancel = (): void => abort.abort();
    const timer = setTimeout(() => abort.abort(new DOMException('', 'TimeoutError')), request.timeoutMs);
    const finish = (): void => {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', cancel);
    };
    request.signal?.addEventListener('abort', cancel);
    if (request.signal?.aborted) cancel();
    try {
      const { method, headers, repeatedHeaders, body } = request;
      const response = await undiciRequest(request.url, {
        method,
        headers: { ...headers, ...repeatedHeaders, ...ownHeaders },
        body,
        signal: abort.signal,
        dispatcher: this.agentFor(request),
        headersTimeout: 0,
        bodyTimeout: 0,
      });
      response.body.once('close', finish);
      return response;
    } catch (error) {
      finish();
      throw noAnswer(error, request);
    }
  }

  private agentFor({ url, tls = {}, proxy: fixedProxy, connections }: HttpRequest): Dispatcher {
    const target = new URL(url);
    const proxy = fixedProxy || proxyFromEnvironment(target);
    return obtain(this.agents, JSON.stringify([tls, proxy, target.protocol, connections]), () => {
      const { servername, insecure } = tls;
      const secureContext = target.protocol === 'https:' ? this.secureContext(tls) : undefined;
      const connect = { secureContext, servername, rejectUnauthorized: !insecure };
      if (!proxy) return new Agent({ connect, connections });
      const uri = proxyUrl(proxy);
      if (!uri) throw new NoAnswer("the proxy's address is not an http, https or socks5 URL", false);
      const proxyTls = uri.startsWith('https:')
        ? { secureContext: this.secureContext({ ca: tls.ca, alsoSystemRoots: true }) }
        : undefined;
      return new ProxyAgent({ uri, requestTls: connect, proxyTls, proxyTunnel: false, connections });
    });
  }

  /** One for each pool: left to itself, Node would parse every CA again for each connection. */
  private secureContext({ ca, alsoSystemRoots, cert, key, insecure }: TlsOptions): SecureContext {
    const roots = !insecure && (!ca || alsoSystemRoots) ? (this.roots ??= systemRoots()) : [];
    try {
      // As in Go, a trusted CA ends the chain, whether or not it is a root.
      return createSecureContext({ ca: ca ? [...roots, ca] : roots, cert, key, allowPartialTrustChain: true });
    } catch (error) {
      throw new NoAnswer(`the client certificate or its key cannot be used (${(error as Error).message})`, false);
    }
  }
}

async function unpack(packed: Buffer): Promise<Buffer> {
  try {
    return await promisify(gunzip)(packed, { maxOutputLength: MAX_ANSWER_BYTES });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const problem = code === 'ERR_BUFFER_TOO_LARGE' ? TOO_LARGE : `the answer is not valid gzip (${message})`;
    throw new Error(problem, { cause: error });
  }
}

async function* linesOf(body: AsyncIterable<Buffer>, request: HttpRequest): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let partial = '';
  try {
    for await (const chunk of body) {
      const lines = decoder.decode(chunk, { stream: true }).split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? '';
      refuseOversized(partial.length);
      yield* lines.filter(Boolean);
    }
  } catch (error) {
    throw noAnswer(error, request);
  }
  if (partial) yield partial;
}

function refuseOversized(size: number): void {
  if (size > MAX_ANSWER_BYTES) throw new Error(TOO_LARGE);
}

function noAnswer(error: unknown, request: HttpRequest): NoAnswer {
  if (error instanceof NoAnswer) return error;
  const { name, code, message } = error as NodeJS.ErrnoException;
  if (name === 'TimeoutError') return new NoAnswer(`no answer within ${request.timeoutMs / 1000} s`, true);
  return new NoAnswer(message || String(code), !CONNECT_FAILED.test(String(code)));
}
