import { type Controller, findControllers } from '../shared/operations/controllers.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { QueuesInPod, type SqsAddress } from '../shared/reconcile/queue-address.ts';
import type { QueueUrls } from '../shared/queue/sqs.ts';
import type { Runtime } from '../shared/reconcile/runtime.ts';
import { canonical, same } from '../shared/text/json.ts';
import { quoted } from '../shared/text/plain.ts';
import { explicitEndpoint, loadSqsSdk, type QueuePlace, regionOf } from './open-queues.ts';
import type { ClusterOptions } from './options.ts';
import { ownPod } from './own-pod.ts';
import { shellWord } from './views/words.ts';

/** The SDK puts any word into a host's name, and `s3` would make it that of somebody's bucket. */
const REGION = /^[a-z]{2,4}(-[a-z]+)+-\d+$/;

/** Where the controller says that its queues are. `byDefault` holds where it says nothing. `words` is the command as typed. */
export async function findQueues(
  runtime: Runtime,
  options: ClusterOptions,
  words: readonly string[],
  byDefault: QueuePlace,
): Promise<QueuePlace> {
  const { found } = await findControllers(runtime);
  const running = found.some(({ alive }) => alive) ? found.filter(({ alive }) => alive) : found;
  const distinct = [...new Map(running.map((one) => [canonical(one.queues ?? {}), one])).values()];
  if (distinct.length > 1) {
    const leases = distinct.map(leaseText).join(' and ');
    throw new UserError(`${leases} name different queues. Choose with --state-dir, --stack or --queue-url.`);
  }
  const [controller] = distinct;
  const address = controller?.queues;
  if (!controller || !address) return byDefault;
  if ('urls' in address) return { ...address, urls: await checkedUrls(address.urls, leaseText(controller)) };

  const { stateDir, pod } = address;
  if (pod && !same(pod, ownPod()))
    throw new QueuesInPod(`${pod.namespace}/${pod.name}`, execLine(runtime, options, words, pod, stateDir));
  // Opening a queue may move a damaged file aside, so the cluster does not get to choose among this host's folders.
  if (same({ stateDir }, byDefault)) return byDefault;
  throw new UserError(`The controller's queue is a folder on its host. There, pass --state-dir ${shellWord(stateDir)}`);
}

/** `--queue-url` says nothing of a history, but the controller that uses those queues does. */
export async function withControllersHistory(runtime: Runtime, { urls }: SqsAddress): Promise<SqsAddress> {
  const { found } = await findControllers(runtime);
  const addresses = found.flatMap(({ queues }) => (queues && 'urls' in queues ? [queues] : []));
  return addresses.find((address) => same(address.urls, urls)) ?? { urls };
}

function leaseText({ lease }: Controller): string {
  return `Lease ${lease.namespace}/${lease.name}`;
}

/** Whoever may write the Lease chose these, and requests to them are signed with the operator's credentials. */
async function checkedUrls(urls: QueueUrls, source: string): Promise<QueueUrls> {
  const endpoint = explicitEndpoint();
  const origins = [
    ...(endpoint && URL.canParse(endpoint) ? [new URL(endpoint).origin] : []),
    ...(await originsOfSqs(regionOf({ urls }))),
  ];
  const foreign = Object.values(urls).find((url) => !origins.includes(new URL(url).origin));
  if (foreign === undefined) return urls;
  throw new UserError(
    `${source} names a queue at ${quoted(new URL(foreign).origin)}, which is not SQS. If you trust it, set AWS_ENDPOINT_URL_SQS or pass --queue-url.`,
  );
}

async function originsOfSqs(Region: string | undefined): Promise<string[]> {
  if (Region === undefined || !REGION.test(Region)) return [];
  const client = new (await loadSqsSdk()).SQSClient({ region: Region });
  const origin = (UseFIPS: boolean, UseDualStack: boolean): string[] => {
    try {
      return [client.config.endpointProvider({ Region, UseFIPS, UseDualStack }).url.origin];
    } catch {
      // Not every partition has every kind of endpoint.
      return [];
    }
  };
  const origins = [false, true].flatMap((fips) => [...origin(fips, false), ...origin(fips, true)]);
  client.destroy();
  return origins;
}

function execLine(
  { namespace }: Runtime,
  options: ClusterOptions,
  words: readonly string[],
  pod: { namespace: string; name: string },
  stateDir: string,
): string {
  // These two choose the cluster, so they go to kubectl. In the pod they would mean nothing.
  const outside = (['kubeconfig', 'context'] as const).flatMap((flag) =>
    options[flag] === undefined ? [] : [`--${flag}=${options[flag]}`],
  );
  const inside = words.filter(
    (word, at) => !/^--(kubeconfig|context)(=|$)/.test(word) && !/^--(kubeconfig|context)$/.test(words[at - 1] ?? ''),
  );
  const scope = namespace === undefined || options.namespace ? [] : [`--namespace=${namespace}`];
  return [
    ...['kubectl', ...outside, 'exec', '-it', '-n', pod.namespace, pod.name, '--'],
    ...['machineq', ...inside, ...scope, `--state-dir=${stateDir}`],
  ]
    .map(shellWord)
    .join(' ');
}
