import { apiVersionOf, type Kind } from './kinds.ts';
import { type Fields, isFields, type KubeObject, type ObjectMeta, valueAt } from './objects.ts';
import { badRequest, type Cause, invalid, invalidValue } from './status.ts';

const MAX_ANNOTATION_BYTES = 256 * 1024;
const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_WORD = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;
const MICRO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]\d\d:\d\d)$/;
const LABEL_RULE =
  "must be at most 63 characters, consist of alphanumeric characters, '-', '_' or '.', " +
  'and start and end with an alphanumeric character';

/** Reads a written object as the server's decoder would. The result is new down to its metadata, so both may be changed. */
export function decode(kind: Kind, body: unknown): KubeObject {
  if (!isFields(body)) throw badRequest('the request body is not an object');
  if (body.kind === undefined ? kind.custom : body.kind !== kind.kind) {
    throw badRequest(`the object's kind is not ${kind.kind}`);
  }
  const metadata = withoutEmpty(body.metadata);
  for (const map of [metadata.labels, metadata.annotations]) {
    if (map && !(isFields(map) && Object.values(map).every((value) => typeof value === 'string'))) {
      throw badRequest('labels and annotations must map strings to strings');
    }
  }
  const object: KubeObject = {
    ...body,
    apiVersion: apiVersionOf(kind),
    kind: kind.kind,
    metadata: metadata as unknown as ObjectMeta,
  };
  if (kind.id === 'secrets') foldStringData(object);
  if (kind.id === 'leases.coordination.k8s.io') checkMicroTimes(object);
  return object;
}

export function validate(kind: Kind, object: KubeObject, previous?: KubeObject): void {
  const causes = [...faultsIn(kind, object), ...(previous ? faultsInUpdate(kind, object, previous) : [])];
  if (causes.length > 0) throw invalid(kind, object.metadata.name ?? '', causes);
}

function* faultsIn(kind: Kind, object: KubeObject): Generator<Cause> {
  const { name, namespace, labels = {}, annotations = {} } = object.metadata;
  if (!name) {
    yield {
      reason: 'FieldValueRequired',
      message: 'Required value: name or generateName is required',
      field: 'metadata.name',
    };
  } else if (kind.id !== 'events' && !SUBDOMAIN.test(name)) {
    yield invalidValue('metadata.name', name, 'must be a lowercase RFC 1123 subdomain');
  }
  for (const [key, value] of Object.entries(labels)) {
    if (!isQualifiedName(key)) yield invalidValue('metadata.labels', key, `name part ${LABEL_RULE}`);
    if (value && !LABEL_WORD.test(value)) yield invalidValue('metadata.labels', value, `a valid label ${LABEL_RULE}`);
  }
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations)) {
    if (!isQualifiedName(key.toLowerCase())) yield invalidValue('metadata.annotations', key, `name part ${LABEL_RULE}`);
    bytes += key.length + Buffer.byteLength(value);
  }
  if (bytes > MAX_ANNOTATION_BYTES) {
    const message = `Too long: may not be more than ${MAX_ANNOTATION_BYTES} bytes`;
    yield { reason: 'FieldValueTooLong', message, field: 'metadata.annotations' };
  }
  if (kind.id === 'events' && !object.eventTime) {
    const involved = valueAt(object, 'involvedObject.namespace') ?? '';
    if ((involved || 'default') !== namespace)
      yield invalidValue('involvedObject.namespace', involved, 'does not match event.namespace');
  }
}

function* faultsInUpdate(kind: Kind, object: KubeObject, previous: KubeObject): Generator<Cause> {
  const { uid, finalizers = [] } = object.metadata;
  if (uid !== previous.metadata.uid) yield invalidValue('metadata.uid', uid, 'field is immutable');
  const added = finalizers.filter((finalizer) => !previous.metadata.finalizers?.includes(finalizer));
  if (previous.metadata.deletionTimestamp && added.length > 0) {
    const why = `no new finalizers can be added if the object is being deleted, found new finalizers ${JSON.stringify(added)}`;
    yield { reason: 'FieldValueForbidden', message: `Forbidden: ${why}`, field: 'metadata.finalizers' };
  }
  if (kind.id === 'nodes' && previous.spec?.providerID && object.spec?.providerID !== previous.spec.providerID) {
    const message = 'Forbidden: node updates may not change providerID except from "" to valid';
    yield { reason: 'FieldValueForbidden', message, field: 'spec.providerID' };
  }
}

function isQualifiedName(key: string): boolean {
  const slash = key.indexOf('/');
  return LABEL_WORD.test(key.slice(slash + 1)) && (slash < 0 || SUBDOMAIN.test(key.slice(0, slash)));
}

function withoutEmpty(metadata: unknown): Fields {
  const isEmpty = (value: unknown): boolean =>
    value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(isFields(metadata) ? metadata : {}).filter(([, value]) => !isEmpty(value)));
}

function foldStringData(secret: KubeObject): void {
  secret.type ??= 'Opaque';
  if (!isFields(secret.stringData)) return;
  const data = { ...(secret.data as Fields) };
  for (const [key, text] of Object.entries(secret.stringData)) data[key] = Buffer.from(String(text)).toString('base64');
  secret.data = data;
  delete secret.stringData;
}

function checkMicroTimes({ spec }: KubeObject): void {
  for (const time of [spec?.acquireTime, spec?.renewTime]) {
    if (typeof time === 'string' && !MICRO_TIME.test(time)) {
      throw badRequest(`parsing time "${time}" as "2006-01-02T15:04:05.000000Z07:00": it needs six decimals`);
    }
  }
}
