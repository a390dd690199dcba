// The digit is the format's version. A whole stamp must fit Nova's limit of 60 characters for a tag.
export const MARK_PREFIX = 'machineq1';
const STAMP = new RegExp(`${MARK_PREFIX}:([0-9a-f]{12}):([0-9a-f]{24}):([0-9a-f]{8})\\]?$`);

export interface Stamp {
  cluster: string;
  mark: string;
  attempt: string;
}

/** The stamp that `text` ends with. Ours is always last, so a user's own text cannot pose as one. */
export function readStamp(text: string | undefined): Stamp | undefined {
  const [, cluster, mark, attempt] = STAMP.exec(text ?? '') ?? [];
  return cluster && mark && attempt ? { cluster, mark, attempt } : undefined;
}

export function formatStamp({ cluster, mark, attempt }: Stamp): string {
  return [MARK_PREFIX, cluster, mark, attempt].join(':');
}
