import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { Busy, KubeClient, MAX_CONNECTIONS } from '../../../shared/kubernetes/client.ts';
import { loadKubeconfig } from '../../../shared/kubernetes/kubeconfig.ts';
import { PODS } from '../../../shared/kubernetes/objects.ts';
import { evict } from '../../../shared/kubernetes/pods.ts';
import { commandIn } from '../../compatibility/command.ts';
import { kubeconfigFile, kubeconfigText } from '../../support/kubeconfigs.ts';
import { realTransport, stubServer } from '../../support/stub-server.ts';
import { World } from '../../support/world.ts';

const clientOf = (cluster: object) =>
  new KubeClient(realTransport(), loadKubeconfig(kubeconfigFile(kubeconfigText({}, cluster))).access);

async function refusing(status: number, times: number, retryAfter?: string, body = '') {
  let calls = 0;
  const server = await stubServer((_, response) => {
    if (++calls > times) response.end('"served"');
    else response.writeHead(status, retryAfter ? { 'retry-after': retryAfter } : {}).end(body);
  });
  const pauses: number[] = [];
  const kube = clientOf({ server });
  return { kube, pauses, patient: kube.patient({ now: () => 0, sleep: async (ms) => void pauses.push(ms) }) };
}

test('a command outlasts a 429 to any of its calls', async () => {
  const world = new World({ start: false });
  world.apply('worker-1');
  const send = world.network.send.bind(world.network);
  const seen = new Set<string>();
  vi.spyOn(world.network, 'send').mockImplementation(async (request) => {
    if (seen.has(request.url)) return send(request);
    seen.add(request.url);
    return { status: 429, headers: { 'retry-after': '1' }, body: 'Too many requests' };
  });
  const { stdout, stderr } = await commandIn(world)('status');
  expect(stdout + stderr).not.toContain('429');
  expect(stdout).toContain('worker-1');
});

test.each([
  [429, '3', [3000, 3000]],
  [429, undefined, [1000, 1000]],
  [503, '2', [2000, 2000]],
])('a patient read waits out HTTP %i with a Retry-After of %s', async (status, retryAfter, expected) => {
  const { patient, pauses } = await refusing(status, 2, retryAfter);
  expect(await patient.get(PODS, z.string())).toBe('served');
  expect(pauses).toEqual(expected);
});

test.each([
  ['1', 10],
  ['25', 2],
  ['3600', 0],
])('with a Retry-After of %s, patience ends after %i pauses', async (retryAfter, count) => {
  const { patient, pauses } = await refusing(429, Infinity, retryAfter);
  await expect(patient.get(PODS, z.string())).rejects.toThrow(Busy);
  expect(pauses).toHaveLength(count);
});

test("a step's call, a write that met a 5xx and an eviction are sent once", async () => {
  await expect((await refusing(429, 1, '1')).kube.get(PODS, z.string())).rejects.toThrow(Busy);
  await expect((await refusing(504, 1, '1')).patient.create(PODS, {}, z.string())).rejects.toThrow('HTTP 504');
  const { patient, pauses } = await refusing(429, 1, '10', '{"message":"It would violate the disruption budget."}');
  expect(JSON.stringify(await evict(patient, { namespace: 'a', name: 'b', uid: 'c' }))).toContain('disruption budget');
  expect(pauses).toEqual([]);
});

test.each([
  [{}, 'packed'],
  [{ 'disable-compression': true }, 'plain'],
])('with the cluster settings %j, an answer comes %s', async (settings, expected) => {
  const server = await stubServer(({ headers }, response) => {
    if (headers['accept-encoding'] !== 'gzip') response.end('"plain"');
    else response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('"packed"'));
  });
  expect(await clientOf({ server, ...settings }).get(PODS, z.string())).toBe(expected);
});

test('only so many calls are in flight at once, and the others follow', async () => {
  const held: (() => void)[] = [];
  const ports = new Set<number | undefined>();
  let holding = true;
  const server = await stubServer((request, response) => {
    ports.add(request.socket.remotePort);
    if (holding) held.push(() => response.end('"served"'));
    else response.end('"served"');
  });
  const kube = clientOf({ server });
  const read = (_: unknown, index: number) => kube.get({ ...PODS, namespace: 'a', name: `pod-${index}` }, z.string());
  const answers = Promise.all(Array.from({ length: 3 * MAX_CONNECTIONS }, read));
  await expect.poll(() => held.length).toBeGreaterThanOrEqual(MAX_CONNECTIONS);
  holding = false;
  for (const answer of held) answer();
  expect(new Set(await answers)).toEqual(new Set(['served']));
  expect(ports.size).toBe(MAX_CONNECTIONS);
});
