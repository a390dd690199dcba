import { type Clock, SECOND, timestamp } from '../../platform/clock.ts';
import type { Random } from '../../platform/random.ts';
import { type Kind, NAMESPACES, PODS } from './kinds.ts';
import { type KubeObject, mergePatch, sameJson } from './objects.ts';
import { alreadyExists, ApiError, badRequest, conflict, detailsOf, invalid, invalidValue, notFound } from './status.ts';
import type { Store } from './store.ts';
import { decode, validate } from './validation.ts';
import { type Admission, Webhooks } from './webhooks.ts';

const DEFAULT_POD_GRACE_SECONDS = 30;
const MAX_GENERATED_PREFIX = 58;
const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

export interface Target {
  kind: Kind;
  namespace: string | undefined;
  name: string;
  subresource?: string;
}

export interface DeleteOptions {
  preconditions?: { uid?: string; resourceVersion?: string };
  gracePeriodSeconds?: number;
}

/** The API server's rules for changing objects. Each method throws an ApiError or returns the outcome. */
export class Writes {
  private readonly store: Store;
  private readonly clock: Clock;
  private readonly random: Random;
  private readonly webhooks: Webhooks;

  constructor(store: Store, clock: Clock, random: Random, webhooks = new Webhooks()) {
    this.webhooks = webhooks;
    this.store = store;
    this.clock = clock;
    this.random = random;
  }

  existing({ kind, namespace, name }: Target): KubeObject {
    const object = this.store.get(kind, namespace, name);
    if (!object) throw notFound(kind, name);
    return object;
  }

