// Another process on a queue folder. It prints each body once the queue has confirmed the operation.
import { writeSync } from 'node:fs';
import { systemClock } from '../../../shared/platform/clock.ts';
import { systemRandom } from '../../../shared/platform/random.ts';
import { EmbeddedQueues } from '../../../shared/queue/embedded.ts';

const [stateDir, role, name, count] = process.argv.slice(2) as [string, 'send' | 'exchange', string, string];
const queues = new EmbeddedQueues({ stateDir, clock: systemClock, random: systemRandom });

for (let index = 0; index < Number(count); index++) {
  const body = `${name}-${index}`;
  await queues.send([{ queue: 'poll', body }]);
  if (role === 'send') {
    writeSync(1, `${body}\n`);
    if (index % 50 === 0) await systemClock.sleep(1);
    continue;
  }
  for (const delivery of await queues.receive('poll', { max: 1, waitSeconds: 20, visibilitySeconds: 600 })) {
    await queues.remove('poll', delivery.receipt);
    writeSync(1, `${delivery.body}\n`);
  }
}
queues.close();
