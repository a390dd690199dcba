import type { Notice } from '../../../shared/lifecycle/notice.ts';
import { DEFAULT_POLICY } from '../../../shared/lifecycle/policy.ts';
import { MINUTE } from '../../../shared/platform/clock.ts';
import type { Loose } from '../dialects.ts';
import type { People } from '../people.ts';
import { settle } from '../settle.ts';
import type { Stage } from '../stage.ts';

const NAME = 'last';
/** A scan, a review, and a forwarder on Lambda that has missed its turn. */
const SLACK_MS = 7 * MINUTE;
/** The longest back-off, and the pause before "Resolved". */
const RESOLVED_WITHIN_MS = 15 * MINUTE;

interface Trouble {
  /** Whether it needs a Machine that is up. */
  atRest: boolean;
  /** Returns what mends it. */
  begin(stage: Stage): () => void;
  code: string;
}

const TROUBLES = {
  'Nova is down': {
    atRest: true,
    code: 'CloudUnavailable',
    begin: ({ cloud }) => (cloud.faults.serviceDown('nova'), () => cloud.faults.serviceUp('nova')),
  },
  'a server is off': {
    atRest: true,
    code: 'ServerNotActive',
    begin: ({ cloud, checker }) => {
      const id = checker.lives.get(NAME)!.serverId!;
      cloud.admin.setServerStatus(id, 'SHUTOFF');
      return () => cloud.admin.setServerStatus(id, 'ACTIVE');
    },
  },
  'there is no quota': {
    atRest: false,
    code: 'QuotaExceeded',
    begin: ({ cloud }) => (cloud.setup.setQuotas({ instances: 0 }), () => cloud.setup.setQuotas({ instances: -1 })),
  },
  'a webhook refuses': {
    atRest: false,
    code: 'ClusterRejected',
    begin: ({ cluster }) =>
      cluster.admit(({ plural, object }: Loose) =>
        plural.endsWith('machines') && object.metadata.name === NAME ? { refuse: 'no' } : undefined,
      ),
  },
} satisfies Record<string, Trouble>;
export type LastingTrouble = keyof typeof TROUBLES;
export const LASTING_TROUBLES = Object.keys(TROUBLES) as LastingTrouble[];

/** What the person on call is told. */
export class NoticeChecks {
  private readonly stage: Stage;
  /** The last that was heard of each problem. */
  private readonly heard = new Map<string, Notice>();
  private holding: string | undefined;

  constructor(stage: Stage) {
    this.stage = stage;
  }

  hear(notice: Notice) {
    const { id, state, code, machines } = notice;
    const { checker } = this.stage;
    this.stage.note(() => `told: ${state} ${code} (${machines.join(', ')})`);
    if (state === 'resolved' && !this.heard.has(id)) checker.violate('told once', `${code} ended, and never opened`);
    if (state === 'resolved' && id === this.holding) checker.violate('no false all-clear', `${code} still holds`);
    this.heard.set(id, notice);
  }

  /** A trouble that lasts is told in time, stays open while it holds, and ends once it is mended. */
  async expectToHear(people: People, name = this.stage.pick(LASTING_TROUBLES)) {
    const { stage } = this;
    const { checker } = stage;
    if (people.namespaceDeleted) return;
    const { atRest, begin, code }: Trouble = TROUBLES[name];
    if (atRest) await (people.create(NAME, 'plain'), settle(stage));
    // An earlier mishap may have left a cause that fails it.
    if (checker.violation || checker.lives.get(NAME)?.failed) return;
    stage.note(() => name);
    const mend = begin(stage);
    if (!atRest) people.create(NAME, 'plain');

    const open = () => [...this.heard.values()].find((notice) => notice.state === 'open' && notice.code === code);
    await stage.runUntil(() => false, DEFAULT_POLICY.stuckAfterMs + SLACK_MS);
    this.holding = open()?.id;
    if (!this.holding && !checker.lives.get(NAME)?.failed) checker.violate('never silent', `nobody is told: ${name}`);
    await stage.runUntil(() => false, 6 * MINUTE);
    this.holding = undefined;
    mend();
    if (!(await stage.runUntil(() => !open(), RESOLVED_WITHIN_MS)))
      checker.violate('told once', `nobody is told of the end: ${name}`);
  }
}
