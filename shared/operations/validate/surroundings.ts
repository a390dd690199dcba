import * as z from 'zod';
import { isLabelValue, isObjectName } from '../../kubernetes/objects.ts';
import { isObject } from '../../text/json.ts';
import { didYouMean } from '../../text/near-miss.ts';
import { quoted } from '../../text/plain.ts';
import { error, type Fault, mapAt, type Path, textAt, valueAt, warning } from './problems.ts';

// Checks that hold for any kind. Unlike a provider spec, the API server reads these keys in one letter case only.

const METADATA_KEYS = [
  ...['name', 'generateName', 'namespace', 'labels', 'annotations', 'ownerReferences', 'finalizers', 'uid'],
  ...['resourceVersion', 'generation', 'creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'],
  ...['managedFields', 'selfLink'],
];
const NAME_RULE = 'takes lower-case letters, digits and "-", and starts and ends with a letter or digit.';

const Expressions = z.array(
  z.object({
    key: z.string(),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(z.string()).nullish(),
  }),
);

export function mapFaults(object: unknown, path: Path, known: readonly string[]): Fault[] {
  const map = valueAt(object, path);
  if (!isObject(map)) return map === undefined ? [] : [error(path, 'must be a map.')];
  return Object.keys(map)
    .filter((key) => !known.includes(key))
    .map((key) => warning([...path, key], `is not a known field.${didYouMean(key, known)}`));
}

export function objectFaults(object: unknown): Fault[] {
  const faults = [
    ...mapFaults(object, [], ['apiVersion', 'kind', 'metadata', 'spec', 'status']),
    ...metadataFaults(object, ['metadata']),
  ];
  const { name, namespace } = mapAt(object, ['metadata']);
  const prefix = textAt(object, ['metadata', 'generateName']);
  const check = (key: string, value: unknown, most: number): void => {
    if (typeof value !== 'string') faults.push(error(['metadata', key], 'must be text. Put it in quotes.'));
    else if (value.length > most) faults.push(error(['metadata', key], `is longer than ${most} characters.`));
    else if (!isObjectName(value) || (key === 'namespace' && value.includes('.')))
      faults.push(error(['metadata', key], NAME_RULE));
  };
  if (name) check('name', name, 253);
  else if (prefix) check('generateName', `${prefix}x`, 253);
  else faults.push(error(['metadata', 'name'], 'is required.'));
  if (namespace) check('namespace', namespace, 63);
  return faults;
}

export function metadataFaults(object: unknown, path: Path): Fault[] {
  const values = ['labels', 'annotations'].flatMap((section) => {
    const map = valueAt(object, [...path, section]) ?? {};
    if (!isObject(map)) return [error([...path, section], 'must be a map.')];
    return Object.entries(map).flatMap(([key, given]) => {
      const [value, at] = [given ?? '', [...path, section, key]];
      if (typeof value !== 'string') return [error(at, 'must be text. Put it in quotes.')];
      if (section === 'annotations' || value === '' || isLabelValue(value)) return [];
      return [error(at, 'takes up to 63 letters, digits and "-_.", and starts and ends with a letter or digit.')];
    });
  });
  return [...mapFaults(object, path, METADATA_KEYS), ...values];
}

export function requiredLabelFaults(object: unknown, path: Path, label: string, why: string): Fault[] {
  const labels = mapAt(object, path);
  if (labels[label]) return [];
  // The labels of one API are much alike, so only a very close one is taken for a slip.
  const slip = Object.keys(labels).find((key) => Math.abs(key.length - label.length) < 3 && didYouMean(key, [label]));
  const hint = slip ? ` Is ${quoted(slip)} meant to be that?` : '';
  return [error(path, `needs the label ${label}, ${why}.${hint}`)];
}

/** For a set with `spec.replicas`, `spec.selector` and `spec.template`. */
export function replicatedFaults(set: unknown): Fault[] {
  const replicas = valueAt(set, ['spec', 'replicas']) ?? 1;
  const counted = z.int32().min(0).safeParse(replicas).success;
  return [
    ...(counted ? [] : [error(['spec', 'replicas'], 'must be a whole number, 0 or more, without quotes.')]),
    ...mapFaults(set, ['spec', 'template'], ['metadata', 'spec']),
    ...metadataFaults(set, ['spec', 'template', 'metadata']),
    ...mapFaults(set, ['spec', 'selector'], ['matchLabels', 'matchExpressions']),
    ...selectorFaults(set, ['spec', 'template']),
  ];
}

export function selectorFaults(set: unknown, template: Path): Fault[] {
  const path = ['spec', 'selector'];
  const labels = new Map(Object.entries(mapAt(set, [...template, 'metadata', 'labels'])));
  const wanted = Object.entries(mapAt(set, [...path, 'matchLabels']));
  const expressions = Expressions.safeParse(valueAt(set, [...path, 'matchExpressions']) ?? []).data;
  if (!expressions) {
    const rule = 'each entry needs a key, and an operator of In, NotIn, Exists or DoesNotExist.';
    return [error([...path, 'matchExpressions'], rule)];
  }
  if (wanted.length + expressions.length === 0) return [error(path, 'needs matchLabels or matchExpressions.')];

  const mismatch = (key: string, ...at: Path): Fault => {
    const found = labels.has(key) ? `where it is ${quoted(labels.get(key))}` : 'which has no such label';
    return error([...path, ...at], `does not match the template, ${found}.`);
  };
  return [
    ...wanted.flatMap(([key, value]) =>
      labels.has(key) && (labels.get(key) ?? '') === (value ?? '') ? [] : mismatch(key, 'matchLabels', key),
    ),
    ...expressions.flatMap(({ key, operator, values }, at) => {
      const listed = values?.some((value) => value === labels.get(key)) ?? false;
      const holds = { In: listed, NotIn: !listed, Exists: labels.has(key), DoesNotExist: !labels.has(key) };
      return holds[operator] ? [] : mismatch(key, 'matchExpressions', at);
    }),
  ];
}
