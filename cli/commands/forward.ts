import type { Command } from 'commander';
import { forwardHandler } from '../../functions/forward/handler.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { withLogOptions } from '../logging.ts';
import { sqsPlaceOf } from '../open-queues.ts';
import {
  withHistoryOptions,
  withKubeconfigOptions,
  withMetricsOptions,
  withPolicyOptions,
  withScopeOptions,
  withSqsOptions,
} from '../options.ts';
import { serve, type ServeOptions } from '../serve.ts';

export function addForward(program: Command): void {
  const command = program.command('forward').description('run only the forwarder: watch Machines, and send to SQS');
  withSqsOptions(withScopeOptions(withKubeconfigOptions(command)));
  withMetricsOptions(withLogOptions(withHistoryOptions(withPolicyOptions(command)))).action(forward);
}

async function forward(options: ServeOptions): Promise<void> {
  if (!sqsPlaceOf(options)) throw new UserError('Say where to send: pass --stack, or --queue-url for each queue.');
  await serve(options, {
    readsQueues: false,
    work: (runtime, signal) => forwardHandler(runtime)({}, { signal }),
  });
}
