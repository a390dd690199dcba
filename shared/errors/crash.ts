/** Without its message, which may quote whatever was being handled. */
export function crashOf(error: unknown): { name: string; frames: string[] } {
  if (!(error instanceof Error)) return { name: typeof error, frames: [] };
  const lines = (error.stack ?? '').split('\n').slice(error.message.split('\n').length);
  return { name: error.name, frames: lines.map((line) => line.trim()).filter((line) => line.startsWith('at ')) };
}
