import { FALLBACK_ANNOTATIONS, type Fallbacks, readFallbacks } from '../../lifecycle/fallbacks.ts';
import { NO_REPAIR_ANNOTATION } from '../../lifecycle/machine.ts';
import { GROUP_POLICY_ANNOTATION, groupPolicyFault } from '../../lifecycle/managed-group.ts';
import { didYouMean } from '../../text/near-miss.ts';
import { quoted } from '../../text/plain.ts';
import { pathText } from '../../text/schema-errors.ts';
import { error, type Fault, mapAt, type Path, textsAt, warning } from './problems.ts';

const DOMAIN = 'machineq.io';

/** What the annotations of that metadata ask for. */
export function fallbacksAt(object: unknown, metadata: Path): ReturnType<typeof readFallbacks> {
  return readFallbacks(textsAt(object, [...metadata, 'annotations']));
}

export function fallbackPath(metadata: Path, list: keyof Fallbacks): Path {
  return [...metadata, 'annotations', FALLBACK_ANNOTATIONS[list]];
}

/** `metadata` is the one that the object's Machines get. Some kinds have none. */
export function fallbackFaults(object: unknown, metadata: Path | undefined): Fault[] {
  const misplaced = (place: Path, why: string): Fault[] =>
    Object.keys(mapAt(object, place))
      .filter(meantKey)
      .map((key) => warning([...place, key], why));
  if (!metadata)
    return misplaced(
      ['metadata', 'annotations'],
      "reaches no Machine from here. Put it in the MachineDeployment's spec.template.metadata.annotations.",
    );
  const advice = `Put it in ${pathText([...metadata, 'annotations'])}.`;
  return [
    ...(metadata.length > 1 ? misplaced(['metadata', 'annotations'], `reaches no Machine from here. ${advice}`) : []),
    ...misplaced(
      [...metadata.slice(0, -1), 'spec', 'metadata', 'annotations'],
      `reaches only the Node from here. ${advice}`,
    ),
    ...misplaced([...metadata, 'labels'], `has no effect as a label. ${advice}`),
    ...annotationFaults(object, metadata),
  ];
}

/** Faults of the annotations that a Machine has, or will get. */
export function annotationFaults(object: unknown, metadata: Path): Fault[] {
  const at = [...metadata, 'annotations'];
  const fallbacks = fallbacksAt(object, metadata);
  const slips = Object.keys(mapAt(object, at)).flatMap((key) => {
    const meant = meantKey(key);
    return meant && meant !== key
      ? warning([...at, key], `is not a known annotation. Did you mean ${quoted(meant)}?`)
      : [];
  });
  const otherLists = (['flavors', 'zones'] as const).flatMap((list) => {
    const odd = fallbacks[list].find((name) => /^(["'[]|- )|;/.test(name));
    if (odd === undefined) return [];
    return warning(
      fallbackPath(metadata, list),
      `takes plain names with commas between them, so ${quoted(odd)} is read as a name.`,
    );
  });
  const policyFault = groupPolicyFault(textsAt(object, at)[GROUP_POLICY_ANNOTATION]);
  return [
    ...(policyFault ? [error([...at, GROUP_POLICY_ANNOTATION], policyFault)] : []),
    ...slips,
    ...otherLists,
    ...fallbacks.problems.map(({ annotation, message }) =>
      warning([...at, annotation], message.replace(`${annotation}: `, '')),
    ),
  ];
}

/** Whether any of those maps has a key that is, or was meant to be, one of the annotations for Machines. */
export function mentionsFallbacks(object: unknown, maps: readonly Path[]): boolean {
  return maps.some((path) => Object.keys(mapAt(object, path)).some(meantKey));
}

/** The two halves are compared apart: all of machineq's keys are alike in the first. */
function meantKey(key: string): string | undefined {
  const [name = '', domain = DOMAIN] = key.trim().split('/').toReversed();
  const isNear = (typed: string, known: string): boolean => typed === known || didYouMean(typed, [known]) !== '';
  if (!isNear(domain, DOMAIN)) return undefined;
  const other = [GROUP_POLICY_ANNOTATION, NO_REPAIR_ANNOTATION].find((known) =>
    isNear(name, known.slice(DOMAIN.length + 1)),
  );
  if (other) return other;
  const likely = FALLBACK_ANNOTATIONS[/zone|az/i.test(name) ? 'zones' : 'flavors'];
  return isNear(name, likely.slice(DOMAIN.length + 1)) || (key.includes('/') && /^fallback/i.test(name))
    ? likely
    : undefined;
}
