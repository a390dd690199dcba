import dns from 'node:dns';
import { once } from 'node:events';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, connect, type Server, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { generate } from 'selfsigned';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openShiftApi } from '../../../shared/machines/openshift/api.ts';
import { cloudOf } from '../../../shared/openstack/cloud.ts';
import { findImages } from '../../../shared/openstack/images.ts';
import { systemClock } from '../../../shared/platform/clock.ts';
import { HttpTransport } from '../../../shared/platform/http-transport.ts';
import { systemRandom } from '../../../shared/platform/random.ts';
import type { HttpRequest, Transport } from '../../../shared/platform/transport.ts';
import { openSession } from '../../../shared/reconcile/credentials.ts';
import { SimulatedCloud } from '../../../shared/simulator/cloud/cloud.ts';
import { sampleSecret } from '../../../shared/simulator/samples.ts';
import { CLUSTER, type Loose, NS, World } from '../../support/world.ts';

// Proxy rules treat loopback apart, so the clouds have a name. It never reaches a resolver.
const HOST = 'cloud.test';

beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy'])
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, undefined);
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((...args: Loose[]) => {
    const found = args[1].all ? [[{ address: '127.0.0.1', family: 4 }]] : ['127.0.0.1', 4];
    process.nextTick(args.at(-1), null, ...found);
  });
  return () => {
    lookup.mockRestore();
    vi.unstubAllEnvs();
  };
});

async function listen(server: Server) {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as AddressInfo).port;
}

/** A simulated cloud behind real TLS, with a certificate that nobody else has signed. */
async function privateCloud(name = HOST) {
  const { cert, private: key } = await generate(
    [
      { name: 'commonName', value: name },
      { name: 'organizationName', value: systemRandom.hex(8) },
    ],
    { keyType: 'ec', algorithm: 'sha256' },
  );
  const cloud = new SimulatedCloud({ clock: systemClock, random: systemRandom, origin: '' });
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const request = { method: incoming.method, url: cloud.origin + incoming.url, headers: incoming.headers };
    const { status, headers, body } = cloud.handle({ ...request, body: await text(incoming) } as HttpRequest);
    outgoing.writeHead(status, headers).end(body);
  });
  const port = await listen(server);
  cloud.origin = `https://${HOST}:${port}`;
  return { cloud, port, cacert: cert, 'clouds.yaml': cloud.cloudsYaml() };
}

/** Tunnels to that port only. */
async function proxyTo(port: number) {
  const tunnels: { target?: string; login?: string }[] = [];
  const proxy = createProxy().on('connect', (request, client) => {
    const upstream = connect(port, '127.0.0.1', () => {
      tunnels.push({ target: request.url, login: request.headers['proxy-authorization'] });
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    for (const end of [client, upstream])
      end.on('error', () => {}).on('close', () => [client, upstream].forEach((one) => one.destroy()));
  });
  return { tunnels, address: `127.0.0.1:${await listen(proxy)}` };
}

/** One process, whose cluster is simulated and whose clouds are reached over real sockets. */
function controller() {
  const world = new World({ start: false });
  world.network.latencyMs = 0;
  const http = new HttpTransport();
  onTestFinished(() => http.close());
  const transport: Transport = {
    send: (request) => (request.url.startsWith(CLUSTER) ? world.network : http).send(request),
    stream: (request) => world.network.stream(request),
  };
  const runtime = world.runtime({ transport, clock: systemClock });
  let secrets = 0;
  const useEveryService = async (cloudsYaml: string, cacert?: string) => {
    const secret = `cloud-${secrets++}`;
    world.cluster.create(sampleSecret(secret, { 'clouds.yaml': cloudsYaml, ...(cacert !== undefined && { cacert }) }));
    const session = await openSession(runtime, openShiftApi, NS, { namespace: NS, secret, cloudName: 'openstack' });
    const { compute, network, storage } = cloudOf(session);
    await Promise.all([compute.flavors(), network.networks({}), storage.types(), findImages(session, { field: '' })]);
    return 'reached';
  };
  return { world, useEveryService };
}

const UNTRUSTED = /Cannot reach Keystone.*self.signed certificate/;

test("a Secret's CA is trusted for its own cloud, and for no other", async () => {
  const [one, other] = await Promise.all([privateCloud(), privateCloud()]);
  const { useEveryService } = controller();
  expect(await useEveryService(one['clouds.yaml'], one.cacert)).toBe('reached');
  await expect(useEveryService(other['clouds.yaml'], one.cacert)).rejects.toThrow(UNTRUSTED);
  await expect(useEveryService(one['clouds.yaml'])).rejects.toThrow(UNTRUSTED);
  expect(await useEveryService(other['clouds.yaml'], one.cacert + '\n' + other.cacert)).toBe('reached');
});

test.each(['', ' \n', 'not a certificate'])('a CA entry of %j does not turn verification off', async (cacert) => {
  const site = await privateCloud();
  await expect(controller().useEveryService(site['clouds.yaml'], cacert)).rejects.toThrow(UNTRUSTED);
  expect(site.cloud.calls.total).toBe(0);
});

test.each([undefined, '', ' \n'])('a CA entry of %j leaves the choice of roots to the system', async (cacert) => {
  const world = new World();
  world.cluster.patch('secrets', NS, 'openstack-cloud-credentials', { data: { cacert: cacert && btoa(cacert) } });
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned');
  const toCloud = world.network.calls.filter(({ request }) => !request.url.startsWith(CLUSTER));
  expect(new Set(toCloud.map(({ request }) => JSON.stringify(request.tls)))).toEqual(new Set(['{"insecure":false}']));
});

test("the cluster's CA bundle does not shut out a cloud with a public certificate", async () => {
  const world = new World();
  const metadata = { namespace: 'openshift-config', name: 'cloud-provider-config' };
  world.cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'ca-bundle.pem': 'bundle' } });
  world.apply('worker-1');
  await world.reach('worker-1', 'Provisioned');
  const { request } = world.network.calls.find((call) => !call.request.url.startsWith(CLUSTER))!;
  expect(request.tls).toEqual({ ca: 'bundle', alsoSystemRoots: true, insecure: false });
});

