import { isLabelValue } from '../../kubernetes/objects.ts';
import type { ApiChoice } from '../../machines/apis.ts';
import { MACHINEQ_MACHINES, OPENSTACK_MACHINES } from '../../machines/cluster-api/kinds.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import { UserError } from '../../platform/user-error.ts';
import type { Json } from '../../text/json.ts';
import { compareWithQuota, type QuotaLine } from '../quota.ts';
import type { Source } from '../validate/manifests.ts';
import { resolveAll } from '../validate/resolve-all.ts';
import type { CloudEntry } from './cloud-entry.ts';
import { clusterApiMachine } from './cluster-api.ts';
import type { Naming } from './first-machine.ts';
import { offersOf } from './offers.ts';
import { openShiftMachine } from './openshift.ts';
import type { Asker } from './questions.ts';
import { secretOf, userDataContent } from './secrets.ts';
import { chooseServer, type ServerWishes } from './server-choices.ts';

export const CLUSTER_RULE = 'Give up to 63 letters, digits and "-_.".';
const OPENSHIFT_USER_DATA = 'worker-user-data';
/** Nothing owns the Secret, so `clusterctl move` would leave it behind. */
const MOVE_LABELS = { 'clusterctl.cluster.x-k8s.io/move': 'true' };

export interface InitWishes extends ServerWishes {
  api: ApiChoice;
  name: string;
  namespace: string;
  single: boolean;
  replicas: number;
  cluster?: string;
  userData?: Source;
  userDataSecret?: string;
}

export interface InitResult {
  /** The Secrets, and then the Machine, set or template. */
  objects: Json[];
  /** The quotas that it would exceed. */
  short: QuotaLine[];
  notes: string[];
}

/** Chooses from what the cloud offers, and looks the result up as the controller would. It changes nothing. */
export async function init(
  cloud: Cloud,
  entry: CloudEntry & { ca?: string },
  wishes: InitWishes,
  asker?: Asker,
): Promise<InitResult> {
  const { api, name, namespace, single, replicas } = wishes;
  const forOpenShift = api === 'openshift';
  const userData = wishes.userData && userDataContent(wishes.userData);
  const server = await chooseServer(await offersOf(cloud), wishes, { forOpenShift, asker });
  const cluster = wishes.cluster ?? (forOpenShift ? await askCluster(asker) : undefined);
  const userDataSecret = userData
    ? `${name}-user-data`
    : (wishes.userDataSecret ?? (forOpenShift ? await askUserData(asker) : undefined));

  // Not OpenShift's own openstack-cloud-credentials, which applying this would overwrite.
  const credentials = { secret: `${name}-cloud-credentials`, cloudName: entry.name };
  const naming: Naming = { name, namespace, cluster, single, replicas, credentials, userDataSecret };
  const { object, serverSpec } = forOpenShift
    ? openShiftMachine(naming, server)
    : clusterApiMachine(api === 'machineq' ? MACHINEQ_MACHINES : OPENSTACK_MACHINES, naming, server);
  const { spec, faults } = await resolveAll(cloud, name, serverSpec);
  if (!spec) throw new UserError(faults.join(' '));
  const quotas = await compareWithQuota(cloud, [{ spec, count: replicas }]);

  const secrets = [
    secretOf(
      { name: credentials.secret, namespace, labels: forOpenShift ? undefined : MOVE_LABELS },
      { stringData: { 'clouds.yaml': entry.cloudsYaml, cacert: entry.ca } },
    ),
    ...(userData ? [secretOf({ name: userDataSecret, namespace }, userData)] : []),
  ];
  const noUserData = `It has no user data, so its server will boot but no Node will join. On OpenShift, pass --user-data-secret ${OPENSHIFT_USER_DATA}.`;
  return {
    objects: [...secrets, object],
    short: quotas.filter(({ verdict }) => verdict === 'exceeded'),
    notes: [...entry.notes, ...(forOpenShift && !userDataSecret ? [noUserData] : [])],
  };
}

async function askCluster(asker?: Asker): Promise<string> {
  if (!asker) throw new UserError('Pass --cluster.');
  return asker.ask("The cluster's id (on OpenShift, its infrastructureName)", (answer) => {
    if (answer && isLabelValue(answer)) return answer;
    throw new UserError(CLUSTER_RULE);
  });
}

async function askUserData(asker?: Asker): Promise<string | undefined> {
  return asker?.ask(`Boot with OpenShift's Secret ${OPENSHIFT_USER_DATA}? [Y/n]`, (answer = 'y') => {
    if (!/^(y|yes|n|no)$/i.test(answer)) throw new UserError('Answer y or n.');
    return /^y/i.test(answer) ? OPENSHIFT_USER_DATA : undefined;
  });
}
