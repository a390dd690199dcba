import type { Kind } from './kinds.ts';
import { type KubeObject, valueAt } from './objects.ts';
import { badRequest } from './status.ts';

export type Filter = (object: KubeObject) => boolean;

export interface LabelRequirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: LabelRequirement[];
}

/** What a list or a watch asks for. No namespace means all of them. */
export function filterFor(kind: Kind, namespace: string | undefined, query: URLSearchParams): Filter {
  const labels = termsOf(query.get('labelSelector')).map(parseLabelTerm);
  const fields = termsOf(query.get('fieldSelector')).map((term) => parseFieldTerm(kind, term));
  return (object) =>
    (!namespace || object.metadata.namespace === namespace) &&
    labels.every((requirement) => meets(object, requirement)) &&
    fields.every((holds) => holds(object));
}

export function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, object: KubeObject): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => object.metadata.labels?.[key] === value) &&
    matchExpressions.every((requirement) => meets(object, requirement))
  );
}

function meets({ metadata }: KubeObject, { key, operator, values = [] }: LabelRequirement): boolean {
  const value = metadata.labels?.[key];
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'In' || operator === 'NotIn') return values.includes(value) === (operator === 'In');
  return operator === 'Exists';
}

function termsOf(selector: string | null): string[] {
  return selector ? selector.split(/,(?![^(]*\))/).map((term) => term.trim()) : [];
}

function parseLabelTerm(term: string): LabelRequirement {
  const presence = /^(!?)\s*([\w./-]+)$/.exec(term);
  if (presence) return { key: presence[2]!, operator: presence[1] ? 'DoesNotExist' : 'Exists' };
  const [, key, operator, values = ''] =
    /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/.exec(term) ?? /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/.exec(term) ?? [];
  if (!key) throw badRequest(`unable to parse requirement: ${term}`);
  const negated = operator === '!=' || operator === 'notin';
  return { key, operator: negated ? 'NotIn' : 'In', values: values.split(',').map((value) => value.trim()) };
}

function parseFieldTerm(kind: Kind, term: string): Filter {
  const [, field, operator, wanted] = /^([\w.]+)(==?|!=)(.*)$/.exec(term) ?? [];
  if (!field) throw badRequest(`invalid selector: '${term}'; can't understand '${term}'`);
  if (!['metadata.name', 'metadata.namespace', ...kind.selectableFields].includes(field)) {
    throw badRequest(`field label not supported: ${field}`);
  }
  const unset = field === 'spec.unschedulable' ? false : '';
  return (object) => {
    const value = (valueAt(object, field) ?? unset) as string | boolean;
    return (String(value) === wanted) === (operator !== '!=');
  };
}