test('a trusted certificate for another host is refused', async () => {
  const site = await privateCloud('other.test');
  await expect(controller().useEveryService(site['clouds.yaml'], site.cacert)).rejects.toThrow(/does not match/);
});

test("the cluster's CA bundle stands in for a blank entry, and verify: false is for that cloud only", async () => {
  const [one, other] = await Promise.all([privateCloud(), privateCloud()]);
  const { world, useEveryService } = controller();
  const metadata = { namespace: 'openshift-config', name: 'cloud-provider-config' };
  world.cluster.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'ca-bundle.pem': one.cacert } });
  expect(await useEveryService(one['clouds.yaml'], '')).toBe('reached');
  expect(await useEveryService(other['clouds.yaml'].replace('    interface:', '    verify: false\n$&'))).toBe(
    'reached',
  );
  await expect(useEveryService(other['clouds.yaml'])).rejects.toThrow(UNTRUSTED);
});

test.each(['HTTPS_PROXY', 'https_proxy'])(
  '%s carries the login and every service, with a private CA',
  async (variable) => {
    const site = await privateCloud();
    const { tunnels, address } = await proxyTo(site.port);
    vi.stubEnv(variable, `http://ops:hunter2@${address}`);
    expect(await controller().useEveryService(site['clouds.yaml'], site.cacert)).toBe('reached');

    expect(tunnels[0]).toEqual({ target: `${HOST}:${site.port}`, login: `Basic ${btoa('ops:hunter2')}` });
    // A direct connection would have had to look the name up.
    expect(vi.mocked(dns.lookup).mock.calls.filter(([host]) => host === HOST)).toEqual([]);
    await expect(controller().useEveryService(site['clouds.yaml'])).rejects.toThrow(UNTRUSTED);
  },
);

test.each([HOST, '.test', 'example.test, cloud.test', '*'])('NO_PROXY=%s goes round the proxy', async (noProxy) => {
  const site = await privateCloud();
  const { tunnels, address } = await proxyTo(site.port);
  vi.stubEnv('HTTPS_PROXY', `http://${address}`);
  vi.stubEnv('NO_PROXY', noProxy);
  expect(await controller().useEveryService(site['clouds.yaml'], site.cacert)).toBe('reached');
  expect(tunnels).toEqual([]);
  expect(vi.mocked(dns.lookup).mock.calls.map(([host]) => host)).toContain(HOST);
});
