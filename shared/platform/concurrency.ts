import pMap from 'p-map';

/** Like Promise.all, but no work is still running when it throws. */
export async function allFinished<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** Maps `concurrency` items at a time. After an error it starts no more, and throws once the others have finished. */
export async function mapPooled<T, R>(
  items: Iterable<T>,
  concurrency: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const started: Promise<R>[] = [];
  const start = (item: T, index: number): Promise<R> => (started[index] = work(item));
  return pMap(items, start, { concurrency }).finally(() => Promise.allSettled(started));
}
