import type { PciAliases } from '../openstack/gpus.ts';
import { digest } from '../text/json.ts';

type Figures = Record<string, string>;

/** The GPU figures that a template shows, and which of them are machineq's. */
export interface GpuFigures {
  /** Those that someone else set or edited. They stay. */
  theirs: Figures;
  /** Whether ours were worked out from what holds now, and are all still there. */
  current: boolean;
  /** The merge patch that makes these ours, and the note to store beside them. */
  replacedBy(wanted: Figures): { changes: Record<string, string | null>; note: string };
}

/**
 * `note` is `DIGEST,KEY=VALUE,...`: what the figures were worked out from, then those that we wrote. It is stored for a
 * flavor without GPUs too, which is what keeps the cloud from being asked again.
 */
export function gpuFigures(
  shown: Figures,
  note: string | undefined,
  source: unknown,
  aliases: PciAliases = {},
): GpuFigures {
  const [notedBasis, ...written] = (note ?? '').split(',');
  const pairs = Object.entries(shown);
  const ours = pairs.filter((pair) => written.includes(pair.join('=')));
  const theirs = pairs.filter((pair) => !ours.includes(pair));
  const basis = digest([source, Object.entries(aliases).sort(), theirs.toSorted()], 12);
  return {
    theirs: Object.fromEntries(theirs),
    current: notedBasis === basis && ours.length === written.length,
    replacedBy: (wanted) => {
      const kept = Object.entries(wanted).filter(([key]) => !theirs.some(([taken]) => taken === key));
      return {
        changes: { ...Object.fromEntries(ours.map(([key]) => [key, null])), ...Object.fromEntries(kept) },
        note: [basis, ...kept.map((pair) => pair.join('='))].join(','),
      };
    },
  };
}
