export const EXIT = {
  ok: 0,
  /** The command worked, and found something wrong or refused part of the work. */
  problems: 1,
  /** Bad flags, files or set-up. */
  usage: 2,
  /** The cluster, cloud or queue could not be used. */
  unreachable: 3,
} as const;
