import { type Command, InvalidArgumentError } from 'commander';
import { isObjectName } from '../../shared/kubernetes/objects.ts';
import { diagnose } from '../../shared/operations/doctor/doctor.ts';
import type { Account } from '../../shared/operations/doctor/rbac.ts';
import { EXIT } from '../exit-codes.ts';
import { type Notes, withNotes } from '../help.ts';
import { namesQueues } from '../open-queues.ts';
import { operate, type OperatorOptions, withOperatorOptions } from '../operator.ts';
import { doctorView } from '../views/doctor.ts';

const NOTES: Notes = {
  about: 'It changes nothing, and reads Secrets with your own rights. Give it the flags that the controller has.',
  exits: { 1: 'a check failed' },
  examples: [
    'machineq doctor -n openshift-machine-api',
    'machineq doctor -n openshift-machine-api --as openshift-machine-api:machineq --take-over --stack machineq',
  ],
};

interface Options extends OperatorOptions {
  as?: Account;
  forwarder?: boolean;
}

export function addDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description('check the cluster, rights, credentials, clouds, specs and queues that the controller depends on')
    .option('--as <namespace:name>', "check this ServiceAccount's rights instead of your own", accountOf)
    .option('--forwarder', 'check for the rights of "machineq forward", not those of the whole controller')
    .option('--take-over', 'the controller has this flag: check its rights, and expect the stock controller')
    .option('--link-nodes', 'the controller has this flag: check its rights')
    .option('--protect-secrets', 'the controller has this flag: check its rights')
    .option('-l, --selector <labels>', 'check only the Machines and MachineSets that match');
  withNotes(withOperatorOptions(command), NOTES).action(doctor);
}

function accountOf(text: string): Account {
  const [namespace = '', name = '', ...rest] = text.replace(/^system:serviceaccount:/, '').split(/[:/]/);
  if (rest.length === 0 && isObjectName(namespace) && isObjectName(name)) return { namespace, name };
  throw new InvalidArgumentError('Give a ServiceAccount as NAMESPACE:NAME.');
}

function doctor(options: Options): Promise<void> {
  return operate(options, 'reads', async ({ runtime, server }, dialogue) => {
    dialogue.progress(`Checking ${server}…`);
    const checks = await diagnose(runtime, {
      account: options.as,
      mode: options.forwarder ? 'forwarder' : 'controller',
      queueIsAGuess: !namesQueues(options),
    });
    const failed = checks.filter(({ status }) => status === 'failed');
    const report = { healthy: failed.length === 0, server, namespace: runtime.namespace, checks };
    dialogue.report(report, doctorView, { problems: !report.healthy });
    if (failed.some(({ code }) => code?.endsWith('Unavailable'))) process.exitCode = EXIT.unreachable;
  });
}
