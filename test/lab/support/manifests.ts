import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { type ApiServer, type Json, rawApi } from '../../contract/kubernetes-api.ts';
import { COMMAND } from './controller.ts';
import { until } from './until.ts';

/** What the built `machineq manifests` prints. */
export async function printedManifests(flags: string[]) {
  const { stdout: text } = await promisify(execFile)(process.execPath, [COMMAND, 'manifests', ...flags], { env: {} });
  return { text, objects: parseAllDocuments(text).map((document): Json => document.toJS()) };
}

/** Creates the ServiceAccount, roles and bindings among `objects`, and gets a token for it once they are in force. */
export async function installAccount(server: ApiServer, objects: Json[]) {
  const api = rawApi(server);
  const installed = objects.filter(({ kind }) => kind === 'ServiceAccount' || kind.includes('Role'));
  for (const object of installed) await api.ok('POST', collectionOf(object), object);
  const account = installed.find(({ kind }) => kind === 'ServiceAccount');
  const request = { spec: { expirationSeconds: 3600 } };
  const token: string = (await api.ok('POST', `${pathOf(account)}/token`, request)).status.token;

  const may = async (resourceAttributes: object): Promise<boolean> => {
    const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
    return (await rawApi({ ...server, token }).ok('POST', path, { spec: { resourceAttributes } })).status.allowed;
  };
  for (const { metadata, rules } of installed.filter(({ rules }) => rules)) {
    const [{ apiGroups, resources, resourceNames, verbs }] = rules;
    const asked = { group: apiGroups[0], resource: resources[0], name: resourceNames?.[0], verb: verbs[0] };
    await until(`${metadata.name} is in force`, () => may({ ...asked, namespace: metadata.namespace }));
  }
  const uninstall = async () => {
    for (const object of installed) {
      const { status } = await api.call('DELETE', pathOf(object));
      // It may have gone with its namespace.
      if (status >= 300 && status !== 404) throw new Error(`DELETE ${pathOf(object)}: ${status}`);
    }
  };
  return { token, may, uninstall };
}

function collectionOf({ apiVersion, kind, metadata: { namespace } }: Json) {
  const scope = namespace ? `/namespaces/${namespace}` : '';
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${scope}/${kind.toLowerCase()}s`;
}

function pathOf(object: Json) {
  return `${collectionOf(object)}/${object.metadata.name}`;
}
