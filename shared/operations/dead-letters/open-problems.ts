import { type Controls } from '../../lifecycle/controls.ts';
import { letterAboutProblem } from '../../lifecycle/dead-letter-about.ts';
import { hasKey, type Problem } from '../../lifecycle/problem.ts';
import { currentProblems, touches } from '../../lifecycle/symptoms.ts';
import { machinesIn, type Member } from '../fleet.ts';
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

  constructor(controls: ReadonlyMap<string, Controls>, fleet: readonly Member[]) {
    this.all = [...controls].flatMap(([namespace, stored]) =>
      currentProblems(stored, machinesIn(fleet, namespace)).map(([id, problem]) => ({
        ...{ id, namespace, problem },
        members: fleet.filter(({ machine }) => machine.ref.namespace === namespace && touches(problem, machine)),
        failingSet: Object.entries(stored.failingSets ?? {}).find(([, { key }]) => hasKey(problem, key))?.[0],
      })),
    );
  }

  of(letter: Received['letter']): OpenProblem | undefined {
    if (this.all.length === 0) return undefined;
    const key = problemOfLetter(letter);
    return this.all.find(
      ({ id, namespace, problem }) => namespace === namespaceOf(letter) && (id === key || hasKey(problem, key)),
    );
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
