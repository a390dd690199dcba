import { type Controls } from '../../lifecycle/controls.ts';
import { letterAboutProblem } from '../../lifecycle/dead-letter-about.ts';
import { hasKey, type Problem } from '../../lifecycle/problem.ts';
import { currentProblems, touches } from '../../lifecycle/symptoms.ts';
import { groupedBy } from '../../text/grouped.ts';
import { machinesOf, type Member } from '../fleet.ts';
import { namespaceOf, problemOfLetter, type Received } from './read.ts';

export interface OpenProblem {
  id: string;
  namespace: string;
  problem: Problem;
  members: Member[];
  /** The set whose spec still fails like this. */
  failingSet?: string;
}

/** The problems that the controller holds open, so that `dlq` shows the same ones as `status` and the alarms. */
export class OpenProblems {
  private readonly all: OpenProblem[];
  private readonly byNamespace: Map<string | undefined, OpenProblem[]>;

  constructor(controls: ReadonlyMap<string, Controls>, membersIn: (namespace: string) => Member[]) {
    this.all = [...controls].flatMap(([namespace, stored]) =>
      currentProblems(stored, machinesOf(membersIn(namespace))).map(([id, problem]) => ({
        ...{ id, namespace, problem },
        members: membersIn(namespace).filter(({ machine }) => touches(problem, machine)),
        failingSet: Object.entries(stored.failingSets ?? {}).find(([, { key }]) => hasKey(problem, key))?.[0],
      })),
    );
    this.byNamespace = groupedBy(this.all, ({ namespace }) => namespace);
  }

  of(letter: Received['letter']): OpenProblem | undefined {
    const here = this.byNamespace.get(namespaceOf(letter));
    const key = here ? problemOfLetter(letter) : '';
    return here?.find(({ id, problem }) => id === key || hasKey(problem, key));
  }

  /** One for each problem whose letters have expired or were discarded. */
  standIns(received: readonly Received[]): Received[] {
    const lettered = new Set(received.map(({ letter }) => this.of(letter)));
    return this.all
      .filter((open) => !lettered.has(open))
      .map(({ id, namespace, problem }) => ({
        letter: letterAboutProblem(namespace, id, problem, problem.since),
        moved: false,
        messageIds: [],
      }));
  }
}
