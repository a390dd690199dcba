import { MINUTE } from '../../../shared/platform/clock.ts';
import type { HttpRequest, HttpResponse } from '../../../shared/platform/transport.ts';
import type { Life } from '../checker.ts';
import { conditionOf, type Loose } from '../dialects.ts';
import type { Stage } from '../stage.ts';

const USUAL_FLAVOR = 'm1.small';
const NO_ROOM = 'No valid host';
const NAMES_AN_OUTAGE = /quota|MessagingTimeout/i;
const REMEMBERED_MS = 5 * MINUTE;

/** A boot that came to nothing. */
interface Try {
  name: string;
  flavor: string;
  zone?: string;
  at: number;
  /** By when the controller had judged it. */
  judgedAt: number;
  words: string;
}

interface Outage {
  from: number;
  until: number;
}

/** A build fails a Machine only once the cloud has had every chance, and a fallback is allowed and owned up to. */
export class BuildChecks {
  private readonly stage: Stage;
  private readonly refusals: Try[] = [];
  private readonly outages: Outage[] = [];
  private readonly hiddenZones = new Set<string>();

  constructor(stage: Stage) {
    this.stage = stage;
  }

  /** Something begins that a member can see, and that stops the clock. */
  onOutage() {
    this.outages.push({ from: this.stage.clock.now(), until: Infinity });
  }

  /** Two that overlap may be of one kind, and then the first end is the end of both. */
  onOutageEnd() {
    for (const outage of this.outages) outage.until = Math.min(outage.until, this.stage.clock.now());
  }

  /** Nothing can be tried there for a while. */
  onZoneHidden(zone: string) {
    this.hiddenZones.add(zone);
  }

  onBoot(life: Life, { body }: HttpRequest) {
    const { flavor, zone } = this.choiceIn(body!);
    const { checker } = this.stage;
    if (!this.zonesOf(life).includes(zone))
      checker.violate('only allowed fallbacks', `${life.name} is booted in ${zone ?? 'any zone'}`);
    if (![...flavorsOf(life), ...life.editedFlavors].includes(flavor))
      checker.violate('only allowed fallbacks', `${life.name} is booted as ${flavor}`);
  }

  onBootAnswered({ body }: HttpRequest, { status, body: words }: HttpResponse) {
    const at = this.stage.clock.now();
    if (words.includes('not in the same availability_zone'))
      this.stage.checker.violate('room is used', `a boot is wasted on volumes in another zone: ${words}`);
    if (status === 400 || status === 403) this.refusals.push({ ...this.choiceIn(body!), at, judgedAt: at, words });
  }

  /** Judges a failure that nobody's deed excuses. */
  onFailure(life: Life, message: string) {
    const { checker, clock, buildDeadlineMs, maxSkewMs } = this.stage;
    const tries = this.triesFor(life);
    const counted = tries.filter(({ words }) => !NAMES_AN_OUTAGE.test(words));
    const violate = (promise: string, why: string) =>
      checker.violate(promise, `${life.name} failed ${why}: ${message}`);
    if (life.serverId || counted.length === 0) return violate('failed means hopeless', 'with no cause');
    if (counted.length < 2) return violate('the build deadline holds', 'at its first try');

    const since = Math.max(counted[0]!.at, life.bornAt);
    const ranMs = clock.now() - since - this.stoppedMs(tries.filter(({ at }) => at >= since));
    if (ranMs < buildDeadlineMs - maxSkewMs) return violate('the build deadline holds', `after ${ranMs} ms`);

    const flavors = flavorsOf(life).slice(life.editedFlavors.length > 0 ? 1 : 0);
    for (const zone of this.zonesOf(life).filter((each) => !this.hiddenZones.has(each!))) {
      const untried = flavors.find((flavor) => !counted.some((each) => each.flavor === flavor && each.zone === zone));
      if (untried && message.includes(NO_ROOM))
        violate('room is used', `though ${untried} in ${zone ?? 'any zone'} was never found full`);
    }
  }

  /** How a provisioned Machine misleads about its server, if it does. */
  misreport(life: Life, machine: Loose) {
    const boot = this.stage.cloud.history().find(({ id }) => id === life.serverId)!;
    const { flavor, zone } = this.stage.dialect.shownChoice(machine);
    // Only a fallback has to be shown.
    const isOwnFlavor = [USUAL_FLAVOR, ...life.editedFlavors].includes(boot.flavor.name);
    if (flavor ? flavor !== boot.flavor.name : !isOwnFlavor)
      return `shows the flavor ${flavor}, and has ${boot.flavor.name}`;
    if (zone ? zone !== boot.zone : boot.askedZone !== life.wishes.zone)
      return `shows the zone ${zone}, and is in ${boot.zone}`;
    const applied = conditionOf(machine, 'SpecApplied');
    return applied?.status === 'False' && life.editedFlavors.length === 0
      ? `was never edited, and says: ${applied.message}`
      : undefined;
  }

  /** The controller cannot know when an outage began or ended. But it saw one hold from its first try in it to its last. */
  private stoppedMs(tries: Try[]) {
    const covers = ({ from, until }: Outage, first: Try, next: Try) => from <= first.at && next.judgedAt <= until;
    const gaps = tries
      .slice(1)
      .map((next, index) =>
        this.outages.some((each) => covers(each, tries[index]!, next)) ? next.at - tries[index]!.at : 0,
      );
    return gaps.reduce((sum, ms) => sum + ms, 0);
  }

  /** Its own, and those of others that asked for the same: one Machine may probe for all. */
  private triesFor(life: Life) {
    const [flavors, zones] = [[...flavorsOf(life), ...life.editedFlavors], this.zonesOf(life)];
    return this.tries().filter(
      ({ name, flavor, zone, at, judgedAt, words }) =>
        (name === life.name && at >= life.bornAt) ||
        (words.includes(NO_ROOM) &&
          flavors.includes(flavor) &&
          zones.includes(zone) &&
          judgedAt >= life.bornAt - REMEMBERED_MS),
    );
  }

  /** Oldest first. */
  private tries(): Try[] {
    const { cloud, clock } = this.stage;
    const builds = cloud
      .history()
      .flatMap(({ name, flavor, askedZone: zone, bootedAt: at, goneAt: judgedAt = clock.now(), failure }) =>
        failure ? { name, flavor: flavor.name, zone, at, judgedAt, words: failure.message } : [],
      );
    return [...builds, ...this.refusals].sort((a, b) => a.at - b.at);
  }

  private zonesOf({ wishes: { zone, fallbackZones = [] } }: Life) {
    return zone && this.stage.dialect.zoneIsFailureDomain ? [zone] : [zone, ...fallbackZones];
  }

  private choiceIn(body: string) {
    const { name, flavorRef, availability_zone: zone } = JSON.parse(body).server;
    return { name, zone, flavor: this.stage.cloud.flavorName(flavorRef) };
  }
}

function flavorsOf({ wishes }: Life) {
  return [USUAL_FLAVOR, ...(wishes.fallbackFlavors ?? [])];
}
