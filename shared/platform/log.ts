type Write = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino's interface that the controller uses. */
export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}

const ignore: Write = () => undefined;
export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
