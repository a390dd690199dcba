// Counts what the functions do on the simulator, and prices it. docs/aws-cost.md explains the assumptions.
// Usage: aws-cost.ts [TENANTS]
import { createHandler } from '../../functions/create/handler.ts';
import { deleteHandler } from '../../functions/delete/handler.ts';
import { forwardHandler } from '../../functions/forward/handler.ts';
import { METRIC_UNITS } from '../../functions/lambda/metric-names.ts';
import { pollHandler } from '../../functions/poll/handler.ts';
import { retryHandler } from '../../functions/retry.ts';
import { FORWARD_EVERY_SECONDS, FORWARD_FOR_SECONDS } from '../../infra/timing.ts';
import { itemsOf } from '../../shared/history/dynamodb.ts';
import { DEFAULT_HISTORY_DAYS, type History } from '../../shared/history/history.ts';
import { INDEXES } from '../../shared/history/table.ts';
import { HOUR, MINUTE, SECOND } from '../../shared/platform/clock.ts';
import { MAX_BATCH, QUEUE_NAMES, WORK_QUEUES } from '../../shared/queue/queues.ts';
import { consume } from '../../shared/reconcile/consumer.ts';
import type { QueueHandler } from '../../shared/reconcile/queue-handler.ts';
import { SAMPLE_NAMESPACE, sampleMachine } from '../../shared/simulator/samples.ts';
import { named } from '../support/named.ts';
import { Fleet, SPEC } from './aws-fleet.ts';
import { countOf } from './report.ts';

const HOURS = 730;
const GB = 0.25;
const LATENCY_MS = 200;
const BUILD_MS = MINUTE;
const JOIN_MS = 3 * MINUTE;
const LOG_BYTES_PER_INVOCATION = 1500;
const IDLE_POLLS_PER_HOUR = WORK_QUEUES.length * 5 * (3600 / 20);
const SECRET_READS_PER_HOUR = 5 * 12;
const PRICE = { sqs: 0.4e-6, invocation: 0.2e-6, gbSecond: 0.0000133334, secret: 0.4, secretRead: 0.05e-4, logGb: 0.5 };
const TABLE_PRICE = { write: 0.625e-6, gb: 0.25 };
/** Written, and so paid for, only in the hours when something is wrong. */
const RARE_METRICS = ['PoisonLetters', 'DeliveriesFailed', 'NotificationsFailed', 'HistoryLost'];
const METRICS_IN_ALARMS = 15;
const MONITORING = (Object.keys(METRIC_UNITS).length - RARE_METRICS.length) * 0.3 + METRICS_IN_ALARMS * 0.1 + 3;

const nothing = () => ({ sends: 0, invocations: 0, seconds: 0, tableWrites: 0 });
type Counts = ReturnType<typeof nothing>;
const combine = (a: Counts, b: Counts, times: number): Counts => ({
  sends: a.sends + b.sends * times,
  invocations: a.invocations + b.invocations * times,
  seconds: a.seconds + b.seconds * times,
  tableWrites: a.tableWrites + b.tableWrites * times,
});

/** Runs the functions as the stack does, each with its own caches, but never with two messages in one invocation. */
function deploy(fleet: Fleet) {
  const { clock, queues } = fleet;
  const counts = nothing();
  const send = queues.send.bind(queues);
  queues.send = (messages) => {
    for (const name of QUEUE_NAMES)
      counts.sends += Math.ceil(messages.filter(({ queue }) => queue === name).length / MAX_BATCH);
    return send(messages);
  };
  const history: History = {
    // Each item costs a unit for each KB, in the table and again in each index that lists it.
    add: async (entries) => {
      for (const item of entries.flatMap((entry) => itemsOf(entry, DEFAULT_HISTORY_DAYS))) {
        const bytes = Object.entries(item).reduce((sum, [name, { S, N }]) => sum + (name + (S ?? N)).length, 0);
        counts.tableWrites += Math.ceil(bytes / 1024) * (1 + INDEXES.filter((index) => index in item).length);
      }
    },
    find: async () => [],
    close: () => undefined,
  };
  const handlers = { create: createHandler, poll: pollHandler, delete: deleteHandler, retry: retryHandler };
  for (const name of WORK_QUEUES) {
    const runtime = fleet.runtime({ history });
    const handler = handlers[name](runtime);
    const billed: QueueHandler = async (event, context) => {
      const began = clock.now();
      const result = await handler(event, context);
      counts.invocations++;
      counts.seconds += (clock.now() - began + LATENCY_MS) / SECOND;
      return result;
    };
    void consume(runtime, name, billed, 40, new AbortController().signal);
  }
  void (async () => {
    for (;;) {
      void forwardHandler(fleet.runtime({ history }))({ seconds: FORWARD_FOR_SECONDS }, {});
      await clock.sleep(FORWARD_EVERY_SECONDS * SECOND);
    }
  })();
  return async (work: () => Promise<unknown>) => {
    const before = { ...counts };
    await work();
    return combine(counts, before, -1);
  };
}

