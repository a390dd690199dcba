import * as z from 'zod';
import { TerminalError, TransientError } from '../../errors/errors.ts';
import { Metadata } from '../../kubernetes/objects.ts';
import { plain, quoted } from '../../text/plain.ts';
import type { ClusterReader } from '../machine-api.ts';
import { noneIfNotServed } from '../related.ts';
import { ORC_IMAGES } from './kinds.ts';

export const IMAGE_REF = 'image.imageRef';
const HOPELESS = ['InvalidConfiguration', 'UnrecoverableError'];

const Text = z.string().default('');
const Condition = z.object({
  type: Text,
  status: Text,
  reason: Text,
  message: Text,
  observedGeneration: z.number().optional(),
});
const Image = z.object({
  metadata: Metadata,
  status: z.object({ id: z.string().nullish(), conditions: z.array(Condition).nullish() }).nullish(),
});

/** The id in Glance of an Image of the OpenStack Resource Controller. */
export async function imageIdOf({ kube }: ClusterReader, namespace: string, name: string): Promise<string> {
  const image = await kube.get({ ...ORC_IMAGES, namespace, name }, Image).catch(noneIfNotServed);
  const what = `${IMAGE_REF}: Image ${quoted(name)}`;
  if (!image) throw new TransientError('DependencyNotReady', `${what} does not exist in namespace ${namespace}.`);
  const [available, progress] = ['Available', 'Progressing'].map((type) =>
    image.status?.conditions?.find((one) => one.type === type),
  );
  if (available?.status === 'True' && image.status?.id) return image.status.id;
  const words = plain(progress?.message ?? '', 400);
  if (progress && HOPELESS.includes(progress.reason) && progress.observedGeneration === image.metadata.generation)
    throw new TerminalError(`${what} has failed: ${words}`);
  throw new TransientError('DependencyNotReady', `${what} is not available yet. ${words}`);
}
