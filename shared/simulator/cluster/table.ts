import { AGE, column } from '../../kubernetes/crds.ts';
import { HOUR, MINUTE, SECOND } from '../../platform/clock.ts';
import type { HttpRequest } from '../../platform/transport.ts';
import type { Kind } from './kinds.ts';
import { type Fields, type KubeObject, valueAt } from './objects.ts';

const NAME = column('Name', '.metadata.name');
const UNITS = [
  ['d', 24 * HOUR],
  ['h', HOUR],
  ['m', MINUTE],
] as const;

export function wantsTable({ headers }: HttpRequest): boolean {
  return headers.accept?.includes('as=Table') ?? false;
}

/** Objects as `kubectl get` asks for them, in the kind's printer columns. */
export function tableOf(kind: Kind, objects: Partial<KubeObject>[], metadata: Fields, now: number): Fields {
  const columns = [NAME, ...(kind.columns ?? [AGE])];
  return {
    kind: 'Table',
    apiVersion: 'meta.k8s.io/v1',
    metadata,
    columnDefinitions: columns.map(({ name, type, priority = 0 }) => ({
      name,
      type,
      priority,
      format: name === NAME.name ? 'name' : '',
    })),
    rows: objects.map((object) => ({
      cells: columns.map(({ type, jsonPath }) => {
        const value = valueAt(object, jsonPath) ?? null;
        return type === 'date' && typeof value === 'string' ? ageOf(now - Date.parse(value)) : value;
      }),
      object: { kind: 'PartialObjectMetadata', apiVersion: 'meta.k8s.io/v1', metadata: object.metadata },
    })),
  };
}

function ageOf(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= 2 * size) ?? ['s', SECOND];
  return `${Math.floor(ms / size)}${unit}`;
}
