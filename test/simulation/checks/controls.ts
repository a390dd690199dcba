import { SECOND } from '../../../shared/platform/clock.ts';
import type { HttpRequest } from '../../../shared/platform/transport.ts';
import type { Life } from '../checker.ts';
import type { Stage } from '../stage.ts';

/** More than the calls of any one change take, if none is held up. */
const CHANGE_MS = 2 * SECOND;

/** machineq changes nothing during a freeze, or while the stock controller is at work. */
export class ControlChecks {
  /** So that one freeze does not lift another. */
  operatorBusy = false;
  stockAtWork = false;
  private readonly stage: Stage;
  private frozenAt: number | undefined;
  /** Until when a change that was decided before the freeze may still be under way. */
  private underWayUntil = 0;

  constructor(stage: Stage) {
    this.stage = stage;
  }

  frozen() {
    this.onDelay(0);
    this.frozenAt = this.stage.clock.now();
    this.stage.note(() => 'the freeze is stored');
  }

  unfrozen() {
    this.frozenAt = undefined;
    this.stage.note(() => 'the freeze is being lifted');
  }

  onDelay(ms: number) {
    const now = this.stage.clock.now();
    if (this.frozenAt === undefined || now <= this.underWayUntil)
      this.underWayUntil = Math.max(this.underWayUntil, now + ms + CHANGE_MS);
  }

  onChange({ method, url }: HttpRequest) {
    const { checker, clock } = this.stage;
    if (this.stockAtWork) checker.violate('one controller', `${method} ${url} while the stock controller is at work`);
    if (this.frozenAt !== undefined && clock.now() > this.underWayUntil)
      checker.violate('a freeze holds', `${method} ${url} during a freeze`);
  }

  /** A verdict from before the freeze may be shown at any time, so only a later cause proves anything. */
  onFailure({ name, harmedAt = 0 }: Life) {
    if (this.frozenAt !== undefined && harmedAt > this.frozenAt)
      this.stage.checker.violate('a freeze holds', `${name} was failed during a freeze`);
  }
}
