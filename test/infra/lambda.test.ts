import { afterEach, describe, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { CloudWatchMeter } from '../../functions/lambda/cloudwatch-meter.ts';
import { eksAccess } from '../../functions/lambda/eks-access.ts';
import { readEmbeddedKubeconfig } from '../../functions/lambda/embedded-kubeconfig.ts';
import { SecretAccess } from '../../functions/lambda/secret-access.ts';
import { readVariable, Settings } from '../../functions/lambda/settings.ts';
import { parseKubeconfig } from '../../shared/kubernetes/kubeconfig.ts';
import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { SimulatedNetwork } from '../support/simulated-network.ts';
import { VirtualClock } from '../support/virtual-clock.ts';

const CLUSTER = 'https://cluster.test';
const CLOUD = 'https://cloud.test';
const CERTIFICATE_TEXT = '-----BEGIN CERTIFICATE-----';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

describe('a kubeconfig in a secret', () => {
  const kubeconfig = (user: object, cluster = {}) =>
    stringify({
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
      clusters: [{ name: 'c', cluster: { server: CLUSTER, ...cluster } }],
      users: [{ name: 'u', user }],
    });

  function setUp(text = kubeconfig({ token: 'old' })) {
    const clock = new VirtualClock();
    const network = new SimulatedNetwork({ clock });
    for (const origin of [CLUSTER, CLOUD])
      network.attach(origin, { handle: () => ({ status: 401, headers: {}, body: '' }) });
    const read = vi.fn(async () => text);
    const secret = new SecretAccess({ secretId: 'prod', read, clock, log: silentLog });
    return {
      clock,
      network,
      read,
      token: async () => (await secret.access()).headers.authorization,
      rotate: () => read.mockResolvedValue(kubeconfig({ token: 'new' })),
      call: (url: string, how: 'send' | 'stream' = 'send') =>
        secret.watching(network)[how]({ method: 'GET', url, headers: {}, timeoutMs: SECOND }),
    };
  }

  test.each([
    kubeconfig({ token: 't' }, { 'certificate-authority-data': btoa(CERTIFICATE_TEXT), 'tls-server-name': 'api' }),
    kubeconfig({ 'client-certificate-data': btoa(CERTIFICATE_TEXT), 'client-key-data': btoa('-----BEGIN KEY-----') }),
    kubeconfig({ token: 't' }, { 'insecure-skip-tls-verify': true, 'proxy-url': 'http://proxy.test:3128' }),
  ])('kubeconfig %# means what it means to the commands', async (text) => {
    const { tls, ...rest } = await parseKubeconfig(text, 'sample').access();
    expect(readEmbeddedKubeconfig(text)).toEqual({ ...rest, tls: { ...tls, insecure: tls?.insecure || undefined } });
  });

  test('is read once for many requests, and again after five minutes', async () => {
    const { clock, read, token, rotate } = setUp();
    await Promise.all([token(), token()]);
    rotate();
    await clock.advance(4 * MINUTE);
    expect(await token()).toBe('Bearer old');
    await clock.advance(MINUTE);
    expect(await token()).toBe('Bearer new');
    expect(read).toHaveBeenCalledTimes(2);
  });

  test.each(['send', 'stream'] as const)("is read again soon after the cluster's 401 to a %s", async (how) => {
    const { clock, token, rotate, call } = setUp();
    await token();
    rotate();
    await call(CLUSTER, how);
    expect(await token(), 'not for every refused request').toBe('Bearer old');
    await clock.advance(5 * SECOND);
    expect(await token()).toBe('Bearer new');
  });

  test("is read again when the cluster cannot be connected to, but not for a cloud's 401", async () => {
    const { clock, network, token, rotate, call } = setUp();
    await token();
    rotate();
    await clock.advance(MINUTE);
    await call(CLOUD);
    expect(await token()).toBe('Bearer old');
    network.detach(CLUSTER);
    await expect(call(CLUSTER)).rejects.toThrow('ECONNREFUSED');
    expect(await token()).toBe('Bearer new');
  });

  test('the last good one outlasts an outage of Secrets Manager, and a botched rotation', async () => {
    const { clock, read, token, rotate } = setUp();
    await token();
    read.mockRejectedValueOnce(new Error('throttled')).mockResolvedValueOnce('{');
    rotate();
    const seen = [];
    for (const ms of [5 * MINUTE, 5 * SECOND, 5 * SECOND]) seen.push(await clock.advance(ms).then(token));
    expect(seen).toEqual(['Bearer old', 'Bearer old', 'Bearer new']);
  });

  test('while Secrets Manager hangs, the one in hand serves after one short wait, and a late answer is taken', async () => {
    const { clock, read, token, rotate } = setUp();
    await token();
    await clock.advance(5 * MINUTE);
    read.mockImplementation(() => clock.sleep(30 * SECOND).then(() => Promise.reject(new Error('timed out'))));
    const first = token();
    await clock.advance(SECOND);
    expect(await first).toBe('Bearer old');
    // These would never end if they waited, as nothing moves the clock meanwhile.
    for (let looks = 0; looks < 10; looks++) expect(await clock.advance(10 * SECOND).then(token)).toBe('Bearer old');
    expect(read).toHaveBeenCalledTimes(5);

    read.mockImplementation(() => clock.sleep(10 * SECOND).then(() => kubeconfig({ token: 'late' })));
    expect(await clock.advance(MINUTE).then(token)).toBe('Bearer old');
    expect(await clock.advance(10 * SECOND).then(token)).toBe('Bearer late');
    rotate();
    await clock.advance(5 * MINUTE).then(token);
    expect(await clock.advance(SECOND).then(token)).toBe('Bearer new');
  });

  test.each([
    [kubeconfig({ exec: { command: 'aws' } }), 'has "exec", but a Lambda function has no plugins'],
    [kubeconfig({ 'auth-provider': { name: 'oidc' } }), 'has "auth-provider"'],
    [kubeconfig({ tokenFile: 'token' }), 'has "tokenFile"'],
    [kubeconfig({ password: 'hunter2' }), 'neither a token nor a client certificate'],
    [kubeconfig({ token: 'hunter2' }, { server: 'cluster.test' }), 'clusters[0].cluster.server'],
    [kubeconfig({ token: 'hunter2' }).replace('user: u', 'user: v'), 'no user named "v"'],
    [kubeconfig({ token: 'hunter2' }, { 'certificate-authority': 'ca.pem' }), 'has "certificate-authority"'],
    ['{"token": "hunter2"}', 'must hold the text of a kubeconfig'],
    ['token: "hunter2', 'not valid YAML'],
  ])('unusable secret %# is refused without being quoted, until it is mended', async (text, why) => {
    const { clock, token, rotate } = setUp(text);
    const message = await token().catch((error) => error.message);
    expect(message).toContain('The secret prod cannot be used');
    expect(message).toContain(why);
    expect(message).not.toContain('hunter2');
    rotate();
    expect(await clock.advance(5 * SECOND).then(token)).toBe('Bearer new');
  });
});

test('an EKS token is signed as botocore signs it, and renewed well within its 15 minutes', async () => {
  const clock = new VirtualClock(Date.UTC(2026, 0, 1));
  const stsHost = 'sts.eu-west-1.amazonaws.com';
  const certificateAuthority = btoa(CERTIFICATE_TEXT);
  const access = eksAccess(
    { kind: 'eks', name: 'prod', endpoint: CLUSTER, certificateAuthority, region: 'eu-west-1', stsHost },
    { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'secret', sessionToken: 'to/ken+=' },
    clock,
  );
  const signedUrl = async () => {
    const [, encoded] = /^Bearer k8s-aws-v1\.([\w-]+)$/.exec((await access()).headers.authorization!)!;
    return new URL(Buffer.from(encoded!, 'base64url').toString());
  };
  expect(await access()).toMatchObject({ server: CLUSTER, tls: { ca: CERTIFICATE_TEXT } });
  const url = await signedUrl();
  expect(url.host).toBe(stsHost);
  // From botocore's SigV4QueryAuth, given the same request. EKS refuses any further parameter.
  expect(Object.fromEntries(url.searchParams)).toEqual({
    Action: 'GetCallerIdentity',
    Version: '2011-06-15',
    'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
    'X-Amz-Credential': 'AKIDEXAMPLE/20260101/eu-west-1/sts/aws4_request',
    'X-Amz-Date': '20260101T000000Z',
    'X-Amz-Expires': '60',
    'X-Amz-SignedHeaders': 'host;x-k8s-aws-id',
    'X-Amz-Security-Token': 'to/ken+=',
    'X-Amz-Signature': 'd1241e0985dae2a968a1513d8576766353e8693cde90d9d7acaab29af2564c1b',
  });
  await clock.advance(5 * MINUTE);
  expect((await signedUrl()).searchParams.get('X-Amz-Date')).toBe('20260101T000500Z');
});

test('metrics wait for a flush and have one dimension, but a heartbeat goes at once', () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const lines = () => write.mock.calls.map(([line]) => JSON.parse(String(line)));
  const meter = new CloudWatchMeter('ops/east');
  meter.flush();
  meter.step('create', 'retry');
  for (const status of ['200', '404', '503', 'none']) meter.cloudCall('compute', 'GET', status, 40);
  meter.phaseReached('Provisioning', 1000);
  meter.phaseReached('Running', 90_000);
  expect(lines()).toEqual([]);
  meter.flush();
  meter.heartbeat();
  const CloudWatchMetrics = [expect.objectContaining({ Namespace: 'machineq', Dimensions: [['service']] })];
  const envelope = { _aws: { Timestamp: expect.any(Number), CloudWatchMetrics }, service: 'ops/east' };
  expect(lines()).toEqual([
    { ...envelope, Steps: 1, StepRetries: 1, CloudLatency: [40, 40, 40, 40], CloudErrors: [1, 1], TimeToRunning: 90 },
    { ...envelope, Heartbeats: 1 },
  ]);
});

