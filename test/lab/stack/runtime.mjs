// Plays Lambda's runtime in a process of its own: loads the handler, then answers invocations from the parent.
import { existsSync, readFileSync } from 'node:fs';
import process from 'node:process';
import { pathToFileURL } from 'node:url';

process.on('disconnect', () => process.exit());
const [file, name] = process.env._HANDLER.split('.');
const [began, cpuBefore] = [process.hrtime.bigint(), process.cpuUsage()];
const handler = (await import(pathToFileURL(`${file}.mjs`)))[name];
if (typeof handler !== 'function') throw new Error(`${process.env._HANDLER} is not a function`);

function cpuMsSince(before) {
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

// On Linux, maxRSS starts from the size of the parent.
function peakKb() {
  if (!existsSync('/proc/self/status')) return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
}

const usage = (since, cpu) => ({
  ms: Number(process.hrtime.bigint() - since) / 1e6,
  cpuMs: cpuMsSince(cpu),
  peakMb: peakKb() / 1024,
});

process.on('message', async ({ event, deadline }) => {
  const [since, cpu] = [process.hrtime.bigint(), process.cpuUsage()];
  try {
    const result = await handler(event, { getRemainingTimeInMillis: () => deadline - Date.now() });
    process.send({ result, ...usage(since, cpu) });
  } catch (error) {
    process.send({ error: String(error?.stack ?? error) });
  }
});
process.send(usage(began, cpuBefore));
