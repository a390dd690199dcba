import * as z from 'zod';
import { TransientError } from '../../errors/errors.ts';
import { NotServed } from '../../kubernetes/client.ts';
import { CONFIG_MAPS, type Kind } from '../../kubernetes/objects.ts';
import type { ClusterReader } from '../machine-api.ts';
import { NO_VIPS, type Vips } from './server-spec.ts';

export const INFRASTRUCTURES: Kind = { apiVersion: 'config.openshift.io/v1', plural: 'infrastructures' };
export const CA_CONFIG_MAP = { namespace: 'openshift-config', name: 'cloud-provider-config' };

const Platform = z.object({
  apiServerInternalIPs: z.array(z.string()).nullish(),
  ingressIPs: z.array(z.string()).nullish(),
  loadBalancer: z.object({ type: z.string().optional() }).nullish(),
});
const Infrastructure = z.object({
  status: z.object({ platformStatus: z.object({ openstack: Platform.optional() }).optional() }).optional(),
});
const ConfigMap = z.object({ data: z.record(z.string(), z.string()).optional() });

/** Plain Kubernetes has no Infrastructure object, and so no VIPs. */
export function readVips({ kube, lookups }: ClusterReader): Promise<Vips> {
  return lookups.share('vips', async () => {
    const infrastructure = await kube
      .get({ ...INFRASTRUCTURES, name: 'cluster' }, Infrastructure)
      .catch((error: unknown) => {
        if (error instanceof NotServed) return undefined;
        throw error;
      });
    const platform = infrastructure?.status?.platformStatus?.openstack;
    if (!platform) return NO_VIPS;
    const addresses = [...(platform.apiServerInternalIPs ?? []), ...(platform.ingressIPs ?? [])];
    return { addresses: [...new Set(addresses)], userManaged: platform.loadBalancer?.type === 'UserManaged' };
  });
}

/** Where OpenShift kept the cloud's CA before 4.19. */
export function readClusterCa({ kube, lookups }: ClusterReader): Promise<string | undefined> {
  return lookups.share('ca', async () => {
    const map = await kube.get({ ...CONFIG_MAPS, ...CA_CONFIG_MAP }, ConfigMap).catch((error: unknown) => {
      // Without that namespace there is no Role in it, so plain Kubernetes answers 403.
      if (error instanceof TransientError && error.code === 'ClusterForbidden') return undefined;
      throw error;
    });
    return map?.data?.['ca-bundle.pem']?.trim() || undefined;
  });
}
