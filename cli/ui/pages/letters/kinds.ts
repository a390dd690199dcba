import type { ListedLetter } from '../../../../shared/operations/dead-letters/read.ts';
import type { Tone } from '../parts/status.tsx';

export interface Kind {
  label: string;
  tone: Tone;
  meaning: string;
}

/** In the order in which they are shown. `over` is for a problem none of whose letters applies. */
export const KINDS: Record<ListedLetter['kind'] | 'over', Kind> = {
  failed: { label: 'Failed', tone: 'bad', meaning: 'These stay Failed until they are redriven or replaced.' },
  stuck: { label: 'Retrying', tone: 'warning', meaning: 'machineq keeps trying. A redrive only cuts the wait short.' },
  poison: { label: 'Poison', tone: 'warning', meaning: 'Messages that cannot be read, or that crash their function.' },
  newer: { label: 'Newer', tone: 'faint', meaning: 'A newer machineq wrote these.' },
  over: { label: 'Ended', tone: 'faint', meaning: 'These no longer apply, and can be pruned.' },
};

export function kindOf(kind: string): Pick<Kind, 'label' | 'tone'> {
  return (KINDS as Partial<Record<string, Kind>>)[kind] ?? { label: kind, tone: 'warning' };
}
