import { type KubeClient, NotServed, refusal } from '../kubernetes/client.ts';
import { machineqMachineApi, openStackMachineApi } from './cluster-api/api.ts';
import type { MachineApi } from './machine-api.ts';
import { openShiftApi } from './openshift/api.ts';

/** What `--api` can be, and the kinds that each choice serves. */
export const API_CHOICES = {
  openshift: [openShiftApi],
  'cluster-api': [openStackMachineApi, machineqMachineApi],
  /** For beside a running CAPO, whose own kind must then be left alone. */
  machineq: [machineqMachineApi],
} as const satisfies Record<string, readonly MachineApi[]>;

export type ApiChoice = keyof typeof API_CHOICES;
export const API_NAMES = Object.keys(API_CHOICES) as ApiChoice[];

/** Cluster API's core drains and links the Nodes, and CAPO's Lease is also that of its other controllers. */
export const OPENSHIFT_ONLY_SETTINGS = ['takeOver', 'linkNodes', 'drainDeadline'] as const;

/** A cluster may lack an optional kind, but not all of them. Throws what the cluster says against listing them. */
export async function requireServed(
  kube: KubeClient,
  apis: readonly MachineApi[],
  { namespace, selector }: { namespace?: string; selector?: string },
): Promise<void> {
  const absent: string[] = [];
  for (const { resource, optional } of apis) {
    const target = { ...resource, namespace };
    const response = await kube.send('GET', target, { query: { limit: '1', labelSelector: selector } });
    if (response.status === 200) continue;
    const error = refusal(response, 'list', target);
    if (!(optional && error instanceof NotServed)) throw error;
    absent.push(resource.kind);
  }
  if (absent.length < apis.length) return;
  const what = absent.length > 1 ? `neither ${absent.join(' nor ')}` : `no ${absent.join()}`;
  const advice = '"machineq manifests --api machineq --crds" prints the CRD of MachineqMachine.';
  throw new NotServed('ClusterRejected', `The cluster serves ${what}. ${advice}`);
}
