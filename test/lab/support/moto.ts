import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CreateQueueCommand, GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { MAX_RECEIVES, WORK_QUEUES } from '../../../shared/queue/queues.ts';
import type { QueueUrls } from '../../../shared/queue/sqs.ts';

const toolsDir = process.env.LAB_AWS_TOOLS || join(tmpdir(), 'machineq-lab-aws-tools');
const python = join(toolsDir, 'bin/python');
const motoServer = join(toolsDir, 'bin/moto_server');

export const MOTO_REGION = 'us-east-1';
export const MOTO_ACCOUNT = '123456789012';

/** Installs moto and cfn-lint from conda-forge, outside the checkout, unless they are there. */
export async function installAwsTools() {
  if (existsSync(motoServer) && existsSync(join(toolsDir, 'bin/cfn-lint'))) return;
  const packages = ['moto', 'flask', 'flask-cors', 'cfn-lint'];
  try {
    await promisify(execFile)('micromamba', ['create', '-q', '-y', '-p', toolsDir, '-c', 'conda-forge', ...packages]);
  } catch (cause) {
    const hint = 'Put micromamba on the PATH, or set LAB_AWS_TOOLS to a Python environment that has them.';
    throw new Error(`Cannot install ${packages.join(', ')} in ${toolsDir}. ${hint}`, { cause });
  }
}

export async function cfnLint(...args: string[]) {
  await installAwsTools();
  // The launcher that conda-forge ships is broken.
  const main = 'from cfnlint.runner import main; main()';
  const { status, stdout, stderr } = spawnSync(python, ['-c', main, ...args], { encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

export type Moto = Awaited<ReturnType<typeof startMoto>>;

/** A pretend AWS on a free loopback port. The caller stops it. */
export async function startMoto() {
  await installAwsTools();
  const server = spawn(python, [motoServer, '-H', '127.0.0.1', '-p', '0'], { stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(server, 'exit');
  const kill = () => void server.kill('SIGKILL');
  process.once('exit', kill);
  const endpoint = await new Promise<string>((resolve, reject) => {
    let said = '';
    const listen = (chunk: Buffer) => {
      const address = /Running on (http:\/\/127\.0\.0\.1:\d+)\s/.exec((said += chunk.toString()))?.[1];
      if (!address) return;
      // It logs every request, and would block on a full pipe.
      server.stderr.off('data', listen).resume();
      resolve(address);
    };
    server.stderr.on('data', listen);
    exited.then(() => reject(new Error(`moto_server did not start:\n${said}`)), reject);
  });

  const credentials = { accessKeyId: 'testing', secretAccessKey: 'testing' };
  const clientConfig = { endpoint, region: MOTO_REGION, credentials };
  const sqsClient = () => new SQSClient({ ...clientConfig, useQueueUrlAsEndpoint: false });
  return {
    endpoint,
    /** For any client of the AWS SDK. */
    clientConfig,
    sqsClient,
    /** Points a child process at moto, and away from the user's own AWS settings. */
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: MOTO_REGION,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_PROFILE: '',
      AWS_CONFIG_FILE: devNull,
      AWS_SHARED_CREDENTIALS_FILE: devNull,
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    createQueues: (prefix: string) => createQueues(sqsClient(), prefix),
    stop: async () => {
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}

/** Five empty queues, with the redrive policy that the contract asks for. */
async function createQueues(client: SQSClient, prefix: string) {
  const create = async (name: string, Attributes?: Record<string, string>) =>
    (await client.send(new CreateQueueCommand({ QueueName: `${prefix}-${name}`, Attributes }))).QueueUrl!;
  try {
    const QueueUrl = await create('dead-letter');
    const { Attributes } = await client.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }));
    const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: Attributes!.QueueArn, maxReceiveCount: MAX_RECEIVES });
    const urls: Partial<QueueUrls> = { 'dead-letter': QueueUrl };
    for (const queue of WORK_QUEUES) urls[queue] = await create(queue, { RedrivePolicy });
    return urls as QueueUrls;
  } finally {
    client.destroy();
  }
}
