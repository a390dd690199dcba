import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { DescribeSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Cfn } from '../../infra/synth.ts';
import { type Moto, MOTO_ACCOUNT, MOTO_REGION } from '../support/moto.ts';

export interface AwsCall {
  role: string;
  action: string;
  resource: string;
  allowed: boolean;
}

function matches(patterns: string | string[], value: string) {
  const toRegExp = (pattern: string) =>
    new RegExp(
      `^${pattern
        .replace(/[^\w*?]/g, '\\$&')
        .replaceAll('*', '.*')
        .replaceAll('?', '.')}$`,
    );
  return [patterns].flat().some((pattern) => toRegExp(pattern).test(value));
}

function allows(statements: Cfn[], action: string, resource: string) {
  return statements.some(({ Effect, Action, Resource, ...rest }) => {
    if (Effect !== 'Allow' || Object.keys(rest).length > 0) throw new Error('only a plain Allow is evaluated here');
    return matches(Action, action) && matches(Resource, resource);
  });
}

/** Stands before moto, which allows everything, and holds each caller to its role. The access key names the role. */
export async function startIamGate(moto: Moto, statementsOf: (role: string) => Cfn[]) {
  const calls: AwsCall[] = [];
  const secrets = new SecretsManagerClient(moto.clientConfig);

  const resourceOf = async ({ QueueUrl, SecretId, TopicArn, RequestItems }: Cfn) => {
    if (RequestItems)
      return `arn:aws:dynamodb:${MOTO_REGION}:${MOTO_ACCOUNT}:table/${Object.keys(RequestItems).join()}`;
    if (TopicArn) return TopicArn;
    if (QueueUrl) return `arn:aws:sqs:${MOTO_REGION}:${MOTO_ACCOUNT}:${QueueUrl.split('/').pop()}`;
    return SecretId ? (await secrets.send(new DescribeSecretCommand({ SecretId }))).ARN! : 'unknown';
  };

  const serve = async (incoming: IncomingMessage, outgoing: ServerResponse) => {
    const { authorization = '', 'x-amz-target': target, 'content-type': type = '' } = incoming.headers;
    const [role = '', , , service] = /Credential=([^,]+)/.exec(authorization)?.[1]?.split('/') ?? [];
    const body = await text(incoming);
    // SNS takes a form, where the others take JSON and name the action in a header.
    const form = target ? undefined : Object.fromEntries(new URLSearchParams(body));
    // A batch call needs the permission of its single form.
    const action = `${service}:${String(target ?? form?.Action)
      .split('.')
      .pop()!
      .replace(/Batch$/, '')}`;
    const call: AwsCall = { role, action, resource: 'unknown', allowed: false };
    try {
      call.resource = await resourceOf(form ?? JSON.parse(body));
      call.allowed = allows(statementsOf(role), action, call.resource);
    } finally {
      calls.push(call);
    }
    if (!call.allowed) {
      const refusal = { __type: 'AccessDeniedException', message: `${role} is not authorized to perform ${action}` };
      return outgoing.writeHead(403, { 'content-type': type }).end(JSON.stringify(refusal));
    }
    const headers = { authorization, 'content-type': type, ...(target && { 'x-amz-target': String(target) }) };
    const answer = await fetch(moto.endpoint, { method: 'POST', headers, body });
    const answerBody = await answer.text();
    outgoing.writeHead(answer.status, { 'content-type': form ? 'text/xml' : type }).end(answerBody);
  };

  const server = createServer({ keepAliveTimeout: 3_600_000 }, (incoming, outgoing) => {
    serve(incoming, outgoing).catch(() => outgoing.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    close() {
      server.close();
      server.closeAllConnections();
      secrets.destroy();
    },
  };
}
export type IamGate = Awaited<ReturnType<typeof startIamGate>>;
