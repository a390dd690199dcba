import { noneIfTransient, TransientError } from '../../errors/errors.ts';
import { currentRecord } from '../../lifecycle/machine.ts';
import { REPAIR_PATIENCE_MS } from '../../lifecycle/repair.ts';
import type { Cloud } from '../../openstack/cloud.ts';
import type { PowerCall } from '../../openstack/compute.ts';
import { hadNoEffect } from '../../openstack/faults.ts';
import type { Server } from '../../openstack/resources.ts';
import { haltText, lastHalt, type ServerAction } from '../../openstack/server-actions.ts';
import { MachineStore } from '../../reconcile/machine-store.ts';
import type { Runtime } from '../../reconcile/runtime.ts';
import { takeTurn } from '../../reconcile/safety/turns.ts';
import { counted } from '../../text/counted.ts';
import { about, audited, type Did } from '../audit.ts';
import { forEachOf, type Member, type Proposal, readFleet, type Viewpoint } from '../fleet.ts';
import { withListedLeases } from '../listed-leases.ts';
import { inOneControlPlane, isServing, standingIn } from './control-plane.ts';
import { ownServer } from './own-server.ts';
import { barrierTo, chosenMembers, type HandChoices, type HandReport, type HandResult, resultFor } from './targets.ts';

export type PowerVerb = 'start' | 'reboot';

export interface PowerChoices extends HandChoices {
  /** Does not ask the guest to shut down first. */
  hard?: boolean;
}

interface Judged {
  member: Member;
  result: HandResult;
  call?: { cloud: Cloud; server: Server; how: PowerCall; actions: ServerAction[] };
}

/** Each call is sent once, with the Machine's own credentials. The controller sees the result as it would any other. */
export async function proposePower(
  runtime: Viewpoint,
  verb: PowerVerb,
  typed: readonly string[],
  choices: PowerChoices = {},
): Promise<Proposal<HandReport>> {
  const fleet = await readFleet(runtime);
  const members = await chosenMembers(runtime, fleet, typed, choices);
  const listed = withListedLeases(runtime);
  const judged = await forEachOf(members, (member) => judge(listed, verb, member, choices));
  if (verb === 'reboot') await spareControlPlanes(runtime, fleet, judged);

  const going = judged.filter(({ call }) => call);
  const inUse = going.filter(({ member }) => isServing(member)).length;
  const warnings =
    verb === 'reboot' && inUse > 0
      ? [`No Node is drained first, and this reboots ${counted(inUse, 'working Machine')} at once.`]
      : [];
  const report = { results: judged.map(({ result }) => result), warnings };
  const carryOut = audited(runtime, verb, async (did) => ({
    results: await forEachOf(
      judged,
      async ({ member, result, call }) => (call ? send(runtime, verb, member, choices, did) : result),
      (count) => choices.progress?.(`${count} of ${judged.length}`),
    ),
    warnings: [],
  }));
  return going.length > 0 ? { report, carryOut } : { report };
}

async function judge(runtime: Runtime, verb: PowerVerb, member: Member, choices: PowerChoices): Promise<Judged> {
  const no = (why: string, outcome: HandResult['outcome'] = 'refused'): Judged => ({
    member,
    result: resultFor(member, outcome, why),
  });
  const barrier = await barrierTo(runtime, member, choices);
  if (barrier) return { member, result: barrier };
  if (currentRecord(member.machine)?.failure) return no('It is Failed, and stays so whatever its server does.');
  try {
    const own = await ownServer(runtime, member);
    if ('why' in own) return no(own.why);
    const { status, task, locked, everActive, id } = own.server;
    if (verb === 'start' && status === 'ACTIVE') return no('Its server is running.', 'unneeded');
    if (verb === 'start' ? status !== 'SHUTOFF' : !everActive || !/^(ACTIVE|ERROR|REBOOT)$/.test(status))
      return no(`Its server is ${status}.${everActive ? (INSTEAD.get(status) ?? '') : ''}`);
    if (locked) return no('Its server is locked.');
    // A hard reboot may cut a soft one short.
    if (task && !(choices.hard && status === 'REBOOT')) return no(`Nova is at work on its server (${task}).`);
    const actions = await own.cloud.compute.actions(id);
    const halt = lastHalt(actions);
    const how = verb === 'start' ? verb : choices.hard || status === 'ERROR' ? 'hard-reboot' : verb;
    const result = resultFor(
      member,
      verb === 'start' ? 'started' : 'rebooted',
      `${WHAT[how]} ${halt ? haltText(halt) : ''}`.trim(),
    );
    return { member, result, call: { ...own, how, actions } };
  } catch (error) {
    if (error instanceof TransientError) return no(error.message);
    throw error;
  }
}

