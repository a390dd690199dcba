import type { Command } from 'commander';

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description('watch the controller get through seven incidents, on a simulated cluster and cloud')
    .option('--aws', 'run it as on AWS: each Lambda handler in its own processes, on a stand-in for SQS')
    .option('--keep', 'leave the fleet and the controller up until Ctrl-C, to try the console and kubectl on them')
    .action(async (options: { aws?: boolean; keep?: boolean }) => {
      // Loaded here, so that no other command pays for the simulator.
      const { runDemo } = await import('../demo/demo.ts');
      process.exitCode = await runDemo(options);
    });
}
