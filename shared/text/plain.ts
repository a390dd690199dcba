// Controls could drive a terminal, and bidirectional marks could reorder what an operator reads.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]+/gu;

/** One printable line of at most `limit` characters, from text that someone else wrote. */
export function plain(text: string, limit = 1000): string {
  const line = text.replace(UNPRINTABLE, ' ').trim();
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/\p{Cs}$/u, '')}…` : line;
}

/** Keeps indentation and tabs. Nova removes the escape from a colour code and leaves the rest, which goes here too. */
export function printableLines(text: string): string[] {
  const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const clean = (part: string): string => part.replace(UNPRINTABLE, '').replace(/\[(\d{1,3}(;\d{1,3}){0,5})m/g, '');
  return lines.map((line) => line.split('\t').map(clean).join('\t'));
}

export function quoted(value: unknown): string {
  return plain(JSON.stringify(value) ?? 'unset', 120);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
