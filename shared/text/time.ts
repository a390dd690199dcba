const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:\d\d(?::\d\d(?:\.\d+)?)?))? ?(?:Z|UTC|([+-]\d\d):?(\d\d))?$/i;

/** Reads `2026-03-01`, `2026-03-01 14:30` or RFC 3339 as milliseconds. Without a zone, it is in UTC. */
export function parseTime(text: string): number | undefined {
  const [, day, time = '00:00', hours = '+00', minutes = '00'] = TIME.exec(text.trim()) ?? [];
  const ms = Date.parse(`${day}T${time.replace(/^\d:/, '0$&')}${hours}:${minutes}`);
  // Date.parse takes February 30 for a day in March.
  return day && !Number.isNaN(ms) && new Date(day).toISOString().startsWith(day) ? ms : undefined;
}
