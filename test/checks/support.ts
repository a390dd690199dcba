import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Loose, World } from '../support/world.ts';

export const WORKERS = readFileSync(new URL('fixtures/workers.yaml', import.meta.url), 'utf8');
export const PIPE = { width: Infinity, colour: false };

export function machineSet(replicas = 3, spec = {}, name = 'workers'): Loose {
  const set = parse(WORKERS);
  Object.assign(set.spec.template.spec.providerSpec.value, spec);
  return { ...set, metadata: { ...set.metadata, name }, spec: { ...set.spec, replicas } };
}

/** Runs the virtual clock until the work is done. */
export async function finish<T>(world: World, work: Promise<T>) {
  let done = false;
  const end = () => (done = true);
  work.then(end, end);
  await world.until('the command ends', () => done);
  return work;
}

/** The requests since then that could have changed something. */
export function writesSince(world: World, call: number) {
  return world.network.calls
    .slice(call)
    .map(({ request }) => `${request.method} ${request.url}`)
    .filter((line) => !/^GET |(auth\/tokens|subjectaccessreviews)$/.test(line));
}
