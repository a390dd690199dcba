import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';

const NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

/** The pod that this process runs in, if any. */
export function ownPod(): { namespace: string; name: string } | undefined {
  if (!process.env.KUBERNETES_SERVICE_HOST || !existsSync(NAMESPACE_FILE)) return undefined;
  return { namespace: readFileSync(NAMESPACE_FILE, 'utf8').trim(), name: hostname() };
}
