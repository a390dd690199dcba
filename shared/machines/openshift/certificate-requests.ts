import * as z from 'zod';
import { CERTIFICATE_REQUESTS } from '../../kubernetes/objects.ts';
import { SECOND } from '../../platform/clock.ts';
import type { ClusterReader } from '../machine-api.ts';

const KUBELET_SIGNER = 'kubernetes.io/kube-apiserver-client-kubelet';
const NODE_PREFIX = 'system:node:';

const CertificateRequest = z.object({
  spec: z.object({ request: z.string() }),
  status: z.object({ conditions: z.array(z.unknown()).nullish() }).nullish(),
});

/** Whether a kubelet of that name has asked to be let in, and nobody has answered. One list serves all Machines. */
export async function awaitsApproval({ kube, lookups }: ClusterReader, name: string): Promise<boolean> {
  const list = async (): Promise<string[]> => {
    const query = { fieldSelector: `spec.signerName=${KUBELET_SIGNER}` };
    const requests = await kube.list(CERTIFICATE_REQUESTS, CertificateRequest, query);
    return requests.flatMap(({ spec, status }) => (status?.conditions?.length ? [] : (nodeNameIn(spec.request) ?? [])));
  };
  const waiting = await lookups.share('certificate requests', list, 30 * SECOND);
  return waiting.some((node) => node === name || node.startsWith(`${name}.`));
}

/** In DER, the subject's name stands as plain text behind its length. Nothing rests on it but a hint. */
function nodeNameIn(base64: string): string | undefined {
  const pem = Buffer.from(base64, 'base64').toString('latin1');
  const der = Buffer.from(pem.replace(/-----[A-Z ]+-----/g, ''), 'base64');
  const at = der.indexOf(NODE_PREFIX);
  return at > 0 ? der.toString('latin1', at + NODE_PREFIX.length, at + der[at - 1]!) : undefined;
}
