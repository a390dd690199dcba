import { OWN_CONDITION_TYPES } from '../../shared/lifecycle/conditions.ts';
import type { DeadLetter } from '../../shared/lifecycle/dead-letter.ts';
import type { Inventory } from '../../shared/simulator/cloud/cloud.ts';
import { type Column, table } from '../terminal/table.ts';
import type { Canvas, Text, Tone } from '../terminal/text.ts';
import type { LocalStack } from './aws/local-stack.ts';
import type { ShownMachine } from './fleet.ts';
import type { Stage } from './stage.ts';
import type { Resource } from './stranger.ts';

export const INDENT = { indent: 2 };

const PHASE_TONES: Record<string, Tone> = { Running: 'good', Failed: 'bad', Deleting: 'faint' };
const KIND_NAMES: Record<keyof Inventory, string> = {
  servers: 'servers',
  ports: 'ports',
  trunks: 'trunks',
  floatingIps: 'floating IPs',
  volumes: 'volumes',
  serverGroups: 'server groups',
};

/** Each Machine as the cluster has it, beside its server as the cloud has it. */
export function fleetTable(canvas: Canvas, { fleet, cloud, stranger }: Stage): string[] {
  const servers = cloud.inventory().servers.filter((server) => !stranger.owns(server));
  const rows = fleet.all().map((machine): Text[] => {
    const { name } = machine.metadata;
    const phase = machine.status?.phase ?? '-';
    const states = servers.filter((server) => server.name === name).map(({ status }) => status);
    return [
      name,
      { text: phase, tone: PHASE_TONES[phase] },
      { text: states.join(', ') || '-', tone: states.includes('ERROR') ? 'bad' : undefined },
      noteOn(machine),
    ];
  });
  const columns: Column[] = [
    { title: 'MACHINE' },
    { title: 'PHASE' },
    { title: 'SERVER' },
    { title: 'THE MACHINE SAYS', overflow: 'cut' },
  ];
  return rows.length > 0 ? table(canvas, columns, rows, INDENT) : [];
}

function noteOn({ status }: ShownMachine): Text {
  const found = status?.conditions?.find(
    ({ type, status }) => status === 'False' && OWN_CONDITION_TYPES.includes(type),
  );
  if (!found) return '';
  const tone = found.severity === 'Error' ? 'bad' : found.severity === 'Warning' ? 'warning' : 'faint';
  return { text: `${found.reason}: ${found.message}`, tone };
}

export function lettersTable(canvas: Canvas, letters: readonly DeadLetter[]): string[] {
  const columns: Column[] = [
    { title: 'KIND' },
    { title: 'MACHINE' },
    { title: 'CAUSE' },
    { title: 'MESSAGE', overflow: 'wrap' },
  ];
  const rows = letters.map(({ kind, machine, cause }): Text[] => [
    { text: kind, tone: kind === 'stuck' ? 'warning' : 'bad' },
    machine?.name ?? '-',
    cause.code,
    cause.message,
  ]);
  return table(canvas, columns, rows, INDENT);
}

export function functionsTable(canvas: Canvas, { functions }: LocalStack): string[] {
  const columns: Column[] = [
    { title: 'FUNCTION' },
    { title: 'PROCESSES', align: 'right' },
    { title: 'INVOCATIONS', align: 'right' },
  ];
  const rows = functions.map(({ options, instances, invocations }) => [
    options.name,
    `${instances.length}`,
    `${invocations}`,
  ]);
  return table(canvas, columns, rows, INDENT);
}

export function leftoversTable(canvas: Canvas, { cloud, stranger }: Stage): string[] {
  const inventory = cloud.inventory();
  const rows = Object.entries(KIND_NAMES).map(([kind, name]): Text[] => {
    const all: Resource[] = inventory[kind as keyof Inventory];
    const theirs = all.filter((resource) => stranger.owns(resource)).length;
    return [name, { text: `${all.length - theirs}`, tone: all.length > theirs ? 'bad' : 'good' }, `${theirs}`];
  });
  const columns: Column[] = [
    { title: 'KIND' },
    { title: "THE FLEET'S", align: 'right' },
    { title: "THE STRANGER'S", align: 'right' },
  ];
  return table(canvas, columns, rows, INDENT);
}