async function count(size: number) {
  const fleet = new Fleet();
  const { clock, cluster } = fleet;
  await fleet.grow(size);
  fleet.network.latencyMs = LATENCY_MS;
  fleet.cloud.timings.spawn = BUILD_MS;
  const during = deploy(fleet);
  await clock.advance(20 * MINUTE);
  const hourAtRest = await during(() => clock.advance(HOUR));
  const hourWithOneLife = await during(async () => {
    cluster.create(sampleMachine('visitor', SPEC));
    await clock.advance(BUILD_MS + JOIN_MS);
    fleet.join('visitor');
    await clock.advance(10 * MINUTE);
    if (fleet.machine('visitor').status.phase !== 'Running') throw new Error('the new Machine is not Running');
    cluster.delete('machines', SAMPLE_NAMESPACE, 'visitor');
    await clock.advance(HOUR - BUILD_MS - JOIN_MS - 10 * MINUTE);
    if (fleet.machine('visitor')) throw new Error('the deleted Machine is still there');
  });
  return { hourAtRest, oneLife: combine(hourWithOneLife, hourAtRest, -1) };
}

/** One Machine each. Ten minutes hold one round of full lists, and stand for the hour. */
async function countTenants(size: number, ownProjects: boolean) {
  const [fleet, namespaces] = [new Fleet(), named('tenant', size)];
  for (const namespace of namespaces) fleet.addTenant(namespace, ownProjects);
  await fleet.grow(size, namespaces);
  fleet.network.latencyMs = LATENCY_MS;
  const during = deploy(fleet);
  await fleet.clock.advance(5 * MINUTE);
  const before = fleet.cloud.calls.total;
  const hourAtRest = combine(nothing(), await during(() => fleet.clock.advance(10 * MINUTE)), 6);
  return { hourAtRest, cloudCalls: (fleet.cloud.calls.total - before) / 10 };
}

function monthlyDollars({ sends, invocations, seconds, tableWrites }: Counts) {
  const forwarderSeconds = (HOURS * 3600 * FORWARD_FOR_SECONDS) / FORWARD_EVERY_SECONDS;
  const lines = {
    forwarder: forwarderSeconds * GB * PRICE.gbSecond,
    steps: seconds * GB * PRICE.gbSecond + invocations * PRICE.invocation,
    // Each invocation is one receive and one delete.
    sqs: (sends + 2 * invocations + HOURS * IDLE_POLLS_PER_HOUR) * PRICE.sqs,
    // A month's writes are also what it holds, at 1 KB each at most.
    history: tableWrites * (TABLE_PRICE.write + TABLE_PRICE.gb / 2 ** 20),
    secret: PRICE.secret + HOURS * SECRET_READS_PER_HOUR * PRICE.secretRead,
    logs: ((invocations * LOG_BYTES_PER_INVOCATION) / 2 ** 30) * PRICE.logGb,
    monitoring: MONITORING,
  };
  return { ...lines, total: Object.values(lines).reduce((sum, dollars) => sum + dollars) };
}

const rounded = (row: Record<string, number>, digits = 0) =>
  Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Number(value.toFixed(digits))]));

const tenants = process.argv[2] === undefined ? undefined : countOf(process.argv[2], 1);
for (const ownProjects of tenants ? [false, true] : []) {
  const { hourAtRest, cloudCalls } = await countTenants(tenants!, ownProjects);
  console.log(`${tenants} tenants at rest, ${ownProjects ? 'a project each' : 'with the same credentials'}`);
  console.table({ 'an hour at rest': rounded({ ...hourAtRest, 'cloud calls a minute': cloudCalls }, 1) });
  console.table({ dollars: rounded(monthlyDollars(combine(nothing(), hourAtRest, HOURS)), 2) });
}
for (const size of tenants ? [] : [100, 5000]) {
  const { hourAtRest, oneLife } = await count(size);
  const month = combine(combine(nothing(), hourAtRest, HOURS), oneLife, size);
  console.log(`${size} Machines, each replaced once a month`);
  console.table({ 'an hour at rest': rounded(hourAtRest), 'one life': rounded(oneLife), 'a month': rounded(month) });
  console.table({ dollars: rounded(monthlyDollars(month), 2) });
}
