import { TransientError } from '../../errors/errors.ts';
import { type SecretData, secretReader } from '../../kubernetes/secrets.ts';
import { bootForbidden, currentRecord } from '../../lifecycle/machine.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { unique } from '../../text/json.ts';
import { forEachOf } from '../fleet.ts';
import { annotationFaults } from '../validate/fallbacks.ts';
import type { Described } from '../validate/kinds.ts';
import { reasonOf, fail, ok, type Result, warn } from './check.ts';

// What the stock controller accepts and machineq would not, found before the switch and not at the next scale-up.

export function checkSpecs(runtime: Runtime, fleet: readonly Described[]): Promise<Result[]> {
  return checkEach(fleet, 'Every spec is understood', async (one) => {
    const { stored, warnings } = one.view.machine;
    const slips = annotationFaults(one.view.object, ['metadata']).map(
      ({ path, message }) => `${path.at(-1)}: ${message}`,
    );
    const newer = { code: 'NewerVersion', message: 'The record was written by a newer machineq.' };
    return [
      ...(await refusalOf(one, one.view.serverSpec(runtime))),
      ...unique([...warnings, ...slips]).map((message) => warn({ code: 'IgnoredFields', message })),
      ...(stored.kind === 'newer' ? [warn(newer)] : []),
    ];
  });
}

export function checkUserData({ kube, policy }: Runtime, fleet: readonly Described[]): Promise<Result[]> {
  // Failures are kept too: a thousand Machines must not wait for the same Secret a thousand times.
  const secrets = new Map<string, Promise<SecretData>>();
  return checkEach(fleet, 'All user data can be rendered', async (one) => {
    const { namespace: own } = one.view.machine.ref;
    let asked = false;
    const rendering = one.view.userData((namespace, name) => {
      asked = true;
      const key = [own, namespace, name].join('/');
      if (!secrets.has(key)) secrets.set(key, secretReader(kube, own, policy.allowedSecretNamespaces)(namespace, name));
      return secrets.get(key)!;
    });
    const refusals = await refusalOf(one, rendering);
    // What fails before any Secret is asked for is the spec, which has its own check.
    return asked ? refusals : [];
  });
}

async function refusalOf({ view: { machine } }: Described, work: Promise<unknown>): Promise<Result[]> {
  try {
    await work;
    return [];
  } catch (error) {
    const why = reasonOf(error);
    if (why.code === 'WaitingForClusterInfrastructure') return [warn(why)];
    const record = currentRecord(machine);
    const booted = machine.providerId !== undefined || (record !== undefined && bootForbidden(machine, record));
    const blocksAdoption = error instanceof TransientError && /^(Cluster|MissingClusterLabel)/.test(error.code);
    if (!booted || blocksAdoption || !machine.credentials) return [fail(why)];
    return [
      warn({ ...why, message: `${why.message} The present server is not affected, but a replacement would be.` }),
    ];
  }
}

/** Objects with the same finding are reported together. */
export async function checkEach(
  fleet: readonly Described[],
  allIsWell: string,
  look: (one: Described) => Promise<Result[]>,
): Promise<Result[]> {
  const grouped = new Map<string, Result & { objects: string[] }>();
  const found = await forEachOf(fleet, async (one) => ({ label: one.label, results: await look(one) }));
  for (const { label, results } of found) {
    for (const result of results) {
      const group = grouped.get(result.message) ?? { ...result, objects: [] };
      group.objects.push(label);
      grouped.set(result.message, group);
    }
  }
  return grouped.size > 0 ? [...grouped.values()] : [ok(`${allIsWell} (${fleet.length} checked).`)];
}
