import { isObject, type Json } from '../../text/json.ts';
import type { Finding, SpecReading } from '../spec-reader.ts';
import { readMachineSpec } from './server-spec.ts';
import { type MachineSpec, upgraded } from './spec.ts';

/**
 * A spec in a file. The controller reads either version's form in any letter case, but it never sees what the API
 * server refuses or drops, so here those are errors too.
 */
export function readWrittenSpec(value: unknown, apiVersion: unknown): SpecReading<MachineSpec> {
  const reading = readMachineSpec(value);
  if (!isObject(value)) return reading;
  const older = typeof apiVersion === 'string' && apiVersion.endsWith('/v1beta1');
  const more = [...otherVersions(value, older), ...misspelt(upgraded(value), reading.fields, [])];
  return more.length > 0 ? { ...reading, spec: undefined, errors: [...more, ...reading.errors] } : reading;
}

function* otherVersions(spec: Json, older: boolean): Generator<Finding> {
  const instead = (form: string, ...path: Finding['path']): Finding => ({
    path,
    message: `is in the form of ${older ? 'v1beta2' : 'v1beta1'}. Write ${form}.`,
  });
  if (older && isObject(spec.flavor)) yield instead('flavor: NAME or flavorID: ID', 'flavor');
  if (!older && typeof spec.flavor === 'string') yield instead('flavor: {filter: {name: NAME}}', 'flavor');
  if (!older && 'flavorID' in spec) yield instead('flavor: {id: ID}', 'flavorID');
  const flags = ['enablePortSecurity', 'disablePortSecurity'];
  const [wrong = '', right] = older ? flags : flags.toReversed();
  for (const [index, port] of (Array.isArray(spec.ports) ? spec.ports : []).entries()) {
    if (isObject(port) && wrong in port) yield instead(`${right}, with the opposite value`, 'ports', index, wrong);
  }
}

/** Follows what was understood, whose depth the schema bounds. */
function* misspelt(written: unknown, understood: unknown, path: Finding['path']): Generator<Finding> {
  if (Array.isArray(written) && Array.isArray(understood) && written !== understood) {
    for (const [index, item] of understood.entries()) yield* misspelt(written[index], item, [...path, index]);
  }
  if (!isObject(written) || !isObject(understood) || written === understood) return;
  for (const [key, item] of Object.entries(understood)) {
    const typed = Object.keys(written).find((name) => name !== key && name.toLowerCase() === key.toLowerCase());
    if (typed) yield { path: [...path, typed], message: `must be spelt ${key}.` };
    else yield* misspelt(written[key], item, [...path, key]);
  }
}
