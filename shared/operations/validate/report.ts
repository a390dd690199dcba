import type { Reason } from '../../errors/reason.ts';
import type { CloudValidation, ProjectQuota } from './cloud.ts';
import type { Validation } from './offline.ts';
import type { Problem } from './problems.ts';

export interface ValidationReport {
  valid: boolean;
  checked: Record<string, number>;
  skipped: Record<string, number>;
  /** An exceeded quota counts as an error, and an unknown one as a warning. */
  errors: number;
  warnings: number;
  problems: Problem[];
  projects?: ProjectQuota[];
  interrupted?: Reason;
}

export function reportOf(offline: Validation, cloud?: CloudValidation): ValidationReport {
  const problems = [...offline.problems, ...(cloud?.problems ?? [])].sort(
    (a, b) => a.file.localeCompare(b.file, 'en') || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
  const verdicts = cloud?.projects.flatMap(({ quotas }) => quotas.map(({ verdict }) => verdict)) ?? [];
  const kinds = [...problems.map(({ severity }) => severity), ...verdicts];
  const errors = kinds.filter((kind) => kind === 'error' || kind === 'exceeded').length;
  return {
    valid: errors === 0 && offline.checked.size > 0 && !cloud?.interrupted,
    checked: Object.fromEntries(offline.checked),
    skipped: Object.fromEntries(offline.skipped),
    errors,
    warnings: kinds.filter((kind) => kind === 'warning' || kind === 'unknown').length,
    problems,
    projects: cloud?.projects,
    interrupted: cloud?.interrupted,
  };
}
