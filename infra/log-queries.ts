export interface LogQuery {
  title: string;
  lines: string[];
}

/** The dashboard's tables. Metrics cannot name Machines, as each name would be paid for, so these ask the logs. */
export const LOG_QUERIES: readonly LogQuery[] = [
  {
    title: 'Machines in trouble, by cause',
    lines: [
      'filter level in ["warn", "error"] and ispresent(machine) and ispresent(code)',
      'stats latest(time) as last_seen, count(*) as times, latest(msg) as last_message by machine, code',
      'sort last_seen desc',
    ],
  },
  {
    title: 'Problems opened and resolved',
    lines: ['filter ispresent(problem)', 'sort @timestamp desc', 'display time, namespace, code, msg'],
  },
  {
    title: 'Dead letters sent',
    lines: ['filter ispresent(letter)', 'sort @timestamp desc', 'display time, kind, machine, code, msg'],
  },
  {
    title: 'Other warnings and errors',
    lines: [
      'filter level in ["warn", "error"] and not ispresent(problem) and not (ispresent(machine) and ispresent(code))',
      'stats latest(time) as last_seen, count(*) as times, latest(error) as last_error by msg',
      'sort last_seen desc',
    ],
  },
];