test('counts go at once when they change, else once a minute, and a reason is written only while it is open', async () => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const taken = () => write.mock.calls.splice(0).map(([line]) => JSON.parse(String(line)));
  const clock = new VirtualClock();
  const meter = new CloudWatchMeter('ops/east', clock);
  meter.fleet({ phases: { Running: 3, Failed: 5 }, problems: { LoginFailed: 1, ServerError: 2 } });
  const by = (...names: string[]) => ({ service: 'ops/east', _aws: { CloudWatchMetrics: [{ Dimensions: [names] }] } });
  expect(taken()).toMatchObject([
    { ...by('service'), MachinesRunning: 3, MachinesFailed: 5, MachinesNew: 0, OpenProblems: 3 },
    { ...by('service', 'reason'), reason: 'LoginFailed', OpenProblems: 1 },
    { ...by('service', 'reason'), reason: 'ServerError', OpenProblems: 2 },
  ]);
  for (let seconds = 0; seconds <= 60; seconds += 10) {
    meter.fleet({ phases: { Running: 8 }, problems: {} });
    await clock.advance(10 * SECOND);
  }
  expect(taken()).toMatchObject(Array(2).fill({ ...by('service'), MachinesRunning: 8, OpenProblems: 0 }));

  meter.cloudScanned('machines/secret/openstack', 90_000);
  meter.letterSent('failed');
  meter.letterSent('poison');
  meter.deliveryFailed();
  meter.notificationFailed();
  meter.historyLost(3);
  meter.flush();
  expect(taken()).toMatchObject([
    { ScanAge: 90, PoisonLetters: 1, DeliveriesFailed: 1, NotificationsFailed: 1, HistoryLost: 3 },
  ]);
});

test.each([
  ['', 'SETTINGS is not set, or is not JSON'],
  ['{"policy":{"bootGraceMs":"2m"}}', 'SETTINGS is invalid: policy.bootGraceMs'],
  ['{"policy":{},"namspace":"a"}', 'namspace'],
])('the settings %j are refused', (text, message) => {
  vi.stubEnv('SETTINGS', text);
  expect(() => readVariable('SETTINGS', Settings)).toThrow(message);
});
