import { cloudLabel } from '../../lifecycle/controls.ts';
import { currentRecord, type Machine } from '../../lifecycle/machine.ts';
import type { CredentialsRef } from '../../lifecycle/record.ts';
import type { MachineApi } from '../../machines/machine-api.ts';
import { type Cloud, cloudOf } from '../../openstack/cloud.ts';
import { findImages } from '../../openstack/images.ts';
import { allFinished, mapPooled } from '../../platform/concurrency.ts';
import { openSession } from '../../reconcile/credentials.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { canonical, unique } from '../../text/json.ts';
import type { Described } from '../validate/kinds.ts';
import { attempt, fail, ok, type Result, warn } from './check.ts';

const AT_ONCE = 16;

interface Use {
  api: MachineApi;
  namespace: string;
  ref: CredentialsRef;
  machines: Machine[];
}

/** Tries each distinct set of credentials that a spec names or a record falls back on. */
export async function checkCredentials(runtime: Runtime, fleet: readonly Described[]): Promise<Result[]> {
  const uses = new Map<string, Use>();
  for (const { api, view } of fleet) {
    const { machine } = view;
    const { namespace } = machine.ref;
    for (const ref of [machine.credentials, currentRecord(machine)?.cloud?.credentials]) {
      if (!ref) continue;
      const key = canonical([api.name, namespace, ref]);
      const use = uses.get(key) ?? { api, namespace, ref, machines: [] };
      if (use.machines.at(-1) !== machine) use.machines.push(machine);
      uses.set(key, use);
    }
  }
  if (uses.size === 0) return [{ status: 'skipped', message: 'No Machine or MachineSet here names a Secret.' }];
  const check = (use: Use): Promise<Result[]> =>
    attempt(() => checkUse(runtime, use), `${use.ref.namespace}/${cloudLabel(use.ref)}`);
  return (await mapPooled(uses.values(), AT_ONCE, check)).flat();
}

async function checkUse(runtime: Runtime, { api, namespace, ref, machines }: Use): Promise<Result[]> {
  const session = await openSession(runtime, api, namespace, ref);
  const { authUrl, insecure } = session.credentials;
  const exposure = [
    ...(insecure
      ? ['TLS verification is off, so anyone on the path can pose as the cloud. Supply "cacert" instead.']
      : []),
    ...(authUrl.startsWith('http:') ? ['Keystone is reached without TLS, so the password travels in the clear.'] : []),
  ];
  const rest = await attempt(async () => {
    const projectId = await session.projectId();
    const elsewhere = machines.filter(
      (machine) => (currentRecord(machine)?.cloud?.projectId ?? projectId) !== projectId,
    );
    const message = `It leads to project ${projectId}, but the resources of ${elsewhere.length} of its Machines are in another.`;
    return [
      ok(`Logged in to project ${projectId} at ${authUrl}.`),
      ...(elsewhere.length > 0 ? [fail({ code: 'ProjectChanged', message })] : []),
      ...(await checkServices(cloudOf(session), machines)),
    ];
  });
  return [...exposure.map((message) => warn({ message })), ...rest];
}

/** A catalog entry proves little, so each service is also asked something. */
async function checkServices(
  { session, compute, network, storage, balancers }: Cloud,
  machines: Machine[],
): Promise<Result[]> {
  const nova = async (): Promise<Result[]> => {
    const { min, max } = await session.microversions();
    const hidden = await compute.hidesServers();
    return [
      ok(`Nova answers, with microversions 2.${min} to 2.${max}.`),
      ...(hidden ? [warn({ code: 'CellDown', message: 'A Nova cell is unreachable.' })] : []),
    ];
  };
  const neutron = async (): Promise<Result> => {
    const trunked = machines.some((machine) => machine.createdNames().trunks);
    if ((await network.hasExtension('trunk')) || !trunked) return ok('Neutron answers.');
    return fail({ code: 'CloudUnsupported', message: 'Neutron lacks the "trunk" extension, which a spec needs.' });
  };
  const glance = async (): Promise<Result> => {
    await findImages(session, { field: 'image', name: 'machineq-doctor' });
    return ok('Glance answers.');
  };
  const cinder = async (): Promise<Result> => {
    const needed = machines.some((machine) => machine.createdNames().volumes.length > 0);
    if (!needed && !(await session.offers('Cinder'))) return ok('The catalog has no Cinder, and no spec needs it.');
    await storage.types();
    return ok('Cinder answers.');
  };
  const octavia = async (): Promise<Result[]> => {
    const names = unique(
      machines.flatMap(({ apiEndpoint }) => (apiEndpoint?.kind === 'balancer' ? [apiEndpoint.balancer] : [])),
    );
    const found = await allFinished(names.map((name) => balancers.named(name)));
    return names.map((name, at) =>
      found[at]
        ? ok(`Octavia answers, and has ${name}.`)
        : fail({ code: 'DependencyNotReady', message: `Load balancer ${name} does not exist.` }),
    );
  };
  return (await Promise.all([nova, neutron, glance, cinder, octavia].map((look) => attempt(look)))).flat();
}
