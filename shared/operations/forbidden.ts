import { TransientError } from '../errors/errors.ts';

export function noneIfForbidden(error: unknown): undefined {
  if (error instanceof TransientError && error.code === 'ClusterForbidden') return undefined;
  throw error;
}
