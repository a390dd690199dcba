import { GONE } from '../../history/history.ts';
import { refText } from '../../lifecycle/dead-letter.ts';
import { timestamp } from '../../platform/clock.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import type { Explanation } from './explanation.ts';
import { type Life, pastOf } from './lives.ts';
import { momentsOf } from './timeline.ts';

const UNSEEN = 'The history did not see it go. It may still exist outside of this --api or --selector.';

/** All of it is from the history, so it says nothing of what the cloud holds now. */
export async function explainGone(runtime: Runtime, life: Life): Promise<Explanation> {
  const past = await pastOf(runtime, life, [life.uid]);
  const entries = past.entries.length > 0 ? past.entries : life.entries;
  const transitions = entries.filter(({ kind }) => kind === 'transition');
  const end = transitions.find(({ code }) => code === GONE);
  const last = transitions.find(({ code }) => code !== GONE && code !== 'Deleting');
  const server = entries.find(({ serverId }) => serverId)?.serverId;
  const addresses = entries.find((entry) => entry.serverId === server && entry.addresses)?.addresses ?? [];
  const trouble = entries.find(({ kind }) => kind === 'letter' || kind === 'problem');
  return {
    at: timestamp(runtime.clock.now()),
    machine: refText(life),
    api: life.api,
    phase: GONE,
    gone: {
      at: end && timestamp(end.at),
      lastPhase: last?.code,
      set: entries.find(({ set }) => set)?.set,
      lastTrouble: trouble && {
        at: timestamp(trouble.at),
        code: trouble.code,
        message: trouble.message,
        requestId: trouble.requestId,
      },
    },
    recorded: { serverId: server, addresses, portIds: [], volumeIds: [] },
    steps: [],
    problems: [],
    warnings: [...(end ? [] : [UNSEEN]), ...past.warnings],
    timeline: momentsOf(entries),
  };
}
