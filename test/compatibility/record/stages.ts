import { ClusterApiWorld } from '../../support/cluster-api-world.ts';
import { answer, DISKS } from '../../support/requests.ts';
import { StockWorld } from '../../support/stock-world.ts';
import { boots, type Loose, World } from '../../support/world.ts';
import { commandIn } from '../command.ts';
import { NAME, RECORD, snapshot } from '../snapshot.ts';
import { queueFile } from './queue-file.ts';

const FULL = { ...DISKS, trunk: true, tags: ['blue'], serverMetadata: { team: 'shop' } };

/** Takes a snapshot at each stage. `end` is where the Machine should get to from there, with `boots` more servers. */
export async function liveThroughStages(watch: <W extends World>(world: W) => W) {
  const stages: Record<string, object> = {};
  let world!: World;
  const begin = (spec = {}) => (world = watch(new World())).apply(NAME, spec);
  const keep = async (stage: string, end: string, boots: number, holds: (record: Loose) => unknown) => {
    await world.until(stage, () => world.machine(NAME).metadata.annotations?.[RECORD] && holds(world.record(NAME)), 30);
    const api = world instanceof ClusterApiWorld ? 'machineqmachine' : 'openshift';
    stages[stage] = { end, boots, api, ...snapshot(world) };
  };
  const at = (stage: string) => (record: Loose) => record.attempt?.stage === stage;
  const forget = () => world.patch(NAME, { metadata: { annotations: { [RECORD]: null } } });

  begin({ ...FULL, floatingIP: '198.18.0.50' });
  world.cloud.settings.membersMayChooseFloatingIp = true;
  await keep('admitted', 'Provisioned', 1, () => true);
  await keep('preparing', 'Provisioned', 1, ({ attempt }) => attempt?.volumeIds.length);
  await keep('building', 'Provisioned', 0, ({ attempt }) => attempt?.serverId);
  await keep('provisioned', 'Provisioned', 0, ({ provisionedAt }) => provisionedAt);
  await world.reach(NAME, 'Provisioned');
  world.join(NAME);
  await keep('joined', 'Running', 0, ({ joined, notBefore }) => joined && !notBefore);
  world.cloud.admin.setServerStatus(world.server(NAME).id, 'ERROR', 'The host is down.');
  await keep('unhealthy', 'Running', 0, ({ server }) => server.unhealthy);
  world.cloud.admin.setServerStatus(world.server(NAME).id, 'ACTIVE');
  forget();
  await keep('searching', 'Running', 0, ({ search }) => search);
  await world.runFor({ minutes: 3 });
  world.cluster.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec: { nodeName: NAME } });
  world.cluster.patch('nodes', undefined, NAME, {
    metadata: { labels: { 'node-role.kubernetes.io/control-plane': '' } },
  });
  world.delete(NAME);
  await keep('draining', 'gone', 0, ({ drain, hold }) => drain && hold);
  world.cluster.delete('pods', 'default', 'web');
  await keep('deleting', 'gone', 0, ({ hold }) => hold?.cause.code === 'ServerDeleting');

  begin();
  await world.reach(NAME, 'Provisioned');
  world.delete(NAME);
  await keep('cleared', 'gone', 0, ({ cleared }) => cleared);

  begin();
  world.network.inject({ when: boots, fault: { kind: 'lose-answer' } });
  await keep('booting', 'Provisioned', 0, (record) => at('booting')(record) && world.counts().servers);

  begin({ trunk: true });
  world.network.inject({ when: boots, fault: { kind: 'hang' } });
  await keep('booting-in-vain', 'Provisioned', 1, (record) => at('booting')(record) && record.hold);
  await keep('fencing', 'Provisioned', 1, at('fencing'));

  begin();
  world.network.inject({ when: boots, fault: answer(403, { forbidden: { message: 'Quota exceeded for cores.' } }) });
  await keep('retrying', 'Provisioned', 1, ({ noticed, owed }) => noticed && !owed);

  begin(DISKS);
  world.cloud.faults.failNextVolumes(1000);
  await keep('clearing', 'Provisioned', 1, at('clearing'));
  await keep('setback', 'Provisioned', 1, ({ setback, noticed, owed }) => setback && noticed && !owed);

  begin();
  await world.reach(NAME, 'Provisioned');
  world.cloud.admin.setServerStatus(world.server(NAME).id, 'ERROR', 'The host is down.');
  await keep('failed', 'Failed', 0, ({ owed }) => owed && world.machine(NAME).status.phase === 'Failed');

  begin({ flavor: 'absent' });
  await world.reach(NAME, 'Failed');
  world.edit(NAME, { flavor: 'm1.small' });
  forget();
  await world.until('it has a new record', () => world.machine(NAME).metadata.annotations?.[RECORD]);
  world.kill();
  await commandIn(world, await queueFile([]))('dlq', 'redrive', NAME, '--yes');
  await keep('condemned', 'Provisioned', 1, ({ condemned }) => condemned);

  begin();
  await world.until('a server is building', () => world.counts().servers);
  world.kill();
  await world.runFor({ minutes: 1 });
  world.cloud.admin.deletePort(world.cloud.inventory().ports[0]!.id);
  forget();
  world.start();
  await keep('adopted-without-ports', 'Provisioned', 1, ({ attempt }) => attempt?.ports[0]?.id === '');

  const stock = (world = watch(new StockWorld({ policy: { takeOver: true } })));
  await stock.stockRuns({ name: NAME, trunk: true, volumes: true });
  stock.stockLeads();
  stock.start();
  await keep('inherited', 'Running', 0, ({ inherited, joined, search }) => inherited && joined && !search);

  const management = (world = watch(new ClusterApiWorld()));
  management.addBalancer();
  management.apply(NAME, {}, { controlPlane: true });
  await keep('control-plane-unserved', 'Provisioned', 0, ({ footprint, server }) => footprint?.balancers && server);
  await keep('control-plane', 'Provisioned', 0, ({ ingressReady }) => ingressReady);
  return stages;
}
