import { type Command, InvalidArgumentError } from 'commander';
import { isLabelValue, isObjectName } from '../../shared/kubernetes/objects.ts';
import { findOrphans } from '../../shared/operations/orphans/find.ts';
import { proposeDeletion } from '../../shared/operations/orphans/propose.ts';
import type { Hints } from '../../shared/operations/orphans/scope.ts';
import { SECOND } from '../../shared/platform/clock.ts';
import { counted } from '../../shared/text/counted.ts';
import { EXIT } from '../exit-codes.ts';
import { type Notes, withNotes } from '../help.ts';
import { actorOf, operate, type OperatorOptions, withChangeOptions, withOperatorOptions } from '../operator.ts';
import { duration } from '../options.ts';
import { orphansView } from '../views/orphans.ts';
import { IDENTITY_PREFIX } from '../../shared/machines/cluster-api/identity.ts';

const NOTES: Notes = {
  about: `A resource whose Machine exists is never listed. --delete leaves alone what is young, frozen, behind a Ready Node, or attached to another's server. Servers kept by "machineq release --uninstall" look just like orphans.`,
  exits: { 1: 'some are left, or credentials failed', 2: 'bad flags, or the deletion was not confirmed' },
  examples: [
    'machineq orphans',
    'machineq orphans --delete --dry-run',
    'machineq orphans --delete --cluster demo --credentials openstack-cloud-credentials/openstack',
  ],
};

interface Options extends OperatorOptions {
  delete?: boolean;
  grace?: number;
  timeout?: number;
  cluster?: string[];
  credentials?: Hints['credentials'];
}

export function addOrphans(program: Command): void {
  const command = program
    .command('orphans')
    .description("list what carries this cluster's mark in the cloud, and has no Machine")
    .option('--delete', 'delete them')
    .option('--grace <duration>', 'keep what is younger than this (default: 1h)', duration(SECOND))
    .option('--timeout <duration>', 'how long to wait for the cloud to delete them (default: 5m)', duration(SECOND))
    .option('--cluster <label>', "a cluster label's value, if no Machine is left to tell (repeatable)", addLabel)
    .option('--credentials <secret/cloud>', 'a Secret and a cloud in it, likewise (repeatable)', addCredentials);
  withNotes(withOperatorOptions(withChangeOptions(command)), NOTES).action(orphans);
}

function addLabel(label: string, earlier: string[] = []): string[] {
  if (isLabelValue(label)) return [...earlier, label];
  throw new InvalidArgumentError("Give the value of the Machines' cluster label.");
}

function addCredentials(text: string, earlier: Hints['credentials'] = []): Hints['credentials'] {
  const [, secret = '', cloudName = ''] = /^([^/]+)\/(.+)$/.exec(text) ?? [];
  if (isObjectName(secret.replace(IDENTITY_PREFIX, ''))) return [...earlier, { secret, cloudName }];
  throw new InvalidArgumentError('Give SECRET/CLOUD, such as openstack-cloud-credentials/openstack.');
}

function orphans(options: Options): Promise<void> {
  return operate(options, options.delete ? 'changes' : 'reads', async ({ runtime }, dialogue) => {
    dialogue.progress('Listing what the cloud holds…');
    const { grace: graceMs, cluster: clusters, credentials, timeout: patienceMs } = options;
    const sweep = await findOrphans(runtime, { graceMs, clusters, credentials });
    const onProgress = (done: number, total: number): void => dialogue.progress(`Deleted ${done} of ${total}…`);
    const { report: found, carryOut } = proposeDeletion(runtime, sweep, { patienceMs, onProgress });
    const deletable = found.orphans.filter(({ state }) => state === 'deletable').length;
    const question = `Delete ${counted(deletable, 'resource')} for good?`;
    const report =
      options.delete && carryOut && (await dialogue.approves(question, (aside) => orphansView(aside, found)))
        ? await carryOut(await actorOf(runtime, options))
        : found;
    const problems = report.troubles.length > 0 || report.orphans.some(({ state }) => state !== 'deleted');
    dialogue.report(report, orphansView, { problems });
    if (report.troubles.some(({ code }) => /Unavailable|CellDown/.test(code))) process.exitCode = EXIT.unreachable;
  });
}
