import type { CoreV1Event } from '@kubernetes/client-node';
import type { Wire } from '../kubernetes/client.ts';
import { EVENTS, KubeObject } from '../kubernetes/objects.ts';
import type { MachineEvent } from '../lifecycle/events.ts';
import { timestamp } from '../platform/clock.ts';
import { messageOf } from '../text/plain.ts';
import type { Runtime } from './runtime.ts';

/** Best effort: an event repeats what a condition or a log line says. */
export async function announce(
  { kube, clock, random, log }: Runtime,
  resource: { apiVersion: string; kind: string },
  object: KubeObject,
  { type, reason, message }: MachineEvent,
): Promise<void> {
  const { namespace, name, uid } = object.metadata;
  const { apiVersion, kind } = { ...resource, ...object };
  const now = timestamp(clock.now());
  const event: Wire<CoreV1Event> = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { namespace, name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${random.hex(16)}` },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    source: { component: 'machineq' },
    ...{ type, reason, message, firstTimestamp: now, lastTimestamp: now, count: 1 },
  };
  await kube
    .create({ ...EVENTS, namespace }, event, KubeObject)
    .catch((error: unknown) => log.debug({ namespace, name, reason, error: messageOf(error) }, 'event not recorded'));
}
