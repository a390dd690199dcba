import { existsSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { openShiftCrds } from '../../shared/machines/openshift/crds.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { HttpTransport } from '../../shared/platform/http-transport.ts';
import { type ApiServer, type Json, rawApi } from '../contract/kubernetes-api.ts';

export const CRDS_PATH = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const UPSTREAM = join(import.meta.dirname, '../../../shared/upstream/crds');
const UPSTREAM_FILES = [
  'machine.openshift.io_machines.yaml',
  'machine.openshift.io_machinesets.yaml',
  'config.openshift.io_infrastructures.yaml',
];
const MAX_LOOKS = 300;

/** machineq only reads this kind, so it ships no definition. The tests need one to put the cluster's VIPs in. */
const INFRASTRUCTURE_STAND_IN: V1CustomResourceDefinition = parse(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: infrastructures.config.openshift.io }
spec:
  group: config.openshift.io
  scope: Cluster
  names: { kind: Infrastructure, plural: infrastructures }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
`);

/** The lab's API server, as its administrator. The caller closes the transport. */
export function labApiServer(): ApiServer & { transport: HttpTransport } {
  const labDir = process.env.LAB_DIR || join(tmpdir(), 'machineq-lab');
  const { clusters, users } = parse(readFileSync(join(labDir, 'kubernetes/kubeconfig'), 'utf8'));
  const { server, 'certificate-authority': caFile } = clusters[0].cluster;
  return {
    transport: new HttpTransport(),
    origin: server,
    token: users[0].user.token,
    tls: { ca: readFileSync(caFile, 'utf8') },
  };
}

/** OpenShift's own definitions where a copy lies beside the checkout, and otherwise ours. */
export async function installCrds() {
  const upstream = () => UPSTREAM_FILES.map((file) => parse(readFileSync(join(UPSTREAM, file), 'utf8')));
  await applyCrds(existsSync(UPSTREAM) ? upstream() : [...openShiftCrds, INFRASTRUCTURE_STAND_IN]);
}

/** Resolves once the server lists their resources. */
export async function applyCrds(definitions: readonly V1CustomResourceDefinition[]) {
  const server = labApiServer();
  const api = rawApi(server);
  const apply = async (definition: V1CustomResourceDefinition) => {
    const { name } = definition.metadata!;
    const query = 'fieldManager=machineq-lab&force=true&fieldValidation=Strict';
    await api.ok('PATCH', `${CRDS_PATH}/${name}?${query}`, definition, {
      'content-type': 'application/apply-patch+yaml',
    });
    const { group, versions, names } = definition.spec;
    for (let look = 0; look < MAX_LOOKS; look++) {
      const { body } = await api.call('GET', `/apis/${group}/${versions[0]!.name}`);
      if (body.resources?.some((resource: Json) => resource.name === names.plural)) return;
      await systemClock.sleep(100);
    }
    throw new Error(`${name} was accepted, but is not being served`);
  };
  try {
    await Promise.all(definitions.map(apply));
  } finally {
    await server.transport.close();
  }
}