const INSTEAD = new Map([
  ['SHUTOFF', ' Start it instead.'],
  ['ERROR', ' Reboot it instead.'],
]);
const WHAT: Record<PowerCall, string> = {
  start: 'Nova is asked to start its server.',
  reboot: 'Nova is asked to shut its server down and start it again.',
  'hard-reboot': 'Nova is asked to reset its server.',
};

/** One of each control plane, and a working one only while the others work. */
async function spareControlPlanes(runtime: Runtime, fleet: readonly Member[], judged: Judged[]): Promise<void> {
  const allowed: Member[] = [];
  for (const [index, { member, call }] of judged.entries()) {
    if (!call || !member.machine.controlPlane) continue;
    const { serves, othersDown } = await standingIn(runtime, fleet, member);
    const first = allowed.find((other) => inOneControlPlane(other, member))?.machine.ref.name;
    const why = first
      ? `Control-plane Machines are rebooted one at a time, and ${first} goes first.`
      : serves && othersDown.length > 0
        ? `The control plane needs it while ${othersDown.join(', ')} is down.`
        : undefined;
    if (why) judged[index] = { member, result: resultFor(member, 'refused', why) };
    else allowed.push(member);
  }
}

async function send(
  runtime: Runtime,
  verb: PowerVerb,
  planned: Member,
  choices: PowerChoices,
  did: Did,
): Promise<HandResult> {
  // The operator may have taken a while to answer.
  const store = await MachineStore.open(runtime, planned.api, planned.machine.ref);
  if (store?.machine.uid !== planned.machine.uid) return resultFor(planned, 'unneeded', 'The Machine is gone.');
  const member = { api: store.api, view: store.view, machine: store.machine };
  const { result, call } = await judge(runtime, verb, member, choices);
  if (!call) return result;
  if (verb === 'reboot' && member.machine.controlPlane) {
    const [other] = await takeTurn(runtime, member.machine, { controlPlane: true, ms: REPAIR_PATIENCE_MS });
    if (other)
      return resultFor(
        member,
        'refused',
        `Control-plane Machine ${other} was taken down moments ago. Try again in a few minutes.`,
      );
  }

  const { cloud, server, how, actions } = call;
  const ended = await cloud.compute.power(server.id, how).then(
    () => result,
    async (error: unknown) => {
      if (!(error instanceof TransientError)) throw error;
      if (hadNoEffect(error)) return resultFor(member, 'refused', error.message);
      const latest = (list: ServerAction[] = actions): string | undefined =>
        list.find(({ action }) => action === verb)?.requestId;
      if (latest(await cloud.compute.actions(server.id).catch(noneIfTransient)) !== latest()) return result;
      return resultFor(member, 'unknown', `${error.message} It may still arrive, so look before you repeat it.`);
    },
  );
  if (ended.outcome === 'refused') return ended;
  did({ ...about(member.machine), serverId: server.id, message: ended.why });
  await store.announce({
    type: 'Normal',
    reason: verb === 'start' ? 'StartedByHand' : 'RebootedByHand',
    message: ended.why,
  });
  return ended;
}
