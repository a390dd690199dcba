// What the console's server and its pages say to each other. Every request carries `Authorization: Bearer TOKEN`.
// A GET changes nothing. Any answer but 200 has an `ApiError` for its body.
import type { HistoryEntry } from '../../shared/history/history.ts';
import type { ListedLetter } from '../../shared/operations/dead-letters/read.ts';
import type { RedriveResult } from '../../shared/operations/dead-letters/redrive.ts';
import type { LetterFilter } from '../../shared/operations/dead-letters/select.ts';
import type { ProblemSummary } from '../../shared/operations/dead-letters/summary.ts';
import type { Explanation } from '../../shared/operations/explain/explain.ts';
import type { FleetStatus } from '../../shared/operations/fleet-status.ts';
import type { FreezeReport, UnfreezeReport } from '../../shared/operations/freeze.ts';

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
export interface Overview {
  /** Whether `machineq status` would exit with 1. */
  needsAttention: boolean;
  /** With the first 20 of `unsettled`. */
  status: FleetStatus;
  unsettled: number;
  sets: { namespace: string; set?: string; machines: number; phases: Record<string, number> }[];
  clouds: {
    namespace: string;
    /** As `secret/cloudName`. */
    cloud: string;
    machines: number;
    state: 'well' | 'unknown' | 'frozen' | 'braked' | 'short';
    message?: string;
  }[];
  /** Oldest first, and ending now. Each point holds until the next. */
  ready: { at: string; ready: number; machines: number }[];
  historyError?: string;
}

export interface MachineRow {
  namespace: string;
  name: string;
  /** `Gone` for one that only the history knows. */
  phase: string;
  set?: string;
  flavor?: string;
  zone?: string;
  serverId?: string;
  address?: string;
  /** When it was created, or else when it went. */
  at: string;
  waiting?: { code: string; message: string; worrying: boolean };
}

export const MACHINE_SORTS = ['attention', 'name', 'phase', 'set', 'flavor', 'zone', 'age'] as const;

/** The query of GET /api/machines. `q` matches names, sets, server ids, addresses and causes. */
export interface MachineQuery {
  q?: string;
  namespace?: string;
  /** `Gone` lists the deleted ones. They are also listed where `q` matches them. */
  phase?: string;
  set?: string;
  sort?: (typeof MACHINE_SORTS)[number];
  order?: 'up' | 'down';
  /** From 1, of `PAGE_SIZE` rows. */
  page?: number;
}

export const PAGE_SIZE = 50;

export interface MachineList {
  rows: MachineRow[];
  /** How many match. */
  total: number;
  /** For the filters. */
  namespaces: string[];
  phases: string[];
  sets: string[];
  historyError?: string;
}

/** GET /api/machines/NAMESPACE/NAME */
export interface MachinePage {
  /** Absent for a Machine that is gone. */
  explanation?: Explanation;
  /** Newest first. */
  history: HistoryEntry[];
  historyError?: string;
}

/** The query of GET /api/letters. `q` matches Machines, codes, messages and ids. */
export interface LetterQuery extends Pick<LetterFilter, 'kind' | 'code' | 'applies'> {
  q?: string;
  namespace?: string;
  /** With it, there is at most one problem, and `page` turns its letters. */
  problem?: string;
  page?: number;
}

export interface LetterList {
  /** Each with a page of its matching letters. Without `problem` in the query: the first 5, of the first 100 problems. */
  problems: (ProblemSummary & { shown: ListedLetter[] })[];
  totalProblems: number;
  totalLetters: number;
  /** For the filter. */
  codes: string[];
  readAt: string;
  warnings: string[];
}

/** GET /api/runbook/CODE */
export interface RunbookPage {
  code: string;
  /** Markdown. */
  text: string;
}

/** GET /api/actions?namespace=&until= */
export interface ActionLog {
  /** Newest first. If there are `more`, ask again with `until`. */
  entries: HistoryEntry[];
  more: boolean;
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
  freeze: FreezeReport;
  unfreeze: UnfreezeReport;
}
