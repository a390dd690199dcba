import type { V1ResourceAttributes, V1SubjectAccessReview } from '@kubernetes/client-node';
import * as z from 'zod';
import { TransientError } from '../../errors/errors.ts';
import { NotServed } from '../../kubernetes/client.ts';
import { INFRASTRUCTURES } from '../../machines/openshift/cluster-config.ts';
import { type Feature, featuresOfApis, type Mode, permissionsOf } from '../../machines/permissions.ts';
import { allFinished } from '../../platform/concurrency.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { fail, ok, type Result, warn } from './check.ts';

export interface Account {
  namespace: string;
  name: string;
}

const Review = z.object({ status: z.object({ allowed: z.boolean() }) });

/** Asks about the caller, or about a ServiceAccount. A review stores nothing. */
export async function isAllowed(
  { kube }: Runtime,
  resourceAttributes: V1ResourceAttributes,
  account?: Account,
): Promise<boolean> {
  const apiVersion = 'authorization.k8s.io/v1';
  const kind = account ? 'SubjectAccessReview' : 'SelfSubjectAccessReview';
  const who = account && {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ['system:serviceaccounts', `system:serviceaccounts:${account.namespace}`, 'system:authenticated'],
  };
  const review: V1SubjectAccessReview = { apiVersion, kind, spec: { resourceAttributes, ...who } };
  return (await kube.create({ apiVersion, plural: `${kind.toLowerCase()}s` }, review, Review)).status.allowed;
}

export async function checkRights(runtime: Runtime, mode: Mode, account?: Account): Promise<Result[]> {
  const { namespace, policy } = runtime;
  const features = await featuresOf(runtime);
  const permissions = permissionsOf({
    mode,
    features,
    namespace,
    allowedSecretNamespaces: policy.allowedSecretNamespaces,
  });
  const who = account ? `ServiceAccount ${account.namespace}/${account.name}` : 'The caller';
  const answers = await allFinished(
    permissions.flatMap(({ verbs, why, optional, ...what }) =>
      verbs.map(async (verb) => {
        if (await isAllowed(runtime, { ...what, verb }, account)) return undefined;
        const resource = `${what.resource}${what.group && `.${what.group}`}${what.subresource ? `/${what.subresource}` : ''}`;
        const where = what.namespace ? `in ${what.namespace}` : 'in the whole cluster';
        const named = what.name ? ` named ${what.name}` : '';
        const message = `${who} cannot ${verb} ${resource}${named} ${where}, which is needed to ${why}.`;
        return (optional ? warn : fail)({ code: 'ClusterForbidden', message });
      }),
    ),
  );
  const denied = answers.filter((answer) => answer !== undefined);
  return denied.length > 0 ? denied : [ok(`${who} has all ${answers.length} rights that a ${mode} needs.`)];
}

async function featuresOf({ kube, apis, policy }: Runtime): Promise<Feature[]> {
  const infrastructure = await kube
    .get({ ...INFRASTRUCTURES, name: 'cluster' }, z.unknown())
    .catch((error: unknown) => {
      if (error instanceof NotServed || (error instanceof TransientError && error.code === 'ClusterForbidden'))
        return undefined;
      throw error;
    });
  const wanted: [Feature, unknown][] = [
    ['openshift-config', infrastructure && apis.some(({ name }) => name === 'openshift')],
    ['link-nodes', policy.linkNodes],
    ['protect-secrets', policy.protectSecrets],
    ['take-over', policy.takeOver],
  ];
  return [...featuresOfApis(apis), ...wanted.filter(([, isOn]) => isOn).map(([feature]) => feature)];
}
