import { MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { WORK_QUEUES } from '../../shared/queue/queues.ts';
import { STOCK_LEASE } from '../support/stock-controller.ts';
import { workWrites } from '../support/writes.ts';
import type { Life } from './checker.ts';
import { conditionOf } from './dialects.ts';
import type { People } from './people.ts';
import type { Stage } from './stage.ts';

/** The longest back-off twice over, a boot's grace, and the wait for a full list. */
const SETTLE_MS = 25 * MINUTE;
const MAX_CLOUD_CALLS_AT_REST = 5;

/** Why the Machine is not yet as it should end up, if it is not. */
function unsettled(stage: Stage, life: Life): string | undefined {
  const { checker, dialect } = stage;
  const machine = checker.machine(life);
  const reconciled = conditionOf(machine, 'Reconciled');
  if (life.deleting) return `is still being deleted: ${reconciled?.message}`;
  if (life.copy) return reconciled?.status === 'False' ? undefined : 'is a copy, and does not say that it owns nothing';

  const held = checker.holdings(life);
  if (held.servers.length > 1) return `has ${held.servers.length} servers`;
  if (dialect.failure(machine) !== undefined) return undefined;
  // A control-plane machine that lost the port for its API traffic has to go on saying so.
  const content = reconciled?.status === 'True' || (life.portDeleted && reconciled?.reason === 'DependencyNotReady');
  if (!dialect.isProvisioned(machine) || !content) return `is not provisioned: ${reconciled?.message}`;
  if (held.servers[0]?.id !== life.serverId) return 'has lost its server, and is not Failed';
  const wanted = Object.entries(dialect.parts(life.shape));
  const wrong = wanted.find(([kind, count]) => {
    const { length } = held[kind as 'ports'];
    return length > count || (length < count && !life.portDeleted);
  });
  return wrong && `has ${held[wrong[0] as 'ports'].length} ${wrong[0]}`;
}

/** Once faults have stopped, every Machine must reach its end state. */
export async function settle(stage: Stage) {
  const { checker } = stage;
  const complaint = () => {
    for (const life of checker.lives.values()) {
      const why = unsettled(stage, life);
      if (why) return `${life.name} ${why}`;
    }
    return undefined;
  };
  const misreport = () => {
    for (const life of checker.lives.values()) {
      const how = life.serverId && !life.copy && !life.failed && checker.builds.misreport(life, checker.machine(life));
      if (how) return `${life.name} ${how}`;
    }
    return undefined;
  };
  let [judgedAt, judgedChanges, settled] = [0, -1, false];
  const isSettled = () => {
    // The cloud also changes by itself, so look now and then even if nothing was written.
    const stale = judgedChanges !== checker.changes || stage.clock.now() - judgedAt > 5 * SECOND;
    if (stage.pending === 0 && stale)
      [judgedAt, judgedChanges, settled] = [stage.clock.now(), checker.changes, !complaint() && !misreport()];
    return stage.pending === 0 && settled;
  };
  if (await stage.runUntil(isSettled, SETTLE_MS)) return;
  const wrong = !complaint() && misreport();
  if (wrong) checker.violate('what is used is shown', wrong);
  else checker.violate('everything settles', complaint() ?? 'faults never ended');
}

/** At rest there are a few surveys, and no writes but to the controller's own Lease. */
export async function rest(stage: Stage) {
  const { checker, cloud, cluster } = stage;
  // Two copies survey twice as often, and a copied Machine goes on asking about a server that is not its own.
  const busy = stage.processes.size > 1 || [...checker.lives.values()].some((life) => life.copy || life.portDeleted);
  if (busy) return;
  // Our hold on the stock controller's Lease is renewed every minute.
  const written = () => workWrites(cluster) - (stage.policy.takeOver ? (cluster.leaseWrites.get(STOCK_LEASE) ?? 0) : 0);
  for (let minute = 0; minute < 15; minute++) {
    const [calls, writes] = [cloud.calls.total, written()];
    await stage.runUntil(() => false, MINUTE);
    if (cloud.calls.total - calls <= MAX_CLOUD_CALLS_AT_REST && written() === writes) return;
  }
  checker.violate('calls stay bounded', 'no minute passed without writes or with few calls');
}

/** Deleting everything must leave nothing: in the cloud, the cluster or the queues. */
export async function wind(stage: Stage, people: People) {
  const { checker, cloud, queues } = stage;
  for (const life of [...checker.lives.values()]) people.delete(life);
  await settle(stage);

  const { serverGroups, ...kinds } = cloud.inventory();
  const rows = Object.values(kinds).flat();
  const leaked = rows.filter(({ id }) => !checker.strangers.has(id));
  if (leaked.length > 0)
    checker.violate('deletion is honest', `left in the cloud: ${leaked.map(({ id }) => id).join(', ')}`);
  if (rows.length < checker.strangers.size) checker.violate('hands off', "a stranger's resource is gone");
  checker.drains.atTheEnd();
  if (serverGroups.length > 1) checker.violate('one server group', `there are ${serverGroups.length}`);

  const empty = () => WORK_QUEUES.every((queue) => queues.peek(queue).length === 0);
  if (!(await stage.runUntil(empty, SETTLE_MS))) checker.violate('the queues empty', 'messages go on circling');
}
