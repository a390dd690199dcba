import { rootCertificates } from 'node:tls';
import { Agent, type Dispatcher, EnvHttpProxyAgent, request as undiciRequest } from 'undici';
import { LRUCache } from 'lru-cache';
import { obtain } from './obtain.ts';
import { type HttpRequest, type HttpResponse, type HttpStream, NoAnswer, type Transport } from './transport.ts';

const MAX_ANSWER_BYTES = 64 * 2 ** 20;
const MAX_AGENTS = 256;
const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;
const CONNECT_FAILED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT_ALTNAME_INVALID)$|CERT|VERIFY/;

/** Real HTTP, with one keep-alive pool for each combination of TLS and proxy settings. */
export class HttpTransport implements Transport {
  private readonly agents = new LRUCache<string, Dispatcher>({
    max: MAX_AGENTS,
    // It finishes the calls that it has under way.
    dispose: (agent, _key, why) => void (why === 'evict' && agent.close()),
  });

  async send(request: HttpRequest): Promise<HttpResponse> {
    const { statusCode, headers, body } = await this.open(request);
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of body as AsyncIterable<Buffer>) {
        size += chunk.length;
        refuseOversized(size);
        chunks.push(chunk);
      }
    } catch (error) {
      throw noAnswer(error, request);
    }
    return {
      status: statusCode,
      headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
      body: Buffer.concat(chunks).toString(),
    };
  }

  async stream(request: HttpRequest): Promise<HttpStream> {
    const { statusCode, body } = await this.open(request);
    return { status: statusCode, lines: linesOf(body as AsyncIterable<Buffer>, request) };
  }

  async close(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => agent.destroy()));
    this.agents.clear();
  }

  private async open(request: HttpRequest): Promise<Dispatcher.ResponseData> {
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
      const { method, headers, body } = request;
      const response = await undiciRequest(request.url, {
        method,
        headers,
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

  private agentFor({ url, tls = {}, proxy }: HttpRequest): Dispatcher {
    // As in kubectl, the environment's proxy is not for this machine's own addresses.
    const direct = !proxy && LOOPBACK.test(new URL(url).hostname);
    return obtain(this.agents, JSON.stringify([tls, proxy, direct]), () => {
      const { insecure, alsoSystemRoots, ...trust } = tls;
      const ca = trust.ca && alsoSystemRoots ? [...rootCertificates, trust.ca] : trust.ca;
      const options = { ...trust, ca, rejectUnauthorized: !insecure };
      if (direct) return new Agent({ connect: options });
      const fixedProxy = proxy ? { httpProxy: proxy, httpsProxy: proxy, noProxy: '' } : {};
      return new EnvHttpProxyAgent({ connect: options, requestTls: options, proxyTunnel: false, ...fixedProxy });
    });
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
  if (size > MAX_ANSWER_BYTES) throw new Error(`the answer is larger than ${MAX_ANSWER_BYTES / 2 ** 20} MiB`);
}

function noAnswer(error: unknown, request: HttpRequest): NoAnswer {
  const { name, code, message } = error as NodeJS.ErrnoException;
  if (name === 'TimeoutError') return new NoAnswer(`no answer within ${request.timeoutMs / 1000} s`, true);
  return new NoAnswer(message || String(code), !CONNECT_FAILED.test(String(code)));
}
