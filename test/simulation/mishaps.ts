import { SECOND } from '../../shared/platform/clock.ts';
import { SAMPLE_NAMESPACE as NS } from '../../shared/simulator/samples.ts';
import type { Life } from './checker.ts';
import { freezeFor } from './operator.ts';
import type { People } from './people.ts';
import type { Process } from './process.ts';
import type { Stage } from './stage.ts';
import { BUILD_TROUBLES, type Trouble } from './troubles.ts';

export type Mishap = (stage: Stage, people: People) => unknown;

/** Begins now, and ends by itself within a minute. */
export function spell(begin: Trouble): Mishap {
  return (stage) => {
    const ms = stage.between(SECOND, stage.pick([10, 20, 60]) * SECOND);
    stage.note(() => `  for ${ms} ms`);
    stage.later(ms, begin(stage));
  };
}

function spells<Name extends string>(troubles: Record<Name, Trouble>) {
  const entries = Object.entries<Trouble>(troubles).map(([name, begin]) => [name, spell(begin)]);
  return Object.fromEntries(entries) as Record<Name, Mishap>;
}

export function toAMachine(deed: (people: People, life: Life, stage: Stage) => void): Mishap {
  return (stage, people) =>
    stage.checker.lives.size > 0 && deed(people, stage.pick([...stage.checker.lives.values()]), stage);
}

function toAProcess(strike: (process: Process, stage: Stage) => void): Mishap {
  return (stage) => stage.processes.size > 0 && strike(stage.pick([...stage.processes]), stage);
}

const down = (service: 'keystone' | 'nova' | 'neutron' | 'glance' | 'cinder') =>
  spell(({ cloud }) => (cloud.faults.serviceDown(service), () => cloud.faults.serviceUp(service)));

const full = (quota: 'port' | 'volumes') =>
  spell(({ cloud }) => (cloud.setup.setQuotas({ [quota]: 0 }), () => cloud.setup.setQuotas({ [quota]: -1 })));

/** Everything that can befall a history, besides the faults at single calls. */
export const MISHAPS = {
  'Keystone is down': down('keystone'),
  'Nova is down': down('nova'),
  'Neutron is down': down('neutron'),
  'Glance is down': down('glance'),
  'Cinder is down': down('cinder'),
  ...spells(BUILD_TROUBLES),
  'the port quota is full': full('port'),
  'the volume quota is full': full('volumes'),
  'the cloud throttles': spell(
    ({ cloud }) => (cloud.faults.throttle({ retryAfterSeconds: 5 }), () => cloud.faults.stopThrottling()),
  ),
  'the cluster is down': spell(({ cluster }) => ((cluster.down = true), () => (cluster.down = false))),
  'the watches lag': spell((stage) => ((stage.watchLagMs = stage.between(100, 5000)), () => (stage.watchLagMs = 0))),
  'the password is rotated before the Secret': spell(({ cloud, cluster, random }) => {
    cloud.setup.changePassword(`password-${random.hex(8)}`);
    cloud.faults.expireTokens();
    return () =>
      cluster.get('secrets', NS, 'openstack-cloud-credentials') &&
      cluster.patch('secrets', NS, 'openstack-cloud-credentials', {
        data: { 'clouds.yaml': btoa(cloud.cloudsYaml()) },
      });
  }),
  'tokens expire': ({ cloud }) => cloud.faults.expireTokens(),
  'the next build meets a quota': ({ cloud }) => cloud.faults.failNextBuilds('Quota exceeded for ram'),
  'the next volume fails': ({ cloud }) => cloud.faults.failNextVolumes(),
  'the watches break': ({ cluster }) => (cluster.breakWatches(), cluster.compact()),
  'the queues are wiped': ({ queues }) => queues.wipe(),
  'a process crashes': toAProcess((process) => process.crash()),
  'a process stalls': toAProcess((process, stage) => {
    const ms = stage.between(10 * SECOND, 240 * SECOND);
    process.stall(ms);
    stage.later(ms + SECOND, () => undefined);
  }),
  'a freeze': (stage, people) => {
    const ms = stage.between(5 * SECOND, 60 * SECOND);
    freezeFor(stage, ms);
    // Something for it to hold back.
    const temptations: Mishap[] = [
      toAMachine((_, life) => people.delete(life)),
      toAMachine((_, life) => people.deleteServer(life)),
      () => people.create('frozen', 'plain'),
    ];
    stage.later(stage.between(0, ms), () => stage.pick(temptations)(stage, people));
  },
  'a deletion': toAMachine((people, life) => people.delete(life)),
  'a typo': toAMachine((people, life) => people.edit(life, 'typo')),
  'an edit': toAMachine((people, life) => people.edit(life, 'm1.large')),
  'a copy': toAMachine((people, life) => people.copy(life)),
  'a move': toAMachine((people, life) => people.move(life)),
  'a lost record': toAMachine((people, life) => people.dropRecord(life)),
  'a server deleted by hand': toAMachine((people, life) => people.deleteServer(life)),
  'a port deleted by hand': toAMachine((people, life) => people.deletePort(life)),
  'a hiccup': toAMachine((people, life, stage) => people.hiccup(life, stage.between(SECOND, 60 * SECOND))),
  'a Machine made anew, if it has gone': (stage, people) => people.create('m0', stage.pick(['plain', 'full'])),
} satisfies Record<string, Mishap>;

export type MishapName = keyof typeof MISHAPS;
