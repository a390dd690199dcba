import { reason, type Reason } from '../../errors/reason.ts';
import { DEAD_LETTER_KINDS, DEAD_LETTER_VERSION, DeadLetter, deadLetterId } from '../../lifecycle/dead-letter.ts';
import { problemId } from '../../lifecycle/problem.ts';
import { type Delivery, MAX_RECEIVES } from '../../queue/queues.ts';
import { readMessage } from '../../reconcile/messages.ts';
import { digest, parseJson } from '../../text/json.ts';
import { readVersioned } from '../../text/stored-format.ts';

export const LETTER_KINDS = [...DEAD_LETTER_KINDS, 'newer'] as const;

/** One letter, with every copy of it on the queue. */
export interface Received {
  letter: Omit<DeadLetter, 'kind'> & { kind: (typeof LETTER_KINDS)[number] };
  /** A work message that the queue itself gave up on. */
  moved: boolean;
  messageIds: string[];
}

/** Of several copies, the newest speaks. */
export function distinctLetters(messages: readonly Delivery[]): Received[] {
  const byId = new Map<string, Received>();
  for (const message of messages) {
    const next = readLetter(message);
    const known = byId.get(next.letter.id);
    if (!known) byId.set(next.letter.id, next);
    else {
      known.messageIds.push(message.id);
      if (next.letter.at > known.letter.at) known.letter = next.letter;
    }
  }
  return [...byId.values()];
}

/** A body that cannot be read is never quoted: whoever sent it may have put a secret in it. */
function readLetter({ id, body, sentAt }: Delivery): Received {
  const read = readVersioned(parseJson(body), DEAD_LETTER_VERSION, DeadLetter);
  if (read.kind === 'read') {
    const kind = DEAD_LETTER_KINDS.find((known) => known === read.value.kind) ?? 'newer';
    return { letter: { ...read.value, kind }, moved: false, messageIds: [id] };
  }

  const standIn = (
    subject: unknown,
    about: Pick<Received['letter'], 'cause'> & Partial<Received['letter']>,
  ): Received => ({
    letter: {
      ...{ v: DEAD_LETTER_VERSION, kind: 'poison', step: 'unknown', since: sentAt, at: sentAt, tries: MAX_RECEIVES },
      id: deadLetterId(subject, 'poison', about.cause.code),
      ...about,
    },
    moved: true,
    messageIds: [id],
  });
  const message = readMessage(body);
  const whole = digest(body, 24);
  const gaveUp = (what: string): DeadLetter['cause'] =>
    reason('InternalError', `${what} was delivered ${MAX_RECEIVES} times, and its function never finished with it.`);
  if (message.kind === 'newer' || read.kind === 'newer') {
    return standIn(whole, { kind: 'newer', tries: 0, cause: reason('NewerVersion', 'A newer machineq wrote this.') });
  }
  switch (message.kind) {
    case 'wake':
      return standIn(message.machine, { machine: message.machine, cause: gaveUp('A wake-up') });
    case 'survey':
      return standIn([message.namespace, message.credentials], {
        namespace: message.namespace,
        cause: gaveUp('A cloud scan'),
      });
    case 'capacity': {
      const { template } = message;
      return standIn([template], {
        namespace: template.namespace,
        cause: gaveUp(`A request for the capacity of ${template.name}`),
      });
    }
    case 'heartbeat':
      return standIn('heartbeat', { cause: gaveUp('A heartbeat') });
    case 'unreadable': {
      const why = `A message of ${Buffer.byteLength(body)} bytes cannot be read: ${message.why}.`;
      return standIn(whole, { cause: reason('UnreadableMessage', why) });
    }
  }
}

/** A letter as an operator sees it. */
export interface ListedLetter {
  id: string;
  /** Shared by the letters that have the same cause. */
  problem: string;
  kind: Received['letter']['kind'];
  machine?: string;
  namespace?: string;
  step: string;
  cause: Reason;
  advice: string;
  since: string;
  at: string;
  tries: number;
  serverId?: string;
  cloud?: DeadLetter['cloud'];
  applies: 'yes' | 'no' | 'unknown';
  /** How things stand now. */
  now: string;
  /** Other Machines that it stands for. */
  alsoHeld: string[];
  /** On the queue. 0 for a Failed Machine whose letter expired, was lost or was discarded. */
  copies: number;
}

export function namespaceOf({ machine, namespace }: Received['letter']): string | undefined {
  return machine?.namespace ?? namespace;
}

/** Working one out is most of the cost of a letter. */
const problemIds = new WeakMap<Received['letter'], string>();

export function problemOfLetter(letter: Received['letter']): string {
  const id = letter.problem ?? problemIds.get(letter) ?? problemId(letter.kind, letter.cause, letter.machine?.name);
  problemIds.set(letter, id);
  return id;
}
