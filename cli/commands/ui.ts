import { once } from 'node:events';
import type { Command } from 'commander';
import { createLog } from '../logging.ts';
import { openRuntime } from '../open-runtime.ts';
import { type ClusterOptions, wholeNumber, withClusterOptions } from '../options.ts';

export function addUi(program: Command): void {
  const command = program
    .command('ui')
    .description('serve the web console on this computer, and print its address')
    .option('--port <port>', 'the port on 127.0.0.1; 0 takes any free one', wholeNumber(0, 65535), 7780)
    .option('--read-only', 'refuse every change');
  withClusterOptions(command).action(ui);
}

async function ui(options: ClusterOptions & { port: number; readOnly?: boolean }): Promise<void> {
  const { port, readOnly } = options;
  const log = await createLog({ logLevel: 'warn' });
  // Where the queues are inside a pod, the overview gives the `status` that shows them.
  const words = [
    'status',
    ...(options.allNamespaces ? ['-A'] : options.namespace ? ['-n', options.namespace] : []),
    ...(options.api ? [`--api=${options.api}`] : []),
  ];
  const opened = await openRuntime(options, log, { createQueue: false, onlyReads: readOnly, words });
  try {
    const { startConsole } = await import('../ui/server/console.ts');
    const running = await startConsole(opened.runtime, { server: opened.server, port, readOnly });
    process.stdout.write(`${running.url}\n`);
    process.stderr.write(
      `Whoever has this address ${readOnly ? 'reads' : 'acts'} in your name. Ctrl-C ends the console.\n`,
    );
    await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    await running.close();
  } finally {
    await opened.close();
  }
}
