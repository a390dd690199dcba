import { MINUTE, SECOND } from '../../../shared/platform/clock.ts';
import { GUEST_SECRET } from '../../support/console-logs.ts';
import type { Life } from '../checker.ts';
import type { People } from '../people.ts';
import { settle } from '../settle.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

/** A repair's turn, its patience and a full list, one after the other. */
const MENDED_WITHIN_MS = 25 * MINUTE;

/** Under `--repair`, hosts restart, people stop servers, and the cloud shows errors that are real or not. */
export function repairs(stage: Stage, people: People): Theme {
  const { checker, cloud, cluster, dialect } = stage;
  stage.policy = { repair: true };
  const statusOf = (life: Life) => cloud.server(life.serverId!)?.status;
  const isThere = (life: Life) => checker.lives.get(life.name) === life && !life.deleting && !life.serverDeleted;
  const owedRepair = new Set<Life>();

  const setNode = (life: Life, ready: boolean) => {
    if (!isThere(life)) return;
    stage.note(() => `${life.name}'s Node ${ready ? 'reports again' : 'stops reporting'}`);
    checker.repairs.onNode(life, ready);
    dialect[ready ? 'reviveNode' : 'stopNode'](cluster, life.name);
  };
  /** The Node falls silent some time after its guest, and is back once that runs. */
  const guestDies = (life: Life) => {
    let isSilent = false;
    stage.later(stage.between(0, 40 * SECOND), () => {
      if (statusOf(life) !== 'ACTIVE') setNode(life, !(isSilent = true));
    });
    void (async () => {
      do await stage.clock.sleep(10 * SECOND);
      while (isThere(life) && statusOf(life) !== 'ACTIVE');
      if (isSilent) setNode(life, true);
    })();
  };
  const breakages: Record<string, (life: Life, id: string) => void> = {
    'Nova stops it': (life, id) => {
      cloud.admin.stopServer(id, 'nova');
      owedRepair.add(life);
    },
    'it dies in ERROR': (life, id) => {
      cloud.admin.setServerStatus(id, 'ERROR', 'the host restarted');
      owedRepair.add(life);
    },
    'a person stops it': (life, id) => {
      cloud.admin.stopServer(id, 'person');
      checker.repairs.onPersonsStop(life, true);
      const twist = stage.pick([
        () => cloud.admin.stopServer(id, 'nova'),
        () => cloud.admin.setServerStatus(id, 'ERROR'),
        () => undefined,
      ]);
      stage.later(stage.between(0, 30 * SECOND), () => isThere(life) && twist());
      stage.later(stage.between(2, 4) * MINUTE, () => {
        checker.repairs.onPersonsStop(life, false);
        if (isThere(life)) cloud.admin.startServer(id);
      });
    },
  };

  return {
    populate: () => {
      for (let index = stage.between(0, 3); index >= 0; index--)
        people.create(`m${index}`, stage.chance(0.2) ? 'full' : 'plain');
    },
    lead: async (start) => {
      start();
      await settle(stage);
      await stage.runUntil(() => [...checker.lives.values()].every(({ joinedAt }) => joinedAt), MINUTE);
      for (const life of checker.lives.values()) {
        cloud.admin.setConsoleLog(life.serverId!, GUEST_SECRET);
        const [name, begin] = stage.pick([...Object.entries(breakages), ['a false ERROR', undefined] as const]);
        stage.note(() => `${life.name}: ${name}`);
        if (!begin) people.hiccup(life, stage.between(1, 4) * MINUTE);
        else void (begin(life, life.serverId!), guestDies(life));
      }
      // So that the storm meets the repairs, and not the wait for a scan.
      await stage.runUntil(() => false, stage.between(0, 30 * SECOND));
    },
    ending: async () => {
      const broken = () =>
        [...owedRepair].find((life) => isThere(life) && statusOf(life) !== 'ACTIVE' && !toldOf(life));
      const toldOf = (life: Life) => JSON.stringify(checker.machine(life).status).includes('RepairFailed');
      if (!(await stage.runUntil(() => !broken(), MENDED_WITHIN_MS)))
        checker.violate('what can be repaired is', `${broken()?.name} is still ${statusOf(broken()!)}`);
    },
  };
}
