import * as z from 'zod';

const Values = z.array(z.string());
const Requirement = z.union([
  z.object({ key: z.string(), operator: z.enum(['In', 'NotIn']), values: Values.min(1) }),
  z.object({ key: z.string(), operator: z.enum(['Exists', 'DoesNotExist']), values: Values.max(0).nullish() }),
]);

/** Strict, since a misspelt key would select everything. */
export const LabelSelector = z.strictObject({
  matchLabels: z.record(z.string(), z.string()).nullish(),
  matchExpressions: z.array(Requirement).nullish(),
});

export function selects(
  { matchLabels, matchExpressions }: z.infer<typeof LabelSelector>,
  given: Record<string, string> = {},
): boolean {
  const labels = new Map(Object.entries(given));
  return (
    Object.entries(matchLabels ?? {}).every(([key, value]) => labels.get(key) === value) &&
    (matchExpressions ?? []).every(({ key, operator, values }) => {
      const listed = values?.some((value) => value === labels.get(key)) ?? false;
      return { In: listed, NotIn: !listed, Exists: labels.has(key), DoesNotExist: !labels.has(key) }[operator];
    })
  );
}
