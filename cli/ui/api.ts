// What the console's server and its pages say to each other. Every request carries `Authorization: Bearer TOKEN`.
// A GET changes nothing. Any answer but 200 has an `ApiError` for its body.
import type { HandReport } from '../../shared/operations/by-hand/targets.ts';
import type { ListedLetter } from '../../shared/operations/dead-letters/read.ts';
import type { RedriveResult } from '../../shared/operations/dead-letters/redrive.ts';
import type { FreezeReport, UnfreezeReport } from '../../shared/operations/freeze.ts';
import type { LetterList, LetterQuery } from '../../shared/operations/views/letter-list.ts';

export interface ApiError {
  error: string;
  /** A reason's code, where there is one. */
  code?: string;
}

/** GET /api/session */
export interface Session {
  user: string;
  /** The cluster's address. */
  server: string;
  /** Absent: all that the user may read. */
  namespace?: string;
  readOnly: boolean;
  /** Which kind of token opens this console. A 401 says so too, in its `code`. */
  signIn: 'link' | 'kubernetes';
}

/** GET /api/live: one of these for each line, at once, after each change, and every 10 s at least. */
export interface Pulse {
  /** Grows whenever a view may have changed. */
  version: number;
  /** Present while the cluster cannot be watched. Whatever is shown is then from `since` at the latest. */
  outage?: { since: string; message: string };
}

/** GET /api/overview */
export type { Overview } from '../../shared/operations/views/overview.ts';
/** GET /api/machines, and its query */
export type { MachineList, MachineQuery, MachineRow } from '../../shared/operations/views/machine-list.ts';
export { MACHINE_SORTS, PAGE_SIZE } from '../../shared/operations/views/paging.ts';
/** GET /api/machines/NAMESPACE/NAME */
export type { MachinePage } from '../../shared/operations/views/machine-page.ts';
/** GET /api/machines/NAMESPACE/NAME/log */
export type { ConsoleLog } from '../../shared/operations/by-hand/logs.ts';
/** GET /api/letters, and its query */
export type { LetterList, LetterQuery };
/** GET /api/actions?namespace=&until= */
export type { ActionLog } from '../../shared/operations/views/past.ts';

/** GET /api/runbook/CODE */
export interface RunbookPage {
  code: string;
  /** Markdown. */
  text: string;
}

/** The body of POST /api/redrive, /api/discard and /api/prune. */
export interface LetterAction extends ActionRequest {
  /** Letter ids, problem ids or `namespace/name`. With none, all that match. */
  targets: string[];
  matching?: Omit<LetterQuery, 'page'>;
  force?: boolean;
}

/** The body of POST /api/freeze and /api/unfreeze. */
export interface FreezeAction extends ActionRequest {
  /** Absent: every namespace of the console. */
  namespace?: string;
  cloud?: string;
  /** Such as `2h`. */
  for?: string;
}

/** The body of POST /api/start, /api/reboot and /api/replace. */
export interface MachineAction extends ActionRequest {
  /** As `namespace/name`. */
  machines?: string[];
  namespace?: string;
  set?: string;
  problem?: string;
}

export interface ActionRequest {
  reason?: string;
  /**
   * Without it, the answer is a preview and nothing changes. With the preview's own value, the action is carried out,
   * or answered with 409 if it would now do something else.
   */
  confirm?: string;
}

export interface ActionAnswer<Report> {
  report: Report;
  done: boolean;
  /** Absent if there is nothing to do, or it is done. */
  confirm?: string;
}

export interface ActionReports {
  redrive: { results: RedriveResult[]; warnings: string[] };
  discard: { removed: ListedLetter[]; missed: string[]; warnings: string[] };
  prune: ActionReports['discard'];
  start: HandReport;
  reboot: HandReport;
  replace: HandReport;
  freeze: FreezeReport;
  unfreeze: UnfreezeReport;
}
