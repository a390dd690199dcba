import type { ClusterEndpoint } from '../../shared/kubernetes/client.ts';
import { endpointOf, sendsCredentials } from '../../shared/kubernetes/kubeconfig-endpoint.ts';
import { chooseContext, KubeconfigError, readKubeconfig } from '../../shared/kubernetes/kubeconfig-format.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { quoted } from '../../shared/text/plain.ts';

const PLUGINS_AND_FILES = [
  'exec',
  'auth-provider',
  'tokenFile',
  'client-certificate',
  'client-key',
  'certificate-authority',
] as const;

/** Reads a kubeconfig that holds its own credentials. */
export function readEmbeddedKubeconfig(text: string): ClusterEndpoint {
  try {
    return embeddedEndpoint(text);
  } catch (error) {
    throw error instanceof KubeconfigError ? new UserError(error.problem) : error;
  }
}

function embeddedEndpoint(text: string): ClusterEndpoint {
  const config = readKubeconfig(text, 'secret');
  const context = config['current-context'];
  if (!context) throw new UserError('it must hold the text of a kubeconfig with a current-context.');
  const chosen = chooseContext([config], context);
  const { cluster, user, userName } = chosen;
  if (!user) throw new UserError(`its kubeconfig has no user named ${quoted(userName)}.`);
  if (!sendsCredentials(cluster.value.server)) throw new UserError(`${cluster.path}.server must start with https://.`);

  const settings = { ...cluster.value, ...user.value };
  const field = PLUGINS_AND_FILES.find((each) => settings[each]);
  const refuse = (): never => {
    throw new UserError(
      `its kubeconfig has "${field}", but a Lambda function has no plugins or files. Embed a token or a client ` +
        'certificate (kubectl config view --minify --flatten), or use IAM for an EKS cluster.',
    );
  };
  if (field) refuse();
  const endpoint = endpointOf(chosen, refuse);
  if (!endpoint.headers.authorization && !endpoint.tls?.cert)
    throw new UserError('its user has neither a token nor a client certificate and key.');
  return endpoint;
}
