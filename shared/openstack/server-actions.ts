import * as z from 'zod';
import { timestamp } from '../platform/clock.ts';
import { plain } from '../text/plain.ts';

/** One entry of Nova's list of what was done to a server. */
export interface ServerAction {
  action: string;
  requestId?: string;
  /** By the cloud's clock. */
  at?: number;
  /** Absent where Nova acted by itself. */
  user?: string;
  failed: boolean;
}

const Text = z.string().nullish();

export const ServerActions = z.object({
  instanceActions: z.array(
    z
      .object({
        action: z.string(),
        request_id: Text,
        start_time: Text,
        user_id: Text,
        project_id: Text,
        message: Text,
      })
      .transform(({ action, request_id, start_time, user_id, project_id, message }): ServerAction => ({
        action,
        requestId: plain(request_id ?? '', 80) || undefined,
        // It is in UTC, and does not say so.
        at: Date.parse(`${start_time?.replace(/Z$/, '')}Z`) || undefined,
        // Only an explicit null is Nova's own: a field that is left out proves nothing.
        user: project_id === null && !user_id ? undefined : plain(user_id ?? 'unknown', 64),
        failed: Boolean(message),
      })),
  ),
});

const HALTS = new Map([
  ['stop', 'stopped'],
  ['pause', 'paused'],
  ['suspend', 'suspended'],
  ['shelve', 'shelved'],
  ['delete', 'deleted'],
]);
const WAKINGS = ['create', 'start', 'reboot', 'unpause', 'resume', 'unshelve', 'restore'];

/** What has kept the server from running since it was last woken. A person's act comes first: Nova may repeat it. */
export function lastHalt(newestFirst: readonly ServerAction[]): ServerAction | undefined {
  const woken = newestFirst.findIndex(({ action, failed }) => WAKINGS.includes(action) && !failed);
  const halts = newestFirst.slice(0, woken < 0 ? undefined : woken).filter(({ action }) => HALTS.has(action));
  return halts.find(({ user }) => user !== undefined) ?? halts[0];
}

export function lastDeletion(newestFirst: readonly ServerAction[]): ServerAction | undefined {
  return newestFirst.find(({ action }) => action === 'delete');
}

/** A member cannot look a user's name up, so it gives the id. */
export function haltText({ action, user, at }: ServerAction): string {
  const when = at === undefined ? '' : ` at ${timestamp(at)}`;
  return `${user === undefined ? 'Nova itself' : `User ${user}`} ${HALTS.get(action)} it${when}.`;
}
