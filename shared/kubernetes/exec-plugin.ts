import { spawn } from 'node:child_process';
import { dirname, resolve, sep } from 'node:path';
import { isatty } from 'node:tty';
import * as z from 'zod';
import { type Clock, MINUTE } from '../platform/clock.ts';
import { decodeText } from '../text/decode.ts';
import { parseJson } from '../text/json.ts';
import { plain, quoted } from '../text/plain.ts';
import { firstIssue } from '../text/schema-errors.ts';
import type { ClusterEndpoint } from './client.ts';
import type { Cluster, Exec } from './kubeconfig-format.ts';

/** Long enough for a login in a browser. Every call to the cluster waits for the plugin, so it must end. */
const UNATTENDED_LIMIT_MS = 5 * MINUTE;
const MAX_OUTPUT_BYTES = 2 ** 20;

const ExecCredential = z.object({
  apiVersion: z.string(),
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
  }),
});

interface Credential {
  token?: string;
  certificate?: { cert: string; key: string };
  expiresAt: number;
}

/** A kubeconfig's credential plugin, run as client-go runs it. What it prints is never quoted. */
export class ExecPlugin {
  private readonly exec: Exec;
  private readonly command: string;
  private readonly cluster: Cluster;
  private readonly clock: Clock;
  private held?: Credential;
  private running?: Promise<Credential>;

  constructor(exec: Exec, source: string, cluster: Cluster, clock: Clock) {
    this.exec = exec;
    // A bare name is looked up in PATH.
    const isPath = exec.command.includes('/') || exec.command.includes(sep);
    this.command = isPath ? resolve(dirname(source), exec.command) : exec.command;
    this.cluster = cluster;
    this.clock = clock;
  }

  async signIn(endpoint: ClusterEndpoint): Promise<ClusterEndpoint> {
    const credential = await this.credential(endpoint);
    return {
      ...endpoint,
      headers: { ...endpoint.headers, ...(credential.token && { authorization: `Bearer ${credential.token}` }) },
      tls: { ...endpoint.tls, ...credential.certificate },
      // A late 401 to an older credential says nothing of the present one.
      refused: () => {
        if (this.held === credential) this.held = undefined;
      },
    };
  }

  private async credential(endpoint: ClusterEndpoint): Promise<Credential> {
    if (this.held && this.clock.now() < this.held.expiresAt) return this.held;
    return (this.running ??= this.run(endpoint)
      .then((output) => (this.held = this.credentialIn(output)))
      .finally(() => (this.running = undefined)));
  }

  private async run(endpoint: ClusterEndpoint): Promise<Buffer> {
    const { apiVersion, args = [], env = [], interactiveMode, provideClusterInfo } = this.exec;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive)
      throw this.failure('has interactiveMode: Always, but standard input is not a terminal');
    const spec = { cluster: provideClusterInfo ? this.clusterInfo(endpoint) : undefined, interactive };
    const child = spawn(this.command, args, {
      env: {
        ...process.env,
        ...Object.fromEntries(env.map(({ name, value = '' }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
      },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    const kill = (): void => void child.kill('SIGKILL');
    const ended = new AbortController();
    process.once('exit', kill);
    try {
      return await new Promise<Buffer>((done, fail) => {
        const chunks: Buffer[] = [];
        let size = 0;
        child.on('error', (error) => fail(this.notStarted(error)));
        child.stdout.on('data', (chunk: Buffer) => {
          chunks.push(chunk);
          if ((size += chunk.length) > MAX_OUTPUT_BYTES) fail(this.failure('printed more than 1 MiB'));
        });
        child.on('close', (code, signal) => {
          if (code === 0) done(Buffer.concat(chunks));
          else fail(this.failure(signal ? `was ended by ${signal}` : `failed with exit code ${code}`));
        });
        if (interactive) return;
        const late = `did not finish within ${UNATTENDED_LIMIT_MS / MINUTE} minutes`;
        void this.clock.sleep(UNATTENDED_LIMIT_MS, ended.signal).then(() => fail(this.failure(late)));
      });
    } finally {
      ended.abort();
      process.off('exit', kill);
      if (child.pid !== undefined) kill();
      child.stdout?.destroy();
    }
  }

  private clusterInfo({ server, tls, proxy }: ClusterEndpoint): object {
    const { extensions, 'disable-compression': uncompressed } = this.cluster;
    return {
      server,
      'tls-server-name': tls?.servername,
      'insecure-skip-tls-verify': tls?.insecure || undefined,
      'certificate-authority-data': tls?.ca && Buffer.from(tls.ca).toString('base64'),
      'proxy-url': proxy,
      'disable-compression': uncompressed || undefined,
      config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
    };
  }

  private credentialIn(output: Buffer): Credential {
    const { data, error } = ExecCredential.safeParse(parseJson(decodeText(output)));
    if (error) throw this.failure(`did not print an ExecCredential in JSON (${firstIssue(error)})`);
    if (data.apiVersion !== this.exec.apiVersion)
      throw this.failure(`answered in ${quoted(data.apiVersion)}, but the kubeconfig asks for ${this.exec.apiVersion}`);
    const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = data.status;
    if (!cert !== !key) throw this.failure('gave only one of a client certificate and its key');
    if (!token && !cert) throw this.failure('gave neither a token nor a client certificate');
    return {
      token: token?.trim(),
      certificate: cert && key ? { cert, key } : undefined,
      expiresAt: expirationTimestamp ? Date.parse(expirationTimestamp) : Infinity,
    };
  }

  private notStarted({ code }: NodeJS.ErrnoException): Error {
    if (code !== 'ENOENT') return this.failure(`cannot be started (${code})`);
    const hint = plain(this.exec.installHint ?? '', 600).replace(/\.$/, '');
    return this.failure(`was not found${hint && `. ${hint}`}`);
  }

  private failure(what: string): Error {
    return new Error(`the plugin ${quoted(this.command)} ${what}.`);
  }
}
