import { distance } from 'fastest-levenshtein';
import { type KubeObject, Metadata } from '../../kubernetes/objects.ts';
import { MAX_LIST } from '../../machines/server-limits.ts';
import { isObject, type Json } from '../../text/json.ts';
import { didYouMean } from '../../text/near-miss.ts';
import { plain, quoted } from '../../text/plain.ts';
import type { CheckedKind } from './checked-kind.ts';
import { fallbackFaults } from './fallbacks.ts';
import { generatedName, KINDS } from './kinds.ts';
import { type Manifest, MAX_FAULTS, readManifests, type Source } from './manifests.ts';
import { idleZoneFaults, type Owner, ownerFaults, ownerOf } from './owners.ts';
import { error, type Fault, type Path, type Problem, textAt, textsAt, valueAt, warning } from './problems.ts';

export interface Subject {
  kind: CheckedKind;
  manifest: Manifest;
  /** The objects of the files that refer to it. */
  owners: Owner[];
}

export interface Validation {
  problems: Problem[];
  /** How many objects, by kind. */
  checked: Map<string, number>;
  skipped: Map<string, number>;
  /** How many files were refused as a whole. */
  unreadable: number;
  /** The objects without errors. Of two with one name, the later. */
  sound: Subject[];
  /** Every object of every kind. */
  manifests: Manifest[];
}

/** Every fault that can be found without a cluster or a cloud. */
export function validateOffline(sources: readonly Source[]): Validation {
  const contents = sources.map(readManifests);
  const manifests = contents.flatMap((one) => one.manifests);
  const problems = contents.flatMap((one) => one.problems);
  const [checked, skipped] = [new Map<string, number>(), new Map<string, number>()];
  const count = (counts: Map<string, number>, kind: string): unknown => counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const latest = new Map<unknown, Subject & { sound: boolean }>();
  const allOwners = manifests.flatMap((manifest) => ownerOf(manifest) ?? []);
  const show = (manifest: Manifest, faults: readonly Fault[]): void => {
    const errorsFirst = [...faults.filter(isError), ...faults.filter((fault) => !isError(fault))];
    problems.push(...errorsFirst.slice(0, MAX_FAULTS).map((fault) => manifest.place(fault)));
  };

  for (const manifest of manifests) {
    const { value } = manifest;
    const kind = kindOf(value);
    if (!kind) {
      const owner = ownerOf(manifest);
      const faults = owner && ownerFaults(owner);
      count(faults ? checked : skipped, plain(textAt(value, ['kind']) ?? 'without a kind', 80));
      show(manifest, faults ?? []);
      continue;
    }
    count(checked, kind.resource.kind);
    const owners = allOwners.filter((owner) => owner.refersTo(manifest));
    const faults = faultsOf({ kind, manifest, owners });
    const name = textAt(value, ['metadata', 'name']);
    const key = name ? [KINDS.indexOf(kind), textAt(value, ['metadata', 'namespace']), name].join('/') : manifest;
    const twin = latest.get(key)?.manifest.place(warning([], ''));
    if (twin) faults.push(warning(['metadata', 'name'], `is also at ${twin.file}:${twin.line}, which this replaces.`));
    show(manifest, faults);
    latest.set(key, { kind, manifest, owners, sound: !faults.some(isError) });
  }
  const unreadable = contents.filter(({ readable }) => !readable).length;
  return { problems, checked, skipped, unreadable, manifests, sound: [...latest.values()].filter((one) => one.sound) };
}

function isError({ severity }: Fault): boolean {
  return severity === 'error';
}

/** The object much as the API server would store it. */
export function asStored(value: Json, defaultNamespace: string): KubeObject {
  const text = (key: string): string | undefined => textAt(value, ['metadata', key]);
  const metadata = {
    name: text('name') ?? generatedName(text('generateName') ?? ''),
    namespace: text('namespace') ?? defaultNamespace,
    uid: text('uid') ?? '00000000-0000-0000-0000-000000000000',
    resourceVersion: '',
    labels: textsAt(value, ['metadata', 'labels']),
    annotations: textsAt(value, ['metadata', 'annotations']),
    ownerReferences: Metadata.shape.ownerReferences.safeParse(valueAt(value, ['metadata', 'ownerReferences'])).data,
  };
  return { ...value, metadata };
}

