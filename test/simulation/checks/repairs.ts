import type { HttpRequest } from '../../../shared/platform/transport.ts';
import { SECOND } from '../../../shared/platform/clock.ts';
import type { Life } from '../checker.ts';
import type { Stage } from '../stage.ts';

/** From a step's look at the world until its call has left, if nothing is held up. */
const DECIDING_MS = 2 * SECOND;

/** What people and Nodes have done, against which each start and reboot is judged as it leaves. */
export class RepairChecks {
  private readonly stage: Stage;
  private readonly stoppedByPerson = new Map<Life, number>();
  private readonly silentUntil = new Map<Life, number>();
  private readonly claims = new Set<string>();
  private readonly reboots = new Map<Life, number>();
  /** A call that leaves before this may rest on a look from any time since it was held up. */
  private heldUp = { from: 0, until: 0 };

  constructor(stage: Stage) {
    this.stage = stage;
  }

  onPersonsStop(life: Life, stopped: boolean) {
    if (stopped) this.stoppedByPerson.set(life, this.stage.clock.now());
    else this.stoppedByPerson.delete(life);
  }

  onNode(life: Life, ready: boolean) {
    if (!ready || this.silentUntil.get(life) === Infinity)
      this.silentUntil.set(life, ready ? this.stage.clock.now() : Infinity);
  }

  onDelay(ms: number) {
    const now = this.stage.clock.now();
    const { from, until } = this.heldUp;
    this.heldUp = { from: now <= until ? from : now, until: Math.max(until, now + ms + DECIDING_MS) };
  }

  onDeparture({ url, body = '' }: HttpRequest) {
    const { checker, clock, policy } = this.stage;
    const action = /^\{"(?:os-)?(start|reboot)"/.exec(body)?.[1];
    const life =
      action && [...checker.lives.values()].find(({ serverId, copy }) => !copy && serverId && url.includes(serverId));
    if (!life) return;
    const now = clock.now();
    const lookedAt = (now <= this.heldUp.until ? this.heldUp.from : now) - DECIDING_MS;
    if (!policy.repair || life.joinedAt === undefined)
      checker.violate('repair is asked for', `${life.name} gets a ${action}`);
    if ((this.stoppedByPerson.get(life) ?? Infinity) < lookedAt)
      checker.violate("no start after a person's stop", `${life.name} gets a ${action}`);
    if (action !== 'reboot') return;
    if (!life.nodeStopped && (this.silentUntil.get(life) ?? -Infinity) < lookedAt)
      checker.violate('no reboot under a Ready Node', `${life.name} is rebooted`);
    // The one check that reads the record, since the promise is about what is stored there.
    const { claim, repair } = JSON.parse(checker.machine(life).metadata.annotations['machineq.io/record'] ?? '{}');
    const key = `${life.name} ${claim} ${repair?.at}`;
    if (repair && this.claims.has(key)) checker.violate('one reboot for each claim', `${life.name} is rebooted again`);
    this.claims.add(key);
  }

  /** Call once the cloud has taken it. A lost answer must not bring a second. */
  onRebooted(life: Life) {
    const [last, now] = [this.reboots.get(life) ?? -Infinity, this.stage.clock.now()];
    if (now - last < 600 * SECOND)
      this.stage.checker.violate('one reboot for each claim', `Nova takes a second reboot of ${life.name}`);
    this.reboots.set(life, now);
  }
}
