// The calls that start, stop and reboot a server, and the one that reads its console.
import type { HttpResponse } from '../../../platform/transport.ts';
import { isObject, type Json } from '../../../text/json.ts';
import { empty, fault, json } from '../http.ts';
import type { Server } from '../model.ts';
import type { CloudState } from '../state.ts';
import { type NovaCall, ownServer } from './call.ts';
import { changeServer, isHostSilent, recordAction } from './compute.ts';
import { vmStateOf } from './server-views.ts';

const QUIET_BOOT = 'Linux version 6.1.0\nReached target Multi-User System.\n';

interface PowerChange {
  action: string;
  from: RegExp;
  task: string;
  /** The status of a server that was ACTIVE, while the task lasts. */
  meanwhile?: string;
  to: string;
}

const START = { action: 'start', from: /^SHUTOFF$/, task: 'powering-on', to: 'ACTIVE' };
const STOP = { action: 'stop', from: /^(ACTIVE|ERROR)$/, task: 'powering-off', to: 'SHUTOFF' };
const SOFT = { action: 'reboot', from: /^ACTIVE$/, task: 'rebooting', meanwhile: 'REBOOT', to: 'ACTIVE' };
const HARD = {
  ...SOFT,
  from: /^(ACTIVE|SHUTOFF|PAUSED|SUSPENDED|ERROR|REBOOT|HARD_REBOOT)$/,
  task: 'rebooting_hard',
  meanwhile: 'HARD_REBOOT',
};

export function serverAction(call: NovaCall, id: string, body: Json): HttpResponse {
  const server = ownServer(call, id);
  const { reboot, 'os-getConsoleOutput': log } = body;
  if (isObject(log)) return consoleOutput(call.cloud, server, Number(log.length ?? Infinity));
  if ('os-start' in body) return changePower(call.cloud, server, START);
  if ('os-stop' in body) return changePower(call.cloud, server, STOP);
  if (isObject(reboot)) return changePower(call.cloud, server, reboot.type === 'HARD' ? HARD : SOFT);
  throw fault(501, 'The simulated cloud does not have this action.');
}

function consoleOutput(cloud: CloudState, server: Server, lines: number): HttpResponse {
  if (!server.hasHost) throw fault(409, `Instance ${server.id} is not ready`);
  // The real one says this only after a minute.
  if (isHostSilent(cloud, server))
    throw fault(500, "Unexpected API Error. <class 'oslo_messaging.exceptions.MessagingTimeout'>");
  const text = (server.consoleLog ?? QUIET_BOOT).split('\n').slice(-lines).join('\n');
  return json(200, { output: text.replace(/(?![\t\n])\p{Cc}/gu, '') });
}

function changePower(cloud: CloudState, server: Server, change: PowerChange): HttpResponse {
  const { action, from, task, meanwhile, to } = change;
  const refuse = (state: string): never => {
    throw fault(409, `Cannot '${action}' instance ${server.id} while it is in ${state}`);
  };
  if (server.locked) throw fault(409, `Instance ${server.id} is locked`);
  if (!from.test(server.status)) refuse(`vm_state ${vmStateOf(server.status)}`);
  if (server.taskState && !(change === HARD && server.taskState.startsWith('rebooting')))
    refuse(`task_state ${server.taskState}`);
  if (server.boot.activeAt === undefined) refuse('launched_at None');
  recordAction(cloud, server, action);
  const runs = vmStateOf(server.status) === 'active';
  changeServer(cloud, server, { taskState: task, status: (runs && meanwhile) || server.status });
  cloud.after(
    cloud.timings.power,
    () => server.taskState === task && changeServer(cloud, server, { status: to, taskState: null, fault: undefined }),
    () => isHostSilent(cloud, server),
  );
  return empty(202);
}
