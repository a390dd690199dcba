import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { Cfn } from '../../infra/synth.ts';
import { LAMBDA_NODE, RUNTIME_CLIENT } from './runtime-client.ts';
import { nodeFlags, type SandboxOptions } from './sandbox.ts';

/** An execution environment under Lambda's own runtime client. This side of the Runtime API is all that is played. */
export class ClientSandbox {
  /** Settles when the client asks for its first invocation. */
  readonly loaded: Promise<Cfn>;
  private readonly calls = new EventEmitter();
  private readonly server = createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    void text(incoming).then(
      (body) => this.serve(incoming.url!, body, outgoing),
      () => outgoing.destroy(),
    );
  });
  private readonly started: Promise<{ child: ChildProcess; ended: Promise<unknown> }>;
  private readonly timeoutMs: number;
  private asking?: ServerResponse;
  private outcome?: { result?: Cfn; error?: string };

  constructor(options: SandboxOptions) {
    this.timeoutMs = options.timeoutSeconds * 1000;
    this.started = this.start(options);
    this.loaded = this.askedForNext();
  }

  async invoke(event: unknown): Promise<Cfn> {
    await this.loaded;
    const { child } = await this.started;
    const timer = setTimeout(() => child.kill('SIGKILL'), this.timeoutMs);
    child.kill('SIGCONT');
    this.asking!.writeHead(200, {
      // The client crashes without it.
      'Content-Type': 'application/json',
      'Lambda-Runtime-Aws-Request-Id': randomUUID(),
      'Lambda-Runtime-Deadline-Ms': Date.now() + this.timeoutMs,
      'Lambda-Runtime-Invoked-Function-Arn': 'arn:aws:lambda:us-east-1:123456789012:function:lab',
    }).end(JSON.stringify(event));
    try {
      // Lambda freezes a function when it asks for more, which is later than its answer.
      await this.askedForNext();
      if (this.outcome?.error) throw new Error(this.outcome.error);
      return this.outcome;
    } finally {
      clearTimeout(timer);
      child.kill('SIGSTOP');
    }
  }

  async stop() {
    const { child, ended } = await this.started;
    child.kill('SIGKILL');
    await ended;
    this.server.close().closeAllConnections();
  }

  private async start({ dir, env, memoryMb, onLine }: SandboxOptions) {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const child = spawn(LAMBDA_NODE, [...nodeFlags(memoryMb), RUNTIME_CLIENT], {
      cwd: dir,
      stdio: ['ignore', 'pipe', 'pipe'],
      env: {
        ...env,
        AWS_LAMBDA_RUNTIME_API: `127.0.0.1:${(this.server.address() as AddressInfo).port}`,
        AWS_EXECUTION_ENV: 'AWS_Lambda_nodejs24.x',
        AWS_LAMBDA_FUNCTION_NAME: 'lab',
        AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
        AWS_LAMBDA_FUNCTION_MEMORY_SIZE: `${memoryMb}`,
        AWS_LAMBDA_LOG_GROUP_NAME: 'lab',
        AWS_LAMBDA_LOG_STREAM_NAME: 'lab',
        LAMBDA_TASK_ROOT: dir,
      },
    });
    for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', onLine);
    return { child, ended: once(child, 'close') };
  }

  private serve(path: string, body: string, outgoing: ServerResponse) {
    if (path.endsWith('/invocation/next')) {
      this.asking = outgoing;
      return void this.calls.emit('next');
    }
    this.outcome = path.endsWith('/response') ? { result: JSON.parse(body) } : { error: body };
    outgoing.writeHead(202).end('{"status":"OK"}');
  }

  private async askedForNext() {
    const died = this.started.then(({ ended }) => ended).then((how) => `the process ended: ${how}`);
    const why = await Promise.race([once(this.calls, 'next').then(() => undefined), died]);
    if (why) throw new Error(`${why} ${this.outcome?.error ?? ''}`);
  }
}
