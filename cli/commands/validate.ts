import type { Command } from 'commander';
import { validateInCloud } from '../../shared/operations/validate/cloud.ts';
import { validateOffline } from '../../shared/operations/validate/offline.ts';
import { reportOf } from '../../shared/operations/validate/report.ts';
import { EXIT } from '../exit-codes.ts';
import { type Notes, withNotes } from '../help.ts';
import { Dialogue, operate, type OperatorOptions, withOperatorOptions } from '../operator.ts';
import { withPciAliasOption } from '../options.ts';
import { readSources } from '../read-sources.ts';
import { validationView } from '../views/validate.ts';

const NOTES: Notes = {
  about: 'Without --cloud it needs no kubeconfig and calls nothing. Objects of other kinds are counted and skipped.',
  exits: { 1: 'there are errors', 2: 'a file cannot be read, or there was nothing to check' },
  examples: [
    'machineq validate workers.yaml',
    'kubectl get machinesets.machine.openshift.io -o yaml | machineq validate -',
    'machineq validate --cloud workers.yaml secrets.yaml',
  ],
};

interface Options extends OperatorOptions {
  cloud?: boolean;
  strict?: boolean;
}

export function addValidate(program: Command): void {
  const command = program
    .command('validate')
    .description('check Machines and MachineSets, or Cluster API machines and templates, before they are applied')
    .argument('<file...>', 'YAML or JSON, or - for standard input')
    .option('--cloud', 'also look up every name in the cloud, and compare the need with the free quota')
    .option('--strict', 'exit with 1 for warnings too');
  withNotes(withOperatorOptions(withPciAliasOption(command)), NOTES).action(validate);
}

async function validate(files: string[], options: Options): Promise<void> {
  const offline = validateOffline(await readSources(files));
  let report = reportOf(offline);
  if (options.cloud && offline.sound.length > 0) {
    await operate(options, 'reads', async ({ runtime }, { progress }) => {
      progress('Asking the cloud…');
      report = reportOf(offline, await validateInCloud(runtime, offline));
    });
  }
  const problems = !report.valid || (options.strict === true && report.warnings > 0);
  new Dialogue(options).report(report, validationView, { problems });
  if (offline.unreadable > 0 || offline.checked.size === 0) process.exitCode = EXIT.usage;
  if (report.interrupted) process.exitCode = EXIT.unreachable;
}
