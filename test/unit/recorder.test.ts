import { expect, test } from 'vitest';
import { Recorder } from '../../shared/history/recorder.ts';
import { silentLog } from '../../shared/platform/log.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { entry } from '../contract/history.ts';
import { MemoryHistory } from '../support/memory-history.ts';
import { VirtualClock } from '../support/virtual-clock.ts';

function open(fault?: MemoryHistory['fault']) {
  const clock = new VirtualClock();
  const history = Object.assign(new MemoryHistory(clock), { fault });
  const lost: number[] = [];
  const meter = { ...noMeter, historyLost: (entries: number) => lost.push(entries) };
  const recorder = new Recorder({ history, clock, meter, log: silentLog });
  const flushMs = async () => {
    const began = clock.now();
    let done = false;
    void recorder.flush().then(() => (done = true));
    await clock.runUntil(() => done, 60_000);
    return clock.now() - began;
  };
  return { clock, history, recorder, lost, flushMs };
}

test('a flush waits for what was added, in one write', async () => {
  const { history, recorder } = open();
  for (const id of ['1', '2']) recorder.add([entry(id)]);
  await recorder.flush();
  expect([history.entries().length, history.writes]).toEqual([2, 1]);
});

test('of the flushes that meet one hung write, only the first waits, for a second', async () => {
  const { clock, recorder, flushMs } = open('hung');
  recorder.add([entry('1')]);
  expect([await flushMs(), await flushMs()]).toEqual([1000, 0]);
  await clock.advance(30_000);
  expect(await flushMs()).toBe(0);
  await clock.advance(15_000);
  expect([await flushMs(), await flushMs()]).toEqual([1000, 0]);
});

test('no more than 10,000 entries wait', () => {
  const { recorder, lost } = open('hung');
  recorder.add(Array.from({ length: 10_003 }, (_, index) => entry(`${index}`)));
  expect(lost).toEqual([3]);
});
