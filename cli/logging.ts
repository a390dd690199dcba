import { type Command, Option } from 'commander';
import { pino } from 'pino';
import type { Log } from '../shared/platform/log.ts';
import { lossyOutput } from './output.ts';

export interface LogOptions {
  logLevel: string;
  logFormat?: 'json' | 'text';
}

export function withLogOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--log-level <level>', 'the least severe level to log')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .addOption(
      new Option('--log-format <format>', 'how to write the log (default: text on a terminal, JSON elsewhere)').choices(
        ['json', 'text'],
      ),
    );
}

export async function createLog({ logLevel, logFormat }: LogOptions): Promise<Log> {
  const options = {
    level: logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  const asText = (logFormat ?? (process.stdout.isTTY ? 'text' : 'json')) === 'text';
  const format = asText
    ? (await import('pino-pretty')).default.prettyFactory({ singleLine: true, translateTime: 'SYS:HH:MM:ss' })
    : (line: string): string => line;
  const write = lossyOutput((dropped) => log.error({ dropped }, 'log lines were dropped'));
  const log: Log = pino<never>(options, { write: (line) => write(format(line)) });
  return log;
}
