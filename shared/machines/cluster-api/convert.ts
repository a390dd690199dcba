import { isObject, type Json } from '../../text/json.ts';
import { COPIES_OF_THE_OBJECT } from '../related.ts';
import type { Finding } from '../spec-reader.ts';
import { INFRA_GROUP, MACHINEQ_TEMPLATES, type NamedKind, OPENSTACK_TEMPLATES } from './kinds.ts';
import { downgraded, upgraded } from './spec.ts';
import { readWrittenSpec } from './written-spec.ts';

export type CapoVersion = 'v1beta1' | 'v1beta2';

/** Lets the way back end where the way there began. */
export const CONVERTED_FROM = 'machineq.io/converted-from';
const SPEC_PATH = ['spec', 'template', 'spec'];

export type Conversion = { template: Json } | { refusals: Finding[] };

/** Turns CAPO's template into ours, or ours into CAPO's. Undefined for an object of any other kind. */
export function convertTemplate(object: Json, capoVersion?: CapoVersion): Conversion | undefined {
  const from = [OPENSTACK_TEMPLATES, MACHINEQ_TEMPLATES].find(({ kind }) => kind === object.kind);
  if (!from) return undefined;
  const refusals = refusalsOf(object, from);
  if (refusals.length > 0) return { refusals };

  const { name, generateName, namespace, labels, annotations } = mapOf(object.metadata);
  const notes = { ...mapOf(annotations) };
  const wasOlder =
    from === OPENSTACK_TEMPLATES ? object.apiVersion === from.olderVersion : notes[CONVERTED_FROM] === 'v1beta1';
  // An older spec in there would later override edits.
  for (const key of COPIES_OF_THE_OBJECT) delete notes[key];
  delete notes[CONVERTED_FROM];
  if (from === OPENSTACK_TEMPLATES && wasOlder) notes[CONVERTED_FROM] = 'v1beta1';

  const to = from === OPENSTACK_TEMPLATES ? MACHINEQ_TEMPLATES : OPENSTACK_TEMPLATES;
  const version = to === MACHINEQ_TEMPLATES ? 'v1beta2' : (capoVersion ?? (wasOlder ? 'v1beta1' : 'v1beta2'));
  const spec = upgraded(templateOf(object).spec) as Json;
  const template = {
    apiVersion: `${INFRA_GROUP}/${version}`,
    kind: to.kind,
    metadata: { name, generateName, namespace, labels, annotations: Object.keys(notes).length > 0 ? notes : undefined },
    spec: { template: { spec: version === 'v1beta1' ? downgraded(spec) : spec } },
  };
  return { template };
}

function refusalsOf(object: Json, from: NamedKind): Finding[] {
  const versions = [from.apiVersion, from.olderVersion ?? []].flat();
  if (!versions.some((version) => version === object.apiVersion))
    return [{ path: ['apiVersion'], message: `must be ${versions.join(' or ')}.` }];

  const { spec, ...beside } = templateOf(object);
  const { errors, warnings } = readWrittenSpec(spec, object.apiVersion);
  const inSpec = [
    ...errors,
    ...warnings.map(({ path }) => ({ path, message: 'is not a known field, and would be lost.' })),
  ];
  const { providerID, flavor, flavorID } = mapOf(spec);
  if (providerID) inSpec.push({ path: ['providerID'], message: 'belongs to one machine, not to a template.' });
  if ((flavorID && flavor) || (mapOf(flavor).id && mapOf(flavor).filter))
    inSpec.push({ path: ['flavor'], message: 'gives both an id and a name, and only one can be carried over.' });

  const isEmpty = (value: unknown): boolean => isObject(value) && Object.keys(value).length === 0;
  const strays = [
    ...Object.keys(mapOf(object.spec)).flatMap((key) => (key === 'template' ? [] : [['spec', key]])),
    ...Object.keys(beside).flatMap((key) => (isEmpty(beside[key]) ? [] : [['spec', 'template', key]])),
  ];
  return [
    ...strays.map((path) => ({ path, message: `has no place in an ${OPENSTACK_TEMPLATES.kind}.` })),
    ...inSpec.map(({ path, message }) => ({ path: [...SPEC_PATH, ...path], message })),
  ];
}

function templateOf(object: Json): Json {
  return mapOf(mapOf(object.spec).template);
}

function mapOf(value: unknown): Json {
  return isObject(value) ? value : {};
}
