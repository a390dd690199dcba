import type { MishapName } from '../mishaps.ts';
import type { People } from '../people.ts';
import type { Stage } from '../stage.ts';
import { closingNamespace } from './closing-namespace.ts';
import { drains } from './drains.ts';
import { forbiddenCall } from './forbidden-call.ts';
import { droppedMark, editedResource, missingExtension } from './marks.ts';
import { references } from './references.ts';
import { repairs } from './repairs.ts';
import { shortages } from './shortages.ts';
import { takeOver } from './take-over.ts';
import type { Theme } from './theme.ts';
import { webhooks } from './webhooks.ts';

interface Entry {
  /** Of the histories that can have it. The dear ones are rare. */
  share: number;
  openShiftOnly?: boolean;
  begin: (stage: Stage, people: People, mishaps: MishapName[]) => Theme;
}

export const THEMES = {
  drains: { share: 0.08, openShiftOnly: true, begin: drains },
  'take-over': { share: 0.06, openShiftOnly: true, begin: takeOver },
  webhooks: { share: 0.06, begin: webhooks },
  'closing-namespace': { share: 0.03, begin: closingNamespace },
  'edited-resource': { share: 0.06, begin: editedResource },
  'dropped-mark': { share: 0.04, begin: droppedMark },
  'missing-extension': { share: 0.03, begin: missingExtension },
  'forbidden-call': { share: 0.015, begin: forbiddenCall },
  shortages: { share: 0.1, begin: shortages },
  repairs: { share: 0.06, begin: repairs },
  references: { share: 0.05, begin: references },
  none: { share: 1, begin: () => ({}) },
} satisfies Record<string, Entry>;

export type ThemeName = keyof typeof THEMES;

export function drawTheme({ random, dialect }: Stage, wanted?: ThemeName): ThemeName {
  let left = random.fraction();
  const possible = (Object.entries(THEMES) as [ThemeName, Entry][]).filter(
    ([, { openShiftOnly }]) => !openShiftOnly || dialect.plural === 'machines',
  );
  const drawn = possible.find(([name, { share }]) => (wanted ? name === wanted : (left -= share) < 0));
  return drawn?.[0] ?? 'none';
}