/** The kind that the object is, or was meant to be. Skipping a misspelt one would pass a file that cannot be applied. */
function kindOf(value: Json): CheckedKind | undefined {
  const [apiVersion = '', kind = ''] = [textAt(value, ['apiVersion']), textAt(value, ['kind'])];
  const group = (text: string): string => text.split('/')[0] ?? '';
  const near = (typed: string, known: string): boolean => typed === known || didYouMean(typed, [known]) !== '';
  const hasSpec = ({ specPath, sharesGroup }: CheckedKind): boolean =>
    !sharesGroup && valueAt(value, specPath) !== undefined;
  const ofGroup = KINDS.filter(({ resource }) => !apiVersion || near(group(apiVersion), group(resource.apiVersion)));
  const named = ofGroup.filter(({ resource }) => resource.kind === kind);
  const alike = ({ resource, sharesGroup }: CheckedKind): boolean =>
    // CloudStackMachine is no slip for OpenStackMachine.
    sharesGroup
      ? distance(kind.slice(0, 100).toLowerCase(), resource.kind.toLowerCase()) <= 2
      : near(kind, resource.kind);
  return (
    named.find(({ resource }) => resource.apiVersion === apiVersion) ??
    named[0] ??
    KINDS.find((one) => hasSpec(one) && (ofGroup.includes(one) || alike(one))) ??
    ofGroup.find(alike)
  );
}

function faultsOf({ kind, manifest, owners }: Subject): Fault[] {
  const { value } = manifest;
  const { resource, specPath, machineMetadata } = kind;
  const failureDomain = owners.find((owner) => owner.failureDomain)?.failureDomain;
  const isOlder = resource.olderVersion !== undefined && value.apiVersion === resource.olderVersion;
  const misnamed = (['apiVersion', 'kind'] as const)
    .filter((key) => value[key] !== resource[key] && !(key === 'apiVersion' && isOlder))
    .map((key) => {
      const what = value[key] ? `${quoted(value[key])} is not known` : 'is required';
      return error([key], `${what}. Did you mean ${quoted(resource[key])}?`);
    });
  const { errors, warnings, fields } = kind.readSpec(valueAt(value, specPath), asStored(value, 'default'));
  return [
    ...misnamed,
    ...kind.surroundings(value),
    ...fallbackFaults(value, machineMetadata),
    ...(machineMetadata ? idleZoneFaults(value, machineMetadata, failureDomain) : []),
    ...errors.map(({ path, message }) => error([...specPath, ...path], message)),
    ...warnings.map(({ path, message }) => warning([...specPath, ...path], message)),
    ...changedText(manifest, valueAt(value, specPath), fields, specPath),
  ];
}

/** `image: 4.10` is a number, which comes back as the text "4.1". */
function changedText(manifest: Manifest, written: unknown, read: unknown, path: Path): Fault[] {
  if (written === read) return [];
  if (Array.isArray(written) && Array.isArray(read))
    return read.slice(0, MAX_LIST).flatMap((item, at) => changedText(manifest, written[at], item, [...path, at]));
  if (isObject(written) && isObject(read)) {
    const keys = Object.keys(read).slice(0, MAX_LIST);
    return keys.flatMap((key) => changedText(manifest, written[key], read[key], [...path, key]));
  }
  const isScalar = typeof written === 'number' || typeof written === 'boolean';
  if (!isScalar || typeof read !== 'string' || (manifest.typedAt(path) ?? read) === read) return [];
  return [warning(path, `is read as ${quoted(read)}. Put it in quotes to keep it as typed.`)];
}
