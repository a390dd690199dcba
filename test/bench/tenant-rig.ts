import { SECOND, systemClock } from '../../shared/platform/clock.ts';
import type { rawApi } from '../contract/kubernetes-api.ts';
import { named } from '../support/named.ts';
import { eachAtOnce } from './bare-calls.ts';
import type { CloudProcess } from './cloud-process.ts';
import type { PhaseTimes } from './phase-times.ts';
import { progress, rounded, secondsSince, total } from './report.ts';
import type { TenantApi } from './tenant-apis.ts';

/** The one namespace whose Secret leads to the other cloud. */
export const VISITOR = 'visitor';
const SLICE_SECONDS = 5;
const VISITS = 5;
const BETWEEN_VISITS_MS = 8 * SECOND;
const RESOURCES =
  /resource="(\w*(machine|cluster)s|\w*(machinesets|templates|servers)|leases|secrets|configmaps|nodes|events)"/;

/** What the benchmark of many tenants runs on. */
export interface TenantRig {
  api: ReturnType<typeof rawApi>;
  kind: TenantApi;
  cloud: CloudProcess;
  otherCloud: CloudProcess;
  phases: PhaseTimes;
}

/** By the API server's own count, which includes the few watches that it keeps itself. Only it sends PUT. */
async function clusterCalls({ api }: TenantRig) {
  const metrics: string = await api.ok('GET', '/metrics');
  const resources = new Set([...metrics.matchAll(new RegExp(RESOURCES, 'g'))].map(([, name]) => name!));
  const callsOn = (name: string) =>
    total(metrics, 'apiserver_request_total', new RegExp(`[{,]resource="${name}"`), /verb="(?!PUT)/);
  return new Map([...resources].map((name) => [name, callsOn(name)]));
}

export async function atRest(rig: TenantRig, seconds: number) {
  const [began, cluster, first] = [Date.now(), await clusterCalls(rig), await rig.cloud.ask('counts')];
  let [last, busiest] = [first, 0];
  for (let passed = SLICE_SECONDS; passed <= seconds; passed += SLICE_SECONDS) {
    await systemClock.sleep(Math.max(0, began + passed * SECOND - Date.now()));
    const now = await rig.cloud.ask('counts');
    [last, busiest] = [now, Math.max(busiest, now.total - last.total)];
  }
  const [calls, minutes] = [last.total - first.total, secondsSince(began) / 60];
  const byResource = [...(await clusterCalls(rig))].map(
    ([name, count]) => [name, (count - (cluster.get(name) ?? 0)) / minutes] as const,
  );
  progress(`API server calls a minute: ${byResource.map(([name, rate]) => `${name} ${rounded(rate)}`).join(', ')}`);
  return {
    cloudCalls: calls / minutes,
    unevenness: busiest / ((calls * SLICE_SECONDS) / seconds),
    logins: last.logins - first.logins,
    clusterCalls: byResource.reduce((sum, [, rate]) => sum + rate, 0),
  };
}

/** Seconds from applying a Machine on the other cloud to its boot. */
export async function visit({ api, kind, otherCloud, phases }: TenantRig, name: string) {
  const began = Date.now();
  await kind.apply(api, VISITOR, name);
  await phases.reached('Provisioned', [name], 240);
  return secondsSince(began, (await otherCloud.ask('counts')).lastBootAt);
}

/** How much later than before the worst of a few is booted. They go on until every tenant's scan has met the hang. */
export async function delayInHang(rig: TenantRig, prefix: string) {
  await visit(rig, `${prefix}-first`);
  const usual = await visit(rig, `${prefix}-second`);
  const seconds = [];
  await rig.cloud.ask('suffer', 'hangs');
  for (const name of named(prefix, VISITS)) {
    await systemClock.sleep(BETWEEN_VISITS_MS);
    seconds.push(await visit(rig, name));
  }
  await rig.cloud.ask('recover');
  return Math.max(0, Math.max(...seconds) - usual);
}

/** No Node has their names, so each deletion must make sure that none has their provider ids. */
export async function deleteUnjoined({ api, kind, phases }: TenantRig, prefix: string, count: number) {
  const names = named(prefix, count);
  await eachAtOnce(names, (name) => kind.apply(api, VISITOR, name));
  await phases.reached('Provisioned', names, 240);
  const read = async () =>
    total(await api.ok('GET', '/metrics'), 'apiserver_response_sizes_sum', /resource="nodes"/, /verb="(LIST|GET)"/);
  const [before, began] = [await read(), Date.now()];
  await eachAtOnce(names, (name) => api.ok('DELETE', `${kind.pathOf(VISITOR)}/${name}`));
  await phases.reached('Gone', names, 240);
  return { seconds: secondsSince(began), nodeMb: ((await read()) - before) / 2 ** 20 };
}
