import { noneIfTransient } from '../../errors/errors.ts';
import { MINUTE, SECOND, steady } from '../../platform/clock.ts';
import { announce } from '../../reconcile/announce.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { readControls } from '../../reconcile/safety/controls.ts';
import { endTurn, takeTurn } from '../../reconcile/safety/turns.ts';
import { counted } from '../../text/counted.ts';
import { durationText } from '../../text/duration.ts';
import { unique } from '../../text/json.ts';
import { about, type Actor, audited, type Did } from '../audit.ts';
import { type Member, type Proposal, readFleet, type Viewpoint } from '../fleet.ts';
import { withListedLeases } from '../listed-leases.ts';
import { isServing } from './control-plane.ts';
import { hindranceTo, type Progression } from './replace-pace.ts';
import { barrierTo, chosenMembers, type HandChoices, type HandReport, type HandResult, resultFor } from './targets.ts';

const LOOK_EVERY_MS = 10 * SECOND;
const PATIENCE_MS = 30 * MINUTE;
const DELETED = 'It is deleted, for its owner to make another.';

export interface ReplaceChoices extends HandChoices {
  /** Of one set. */
  atOnce?: number;
  /** How long to wait for the next Machine's turn. */
  timeoutMs?: number;
  /** Takes over the waiting, so that `carryOut` ends after the first few. */
  meanwhile?: (rest: Promise<HandReport>) => void;
}

/** Deletes Machines a few at a time. It keeps nothing in the cluster: if it is interrupted, the rest stay as they are. */
export async function proposeReplace(
  runtime: Viewpoint,
  typed: readonly string[],
  choices: ReplaceChoices = {},
): Promise<Proposal<HandReport>> {
  const fleet = await readFleet(runtime);
  const members = await chosenMembers(runtime, fleet, typed, choices);
  const preview = new Replacement(runtime, fleet, members, choices);
  await preview.wave(fleet);
  const report = { results: preview.results(), warnings: [] };
  if (!report.results.some(({ outcome }) => outcome === 'replaced' || outcome === 'later')) return { report };
  return { report, carryOut: (actor) => new Replacement(runtime, fleet, members, choices, preview).run(actor) };
}

class Replacement {
  private readonly runtime: Viewpoint;
  private readonly choices: ReplaceChoices;
  private readonly progression: Progression;
  private readonly outcomes = new Map<Member, HandResult>();
  private readonly warnings: string[] = [];

  /** What `preview` refused stays refused, since nobody has agreed to more. */
  constructor(
    runtime: Viewpoint,
    fleet: readonly Member[],
    members: readonly Member[],
    choices: ReplaceChoices,
    preview?: Replacement,
  ) {
    this.runtime = runtime;
    this.choices = choices;
    const uids = (some: readonly Member[]): Set<string> => new Set(some.map(({ machine }) => machine.uid));
    this.progression = { known: uids(fleet), chosen: uids(members), deleted: [], atOnce: choices.atOnce };
    for (const member of members) {
      const shown = preview?.outcomes.get(member);
      const stands = shown?.outcome === 'refused' || shown?.outcome === 'unneeded';
      this.outcomes.set(member, stands ? shown : resultFor(member, 'later', 'Its turn has not come.'));
    }
  }

  results(): HandResult[] {
    return [...this.outcomes.values()];
  }

  async run(actor: Actor): Promise<HandReport> {
    await this.recorded(actor, async (did) => this.wave(await this.read(), did));
    const { meanwhile } = this.choices;
    if (!meanwhile || this.waiting().length === 0) return this.finish(actor);
    const first = this.report();
    meanwhile(this.finish(actor));
    return first;
  }

  /** Takes all whose turn has come. Without `did`, it only pretends to. */
  async wave(fleet: readonly Member[], did?: Did): Promise<void> {
    const listed = withListedLeases(this.runtime);
    const byUid = new Map(fleet.map((member) => [member.machine.uid, member]));
    for (const planned of this.waiting()) {
      const member = byUid.get(planned.machine.uid);
      const stopped = member
        ? await this.judge(listed, fleet, member)
        : resultFor(planned, 'unneeded', 'The Machine is gone.');
      const result =
        stopped ?? (member && did ? await this.remove(member, did) : resultFor(planned, 'replaced', DELETED));
      if (result.outcome === 'replaced') this.progression.deleted.push(planned);
      this.outcomes.set(planned, result);
    }
  }

