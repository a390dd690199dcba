import { createContext } from 'preact';
import { useLocation } from 'preact-iso';
import { SECOND } from '../../../../shared/platform/clock.ts';
import type { Overview } from '../../api.ts';
import { type Reading, useReading } from './reading.ts';

export const OverviewContext = createContext<Reading<Overview>>({ pending: true });

/** One reading for the header's counts and for the views that show it whole. Only those need it at once. */
export function useOverviewReading(): Reading<Overview> {
  return useReading('/overview', ['/', '/freezes'].includes(useLocation().path) ? SECOND : 10 * SECOND);
}
