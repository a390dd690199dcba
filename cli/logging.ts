import { type Command, Option } from 'commander';
import { pino } from 'pino';
import type { Log } from '../shared/platform/log.ts';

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
      new Option('--log-format <format>', 'default: text on a terminal, JSON elsewhere').choices(['json', 'text']),
    );
}

export async function createLog({ logLevel, logFormat }: LogOptions): Promise<Log> {
  const options = {
    level: logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  if ((logFormat ?? (process.stdout.isTTY ? 'text' : 'json')) === 'json') return pino<never>(options);
  const { build } = await import('pino-pretty');
  return pino<never>(options, build({ sync: true, singleLine: true, translateTime: 'SYS:HH:MM:ss' }));
}
