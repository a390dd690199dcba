// Controls could drive a terminal, and bidirectional marks could reorder what an operator reads.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]+/gu;

/** One printable line of at most `limit` characters, from text that someone else wrote. */
export function plain(text: string, limit = 1000): string {
  const line = text.replace(UNPRINTABLE, ' ').trim();
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/\p{Cs}$/u, '')}…` : line;
}

export function quoted(value: unknown): string {
  return plain(JSON.stringify(value) ?? 'unset', 120);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
