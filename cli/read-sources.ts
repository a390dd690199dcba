import { createReadStream } from 'node:fs';
import { MAX_FILE_BYTES, type Source } from '../shared/operations/validate/manifests.ts';
import { UserError } from '../shared/platform/user-error.ts';
import { unique } from '../shared/text/json.ts';
import { messageOf } from '../shared/text/plain.ts';

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a directory. Name the files in it',
  EACCES: 'permission denied',
};

/** `-` is standard input. Reading stops just past the limit, so a file may be endless. */
export async function readSources(files: readonly string[]): Promise<Source[]> {
  const sources: Source[] = [];
  for (const file of unique(files)) {
    const parts: Buffer[] = [];
    let size = 0;
    try {
      for await (const part of (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
        parts.push(part);
        size += part.length;
        if (size > MAX_FILE_BYTES) break;
      }
    } catch (error) {
      const why = REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
      throw new UserError(`Cannot read ${file}: ${why}.`);
    }
    sources.push({ file: file === '-' ? '<stdin>' : file, bytes: Buffer.concat(parts) });
  }
  return sources;
}
