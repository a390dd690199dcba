import { TerminalError, TransientError } from '../../shared/errors/errors.ts';
import type { Option } from '../../shared/lifecycle/candidates.ts';
import type { Decision } from '../../shared/lifecycle/decision.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import type { Shortages } from '../../shared/lifecycle/shortages.ts';
import type { Cloud } from '../../shared/openstack/cloud.ts';
import { checkZone, resolveFlavor } from '../../shared/openstack/resolve.ts';
import type { ServerSpec } from '../../shared/openstack/server-spec.ts';
import { type Choice, decideCandidate } from './decide-candidate.ts';

/**
 * Looks a fallback's names up only when its turn comes. One that is not there is skipped, and so is a zone that is
 * down, as long as something else is left. A wrong name in the spec itself is for `resolve` to find.
 */
export async function choose(
  cloud: Cloud,
  situation: Situation,
  all: readonly [Option, ...Option[]],
  shortages: Shortages,
): Promise<Choice | Decision> {
  const [{ serverSpec: wanted }] = all;
  const skipped: string[] = [];
  let outage: TransientError | undefined;
  for (let options: readonly Option[] = all; ;) {
    const choice = decideCandidate(situation, { options, shortages, skipped });
    // The zone that is down may have room.
    if (!('option' in choice) && choice.outcome.kind === 'fail' && outage) throw outage;
    if (!('option' in choice) || all.length === 1) return choice;
    const { serverSpec } = choice.option;
    const unusable = await unusablePart(cloud, serverSpec);
    if (!unusable) return choice;
    const { part, error } = unusable;
    if (error instanceof TransientError) outage ??= error;
    else if (serverSpec[part] === wanted[part]) throw error;
    skipped.push(error.message);
    options = options.filter((option) => option.serverSpec[part] !== serverSpec[part]);
    if (options.length === 0) throw outage ?? error;
  }
}

async function unusablePart(
  cloud: Cloud,
  { flavor, zone }: ServerSpec,
): Promise<{ part: 'flavor' | 'zone'; error: TerminalError | TransientError } | undefined> {
  const checks = [
    ['flavor', (): Promise<unknown> => resolveFlavor(cloud, flavor)],
    ['zone', (): Promise<unknown> => checkZone(cloud, zone)],
  ] as const;
  for (const [part, check] of checks) {
    try {
      await check();
    } catch (error) {
      const isDown = error instanceof TransientError && ['DependencyNotReady', 'CellDown'].includes(error.code);
      if (isDown || error instanceof TerminalError) return { part, error };
      throw error;
    }
  }
  return undefined;
}
