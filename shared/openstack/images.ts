import * as z from 'zod';
import type { ServerSpec } from './server-spec.ts';
import type { Session } from './session.ts';

const Image = z.object({ id: z.string(), name: z.string().nullish(), status: z.string() });
export type Image = z.infer<typeof Image>;

/** Glance. */
export async function findImages(session: Session, { id, name, tags }: ServerSpec['image']): Promise<Image[]> {
  const call = { service: 'Glance', doing: 'find the image' } as const;
  if (id !== undefined) {
    const answer = await session.look({ ...call, path: ['images', id] }, Image, { words: /No image found with ID/ });
    return answer.kind === 'found' ? [answer.value] : [];
  }
  // Glance reads a leading "in:" or "eq:" as an operator.
  const query = { name: name?.includes(':') ? `eq:${name}` : name, tag: tags?.length ? tags : undefined };
  const images = await session.list({ ...call, path: ['images'], query }, 'images', Image);
  return images.filter((image) => name === undefined || image.name === name);
}
