import { Sha256 } from '@smithy/core/checksum';
import { SignatureV4, type SignatureV4Init } from '@smithy/signature-v4';
import type { ClusterAccess } from '../../shared/kubernetes/client.ts';
import { type Clock, MINUTE, steady } from '../../shared/platform/clock.ts';
import type { EksCluster } from './settings.ts';

/** EKS accepts a token for 15 minutes. It also caches its verdict on each, so a new one every time would be slow. */
const RENEW_MS = 5 * MINUTE;

/** The token of `aws eks get-token`: a signed GetCallerIdentity URL, which EKS calls. Making it takes no request. */
export function eksAccess(
  cluster: EksCluster,
  credentials: SignatureV4Init['credentials'],
  clock: Clock,
): ClusterAccess {
  const signer = new SignatureV4({ service: 'sts', region: cluster.region, credentials, sha256: Sha256 });
  const tls = { ca: Buffer.from(cluster.certificateAuthority, 'base64').toString() };
  let token = { text: '', renewAt: 0 };

  const sign = async (): Promise<string> => {
    const { query } = await signer.presign(
      {
        method: 'GET',
        protocol: 'https:',
        hostname: cluster.stsHost,
        path: '/',
        query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
        headers: { host: cluster.stsHost, 'x-k8s-aws-id': cluster.name },
      },
      { expiresIn: 60, signingDate: new Date(clock.now()) },
    );
    const url = `https://${cluster.stsHost}/?${new URLSearchParams(query as Record<string, string>).toString()}`;
    return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
  };

  return async () => {
    const now = steady(clock).now();
    if (now >= token.renewAt) token = { text: await sign(), renewAt: now + RENEW_MS };
    return { server: cluster.endpoint, headers: { authorization: `Bearer ${token.text}` }, tls };
  };
}