  create(kind: Kind, namespace: string | undefined, body: unknown, { keepStatus = false } = {}): KubeObject {
    const object = this.admitted({ operation: 'CREATE', kind, object: decodeIn(kind, namespace, body) });
    const { metadata } = object;
    if (metadata.generateName)
      metadata.name ??= metadata.generateName.slice(0, MAX_GENERATED_PREFIX) + this.random.hex(5);
    if (metadata.namespace) this.requireOpenNamespace(kind, metadata.namespace, metadata.name);
    metadata.uid = this.random.hex(30).replace(/^(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-');
    metadata.creationTimestamp = timestamp(this.clock.now());
    delete metadata.deletionTimestamp;
    delete metadata.deletionGracePeriodSeconds;
    if (kind.hasGeneration) metadata.generation = 1;
    if (kind.hasStatus && !keepStatus && kind.id !== 'nodes') delete object.status;
    if (kind === PODS) object.status ??= { phase: 'Pending' };
    validate(kind, object);
    if (this.store.get(kind, namespace, metadata.name)) throw alreadyExists(kind, metadata.name);
    return this.store.put(kind, object);
  }

  replace(target: Target, body: unknown): KubeObject {
    const { kind, namespace, name } = target;
    const written = decodeIn(kind, namespace, body);
    const current = this.existing(target);
    requireSame(target, 'UID', written.metadata.uid, current.metadata.uid);
    if (!written.metadata.resourceVersion && (kind.custom || kind.kind === 'Lease')) {
      throw invalid(kind, name, [invalidValue('metadata.resourceVersion', 0, 'must be specified for an update')]);
    }
    return this.update(target, current, written);
  }

  patch(target: Target, patch: unknown): KubeObject {
    const current = this.existing(target);
    return this.update(target, current, decodeIn(target.kind, target.namespace, mergePatch(current, patch)));
  }

  /** The object is gone afterwards, unless a finalizer or a pod's grace period holds it. */
  delete(target: Target, options?: DeleteOptions): KubeObject {
    const object = this.existing(target);
    this.webhooks.admit({ operation: 'DELETE', kind: target.kind, object, previous: object });
    return this.deleteAdmitted(target, options);
  }

  /** An eviction is admitted as a create, and the deletion that follows from it is not admitted again. */
  admitEviction(target: Target): void {
    this.requireOpenNamespace(PODS, target.namespace!, target.name);
    this.webhooks.admit({ operation: 'CREATE', kind: PODS, subresource: 'eviction', object: this.existing(target) });
  }

  deleteAdmitted(target: Target, { preconditions, gracePeriodSeconds }: DeleteOptions = {}): KubeObject {
    const { kind } = target;
    const current = this.existing(target);
    const { uid, resourceVersion, finalizers, generation, deletionTimestamp, deletionGracePeriodSeconds } =
      current.metadata;
    requireSame(target, 'UID', preconditions?.uid, uid);
    requireSame(target, 'ResourceVersion', preconditions?.resourceVersion, resourceVersion);

    const grace = kind === PODS ? graceOfPod(current, gracePeriodSeconds) : 0;
    if (grace === 0 && !finalizers && kind !== NAMESPACES) return this.store.remove(kind, current);
    if (deletionGracePeriodSeconds !== undefined && grace >= deletionGracePeriodSeconds) return current;
    // Shortening a grace period counts from the first request.
    const askedAt = deletionTimestamp
      ? Date.parse(deletionTimestamp) - deletionGracePeriodSeconds! * SECOND
      : this.clock.now();
    const metadata = {
      ...current.metadata,
      deletionTimestamp: timestamp(askedAt + grace * SECOND),
      deletionGracePeriodSeconds: grace,
    };
    if (generation && !deletionTimestamp) metadata.generation = generation + 1;
    return this.store.put(kind, {
      ...current,
      metadata,
      ...(kind === NAMESPACES && { status: { phase: 'Terminating' } }),
    });
  }

  private admitted(write: Omit<Admission, 'plural'>): KubeObject {
    const object = this.webhooks.admit(write);
    return object === write.object ? object : decode(write.kind, object);
  }

  private update(target: Target, current: KubeObject, written: KubeObject): KubeObject {
    const { kind, name, subresource } = target;
    const { resourceVersion = current.metadata.resourceVersion } = written.metadata;
    if (written.metadata.name !== name) {
      throw badRequest(
        `the name of the object (${written.metadata.name}) does not match the name on the URL (${name})`,
      );
    }
    if (resourceVersion !== current.metadata.resourceVersion) throw conflict(kind, name, MODIFIED);

    const admitted = this.admitted({ operation: 'UPDATE', kind, subresource, object: written, previous: current });
    const next = subresource ? withStatusOf(admitted, current) : withServerFields(kind, admitted, current);
    validate(kind, next, current);
    if (sameJson(next, current)) return current;
    if (next.metadata.deletionGracePeriodSeconds === 0 && !next.metadata.finalizers && kind !== NAMESPACES) {
      this.store.remove(kind, current);
      return next;
    }
    return this.store.put(kind, next);
  }

  private requireOpenNamespace(kind: Kind, namespace: string, name: string): void {
    if (!this.existing({ kind: NAMESPACES, namespace: undefined, name: namespace }).metadata.deletionTimestamp) return;
    const why = `unable to create new content in namespace ${namespace} because it is being terminated`;
    const causes = [
      {
        reason: 'NamespaceTerminating',
        message: `namespace ${namespace} is being terminated`,
        field: 'metadata.namespace',
      },
    ];
    throw new ApiError(403, 'Forbidden', `${kind.id} "${name}" is forbidden: ${why}`, {
      ...detailsOf(kind, name),
      causes,
    });
  }
}

function decodeIn(kind: Kind, namespace: string | undefined, body: unknown): KubeObject {
  const object = decode(kind, body);
  if (!kind.namespaced) delete object.metadata.namespace;
  else if ((object.metadata.namespace ??= namespace) !== namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  return object;
}

function withStatusOf({ status }: KubeObject, current: KubeObject): KubeObject {
  const next = { ...current, status };
  if (!status) delete next.status;
  return next;
}

/** Puts back what only the server may write, and counts a new generation if what was asked for has changed. */
function withServerFields(kind: Kind, written: KubeObject, current: KubeObject): KubeObject {
  const next = kind.hasStatus ? withStatusOf(current, written) : written;
  const metadata = { ...next.metadata, uid: next.metadata.uid ?? current.metadata.uid };
  for (const field of [
    'resourceVersion',
    'creationTimestamp',
    'generation',
    'deletionTimestamp',
    'deletionGracePeriodSeconds',
  ] as const) {
    if (field in current.metadata) Object.assign(metadata, { [field]: current.metadata[field] });
    else delete metadata[field];
  }
  if (metadata.generation && !sameJson({ ...next, metadata: null }, { ...current, metadata: null }))
    metadata.generation++;
  return { ...next, metadata };
}

function requireSame({ kind, name }: Target, field: string, wanted: string | undefined, actual: string): void {
  if (wanted === undefined || wanted === actual) return;
  throw conflict(
    kind,
    name,
    `Precondition failed: ${field} in precondition: ${wanted}, ${field} in object meta: ${actual}`,
  );
}

function graceOfPod({ spec, status }: KubeObject, asked: number | undefined): number {
  if (!spec?.nodeName || status?.phase === 'Succeeded' || status?.phase === 'Failed') return 0;
  return asked ?? (spec.terminationGracePeriodSeconds as number | undefined) ?? DEFAULT_POD_GRACE_SECONDS;
}
