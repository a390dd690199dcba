import { TerminalError, TransientError } from '../../shared/errors/errors.ts';
import { Conflict } from '../../shared/kubernetes/client.ts';
import { KubeObject } from '../../shared/kubernetes/objects.ts';
import { refText } from '../../shared/lifecycle/dead-letter.ts';
import { cloudOf } from '../../shared/openstack/cloud.ts';
import { devicesOf } from '../../shared/openstack/gpus.ts';
import { resolveFlavor } from '../../shared/openstack/resolve.ts';
import { announce } from '../../shared/reconcile/announce.ts';
import { openSession } from '../../shared/reconcile/credentials.ts';
import { lostFields, NotStored } from '../../shared/reconcile/lost-writes.ts';
import type { Capacity } from '../../shared/reconcile/messages.ts';
import type { Runtime } from '../../shared/reconcile/runtime.ts';
import { takeOverStateIn } from '../../shared/reconcile/safety/take-over.ts';
import { apiNotServed, leaveForAnother } from '../../shared/reconcile/unserved.ts';

/** Tells the autoscaler how large a template's Machines would be, so that it can scale up from zero. The forwarder repeats it. */
export async function reportCapacity(runtime: Runtime, request: Capacity): Promise<void> {
  const { template: ref } = request;
  const { kube, log } = runtime;
  const { pciAliases } = runtime.policy;
  const api = runtime.apis.find(({ name }) => name === ref.api);
  if (!api) return leaveForAnother(runtime, 'poll', request, apiNotServed(ref.api));
  if (!api.templates) return;
  const { resource } = api.templates;
  const target = { ...resource, namespace: ref.namespace, name: ref.name };
  let object: KubeObject | undefined;
  try {
    if (!(await takeOverStateIn(runtime, api, ref.namespace)).acts) return;
    object = await kube.get(target, KubeObject);
    const wanted = object && api.templates.lacksCapacity(object, pciAliases);
    if (!object || !wanted) return;
    const session = await openSession(runtime, api, ref.namespace, await wanted.credentials(runtime));
    const flavor = await resolveFlavor(cloudOf(session), wanted.flavor);
    const { resources, unmapped } = devicesOf(flavor, pciAliases);
    const { patch, subresource } = wanted.report({ ...flavor, resources });
    const metadata = { ...patch.metadata, resourceVersion: object.metadata.resourceVersion };
    const answer = await kube.patch({ ...target, subresource }, { ...patch, metadata });
    if (api.templates.lacksCapacity(answer, pciAliases)) throw new NotStored(lostFields(patch, answer));
    const about = { template: refText(ref), flavor: flavor.name };
    if (unmapped.size > 0)
      log.info(
        { ...about, aliases: [...unmapped.keys()] },
        'Left out of the capacity: PCI aliases that no --pci-alias names.',
      );
    if (pciAliases && !flavor.extra_specs)
      log.warn(about, "The cloud does not show the flavor's extra specs, so no GPU is reported.");
  } catch (error) {
    if (error instanceof Conflict) return;
    if (!(error instanceof TransientError || error instanceof TerminalError)) throw error;
    if (error.cause.code === 'WaitingForClusterInfrastructure')
      return log.debug({ template: refText(ref) }, error.message);
    const message = `Cannot report capacity: ${error.message}`;
    log.warn({ template: refText(ref), code: error.cause.code }, message);
    if (object) await announce(runtime, resource, object, { type: 'Warning', reason: 'ReconcileError', message });
  }
}
