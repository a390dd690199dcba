import type * as z from 'zod';

export function pathText(path: readonly PropertyKey[]): string {
  return path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`))
    .join('')
    .replace(/^\./, '');
}

/** Names the first faulty field. It quotes no value, so it is safe for input that holds secrets. */
export function firstIssue(error: z.ZodError): string {
  const [issue] = error.issues;
  return issue?.path.length ? `${pathText(issue.path)}: ${issue.message}` : (issue?.message ?? 'invalid');
}
