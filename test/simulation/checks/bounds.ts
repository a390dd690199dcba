import { MINUTE } from '../../../shared/platform/clock.ts';
import type { HttpRequest } from '../../../shared/platform/transport.ts';
import type { Stage } from '../stage.ts';

/** Each of a history's mishaps can spoil one more attempt after the storm. */
const MAX_CREATES = 8;
/** A whole life takes about 20, and a storm repeats some. A loop with no back-off makes over 1,000. */
const MAX_WRITES_A_MINUTE = 200;

/** Nothing is done over and over. */
export class BoundChecks {
  private readonly stage: Stage;
  private readonly creates = new Map<string, number>();
  private readonly writes = new Map<string, { since: number; count: number }>();

  constructor(stage: Stage) {
    this.stage = stage;
  }

  onCreated(what: string) {
    const { stormy, pending, checker } = this.stage;
    if (stormy || pending > 0) return;
    const count = (this.creates.get(what) ?? 0) + 1;
    this.creates.set(what, count);
    if (count > MAX_CREATES) checker.violate('creates stay bounded', `${what} was made ${count} times, with no fault`);
  }

  onClusterWrite({ url }: HttpRequest) {
    const { clock, checker } = this.stage;
    const object = url.replace(/(\/status)?(\?.*)?$/, '');
    let tally = this.writes.get(object);
    if (!tally || clock.now() - tally.since > MINUTE)
      this.writes.set(object, (tally = { since: clock.now(), count: 0 }));
    if (++tally.count > MAX_WRITES_A_MINUTE)
      checker.violate('writes stay bounded', `${tally.count} writes to ${object} within a minute`);
  }
}
