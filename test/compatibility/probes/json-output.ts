import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../../cli/child.ts';
import { type Loose, NS } from '../../support/world.ts';
import { commandIn, observed } from '../command.ts';
import { RELEASED, released, releasedStages } from '../released.ts';
import { NAME, restore } from '../snapshot.ts';

const QUEUES = join(RELEASED, 'queues.db');
/** Keys whose values a script would switch on. */
const ENUMERATED =
  /(\.(step|effect|outcome|would|kind|phase|applies|severity|verdict|server|api)|checks\[\]\.status|orphans\[\]\.state)$/;
/** Stages whose next steps differ. */
const FORESEEN = [
  'admitted',
  'retrying',
  'booting-in-vain',
  'fencing',
  'adopted-without-ports',
  'provisioned',
  'unhealthy',
  'failed',
  'cleared',
];

function pathsIn(value: Loose, path = ''): string[] {
  if (Array.isArray(value)) return [`${path}[]`, ...value.flatMap((item) => pathsIn(item, `${path}[]`))];
  if (typeof value === 'object' && value !== null)
    return Object.entries(value).flatMap(([key, item]) => pathsIn(item, `${path}.${key}`));
  return [ENUMERATED.test(path) && /^[\w-]+$/.test(value) ? `${path} = ${value}` : `${path}: ${typeof value}`];
}

/** The key paths that each command prints with --json, when it is shown what the release stored. */
export async function jsonOutput() {
  const found: Record<string, string[]> = {};
  const note = (command: string, output: unknown) => (found[command] ??= []).push(...pathsIn(output));
  const stages = releasedStages();
  const visit = async (stage: string, controls?: string, queues: string | null = QUEUES) => {
    const world = await restore(stages[stage]);
    if (controls) world.cluster.create(released('controls')[controls]);
    const machineq = commandIn(world, queues ?? undefined);
    const run = async (command: string, ...args: string[]) => {
      const { stdout, stderr } = await machineq(...command.split(' '), ...args, '--json');
      if (!stdout) throw new Error(`${command} at stage ${stage}: ${stderr}`);
      note(command, JSON.parse(stdout));
    };
    return { world, run };
  };

  const foresee = async ({ world, run }: Loose, ...api: string[]) => {
    await run('explain', NAME, ...api);
    for (const line of await observed(world, ...api)) if (line.would) note('run --observe', line);
  };

  for (const stage of FORESEEN) await foresee(await visit(stage));
  await foresee(await visit('control-plane-unserved'), '--api', 'machineq');

  const draining = await visit('joined');
  draining.world.cluster.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec: { nodeName: NAME } });
  draining.world.delete(NAME);
  await foresee(draining);

  const hopeless = await visit('admitted');
  hopeless.world.edit(NAME, { flavor: 'absent' });
  await foresee(hopeless);
  hopeless.world.start();
  await hopeless.world.reach(NAME, 'Failed');
  hopeless.world.kill();
  hopeless.world.edit(NAME, { flavor: 'm1.small' });
  await hopeless.run('dlq redrive', NAME, '--yes');
  await (await visit('retrying')).run('dlq redrive', NAME, '--yes');

  for (const controls of Object.keys(released('controls'))) {
    const { run } = await visit('retrying', controls);
    await run('status');
    await run('explain', NAME);
    await run('unfreeze', '--yes');
  }

  const failed = await visit('failed');
  await failed.run('dlq list');
  await failed.run('dlq show', NAME);
  await failed.run('dlq prune', '--dry-run');
  await failed.run('dlq discard', '--all', '--dry-run');
  await failed.run('dlq redrive', '--all', '--yes');
  await (await visit('booting')).run('release', '--yes');

  const { world, run } = await visit('joined');
  const [manifest, { apiVersion, kind, metadata, spec }] = [join(scratch(), 'machines.json'), stages.admitted.machine];
  const items = [{}, { flavor: 'absent', flavour: 'm1.small' }].map((change, at) => ({
    ...{ apiVersion, kind, metadata: { name: `new-${at}`, namespace: NS, labels: metadata.labels } },
    spec: { providerSpec: { value: { ...spec.providerSpec.value, ...change } } },
  }));
  writeFileSync(manifest, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  world.cloud.setup.setQuotas({ instances: 1, cores: 100 });
  await run('validate', manifest, '--cloud');
  await run('doctor');
  await run('freeze', '--cloud', 'openstack', '--reason', 'Upgrade', '--yes');
  await run('unfreeze', '--yes');
  await run('release', NAME, '--yes');
  await run('release', NAME, '--undo', '--yes');
  world.patch(NAME, { metadata: { finalizers: null } });
  world.delete(NAME);
  world.cluster.delete('nodes', undefined, NAME);
  const hints = ['--cluster', 'demo', '--credentials', 'openstack-cloud-credentials/openstack'];
  await run('orphans', ...hints);
  await run('orphans', ...hints, '--grace', '1s');
  await run('orphans', ...hints, '--grace', '1s', '--delete', '--yes');

  const outage = await visit('deleting', undefined, null);
  await outage.world.runFor({ minutes: 2 });
  await foresee(outage);
  outage.world.cloud.faults.serviceDown('keystone');
  for (const command of ['status', 'doctor', 'orphans']) await outage.run(command);
  await outage.run('explain', NAME);
  await outage.run('validate', manifest, '--cloud');
  return found;
}
