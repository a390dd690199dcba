import { TransientError } from '../errors/errors.ts';
import { Conflict } from './client.ts';

const MAX_TRIES = 10;

/**
 * Repeats a conditional write until it wins. `write` must read afresh when it is repeated. If it never wins, the
 * Conflict is thrown, or with a `subject`, an error for an operator to read.
 */
export async function retryOnConflict<T>(write: (repeated: boolean) => Promise<T>, subject?: string): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await write(tries > 1);
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      if (tries < MAX_TRIES) continue;
      throw subject
        ? new TransientError('ClusterUnavailable', `${subject} keeps changing under us. Try again.`)
        : error;
    }
  }
}
