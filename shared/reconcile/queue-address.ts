import * as z from 'zod';
import { HistoryTable } from '../history/table.ts';
import { isObjectName } from '../kubernetes/objects.ts';
import { UserError } from '../platform/user-error.ts';
import { QUEUE_NAMES } from '../queue/queues.ts';

const Name = z.string().refine(isObjectName);

/** Where a controller's queues are, and its history. Commands read it from the cluster and print it, so it has a narrow form. */
export const QueueAddress = z.union([
  z.object({
    urls: z.record(z.enum(QUEUE_NAMES), z.url({ protocol: /^https?$/ })),
    history: HistoryTable.optional().catch(undefined),
  }),
  z.object({
    stateDir: z.string().regex(/^[^\p{C}]{1,300}$/u),
    pod: z.object({ namespace: Name, name: Name }).optional(),
  }),
]);
export type QueueAddress = z.infer<typeof QueueAddress>;
export type SqsAddress = Extract<QueueAddress, { urls: unknown }>;

/** The embedded queue is a file, so only a command in the controller's pod can reach it. */
export class QueuesInPod extends UserError {
  /** The shell line that runs the same command there. */
  readonly command: string;

  constructor(pod: string, command: string) {
    super(`The queues are inside pod ${pod}.`);
    this.command = command;
  }
}