  private async finish(actor: Actor): Promise<HandReport> {
    const { signal } = this.runtime;
    const clock = steady(this.runtime.clock);
    const { timeoutMs = PATIENCE_MS, progress } = this.choices;
    const { deleted } = this.progression;
    const waitedAtFirst = this.waiting();
    for (let movedAt = clock.now(); this.waiting().length > 0 && clock.now() - movedAt < timeoutMs;) {
      const [before, waiting] = [deleted.length, this.waiting()];
      progress?.(`Deleted ${before}, and ${waiting.length} to go. ${this.outcomes.get(waiting[0]!)?.why}`);
      await clock.sleep(Math.min(LOOK_EVERY_MS, timeoutMs), signal);
      if (signal?.aborted) break;
      // Replacing a control plane interrupts the API server, which is no reason to stop.
      await this.recorded(actor, async (did) => this.wave(await this.read(), did)).catch(noneIfTransient);
      if (deleted.length > before) movedAt = clock.now();
    }
    const end = signal?.aborted
      ? 'The replacement was stopped first.'
      : `Its turn did not come within ${durationText(timeoutMs)}.`;
    for (const member of this.waiting())
      this.outcomes.set(member, resultFor(member, 'refused', `${end} ${this.outcomes.get(member)?.why}`));
    const spared = waitedAtFirst.filter((member) => this.outcomes.get(member)?.outcome === 'refused');
    await this.recorded(actor, (did) => {
      for (const one of spared)
        did({ ...about(one.machine), message: `It was not replaced. ${this.outcomes.get(one)?.why}` });
      return Promise.resolve();
    });
    if (spared.length > 0)
      this.warnings.push(
        `${counted(spared.length, 'Machine')} stayed. Name them to go on: the set now has new ones too.`,
      );
    return this.report();
  }

  private async judge(runtime: Runtime, fleet: readonly Member[], member: Member): Promise<HandResult | undefined> {
    const { machine, view } = member;
    const barrier = await barrierTo(runtime, member, this.choices);
    if (barrier) return barrier;
    if (!view.replaceable) return resultFor(member, 'refused', 'It has no owner that would make another.');
    const failing = (await readControls(runtime, machine.ref.namespace)).failingSets?.[machine.set ?? ''];
    if (failing && isServing(member))
      return resultFor(member, 'refused', `It works, and its set's new Machines fail: ${failing.cause.message}`);
    const hindrance = await hindranceTo(runtime, fleet, member, this.progression);
    return hindrance && resultFor(member, hindrance.outcome, hindrance.why);
  }

  private async remove(member: Member, did: Did): Promise<HandResult> {
    const { runtime } = this;
    const { api, machine, view } = member;
    if (machine.controlPlane) {
      // Another operator may be doing the same. Whoever has the turn sees the other's deletion.
      const [other] = await takeTurn(runtime, machine, { controlPlane: true, ms: MINUTE });
      if (other) return resultFor(member, 'later', `Control-plane Machine ${other} has the turn.`);
    }
    try {
      const stopped = machine.controlPlane && (await this.judge(runtime, await this.read(), member));
      if (stopped) return stopped;
      const { kind, name, uid } = view.replaceable!;
      await runtime.kube.delete({ ...kind, namespace: machine.ref.namespace, name }, uid);
      did({ ...about(machine), serverId: machine.providerServerId, message: DELETED });
      await announce(runtime, api.resource, view.object, {
        type: 'Normal',
        reason: 'ReplacedByHand',
        message: DELETED,
      });
      return resultFor(member, 'replaced', DELETED);
    } finally {
      if (machine.controlPlane) await endTurn(runtime, machine).catch(noneIfTransient);
    }
  }

  /** The broken ones first, since they cost nothing, and then the oldest. */
  private waiting(): Member[] {
    return [...this.outcomes]
      .flatMap(([member, { outcome }]) => (outcome === 'later' ? member : []))
      .sort((a, b) => Number(isServing(a)) - Number(isServing(b)) || a.machine.createdAt - b.machine.createdAt);
  }

  /** Never from a watch, which may be behind. */
  private async read(): Promise<Member[]> {
    const namespaces = unique(this.waiting().map(({ machine }) => machine.ref.namespace));
    const namespace = namespaces.length === 1 ? namespaces[0] : this.runtime.namespace;
    return readFleet({ ...this.runtime, namespace, watched: undefined });
  }

  /** Each wave goes into the history by itself, so that an interruption loses none. */
  private async recorded(actor: Actor, work: (did: Did) => Promise<unknown>): Promise<void> {
    const { warnings } = await audited(this.runtime, 'replace', (did) => work(did).then(() => ({ warnings: [] })))(
      actor,
    );
    this.warnings.push(...warnings);
  }

  private report(): HandReport {
    return { results: this.results(), warnings: unique(this.warnings) };
  }
}
