import type { V1CustomResourceDefinition } from '@kubernetes/client-node';
import type { Clock } from '../../platform/clock.ts';
import type { Random } from '../../platform/random.ts';
import type { HttpRequest, HttpResponse, HttpStream } from '../../platform/transport.ts';
import { LineChannel } from '../line-channel.ts';
import { AccessRules } from './access.ts';
import { type Backend, bodyOf, serveResource } from './api.ts';
import { discover } from './discovery.ts';
import { apiVersionOf, type Kind, kindOfCrd, NAMESPACES, STANDARD_KINDS } from './kinds.ts';
import type { KubeObject } from './objects.ts';
import { type Access, type Route, routeOf } from './route.ts';
import { ApiError, json } from './status.ts';
import { type Change, Store } from './store.ts';
import { tableOf, wantsTable } from './table.ts';
import { Watches } from './watches.ts';
import { type Webhook, Webhooks } from './webhooks.ts';
import { type Target, Writes } from './writes.ts';

export type { KubeObject } from './objects.ts';
export type { Access } from './route.ts';
export type { Change } from './store.ts';
export type { Admission, Webhook } from './webhooks.ts';

const READ_VERBS = ['get', 'list', 'watch'];

/**
 * A Kubernetes API server in memory, with no kubelets, and no controller but the one that `deleteNamespace` plays.
 *
 * The direct helpers skip HTTP, authorisation, webhooks and `down`. They name a resource by its plural, with the group where two
 * share one: `machines` is OpenShift's, `machines.cluster.x-k8s.io` Cluster API's. The objects they return are frozen.
 */
export class SimulatedCluster {
  /** The bearer token that requests must carry. Without one, anybody is let in. */
  token: string | undefined;
  /** Write requests over HTTP, whatever came of them, by resource: `machines`, `machines/status`. */
  readonly writeCounts = new Map<string, number>();
  /** Those to Leases, by name. */
  readonly leaseWrites = new Map<string, number>();
  private kinds = STANDARD_KINDS;
  private isDown = false;
  private readonly store = new Store();
  private readonly access = new AccessRules();
  private readonly webhooks = new Webhooks();
  private readonly backend: Backend;
  private readonly direct: Writes;
  private readonly watches: Watches;

  constructor({ clock, random, token }: { clock: Clock; random: Random; token?: string }) {
    this.token = token;
    this.backend = { store: this.store, writes: new Writes(this.store, clock, random, this.webhooks), clock };
    this.direct = new Writes(this.store, clock, random);
    this.watches = new Watches(this.store, clock);
    this.announced(() => this.ensureNamespace('default'));
  }

  handle(request: HttpRequest): HttpResponse {
    return this.announced(() => {
      try {
        return this.serve(request);
      } catch (error) {
        return refusalFor(error);
      }
    });
  }

  watch(request: HttpRequest): HttpStream {
    const route = routeOf(request.method, new URL(request.url));
    const kind = route?.verb === 'watch' && this.kindServing(route);
    if (!kind) return streamOf(this.handle(request));
    try {
      this.authenticate(request);
      this.access.require(route);
      const asTable = (object: KubeObject): unknown =>
        tableOf(kind, [object], { resourceVersion: object.metadata.resourceVersion }, this.backend.clock.now());
      return {
        status: 200,
        lines: this.watches.start(kind, route, wantsTable(request) ? asTable : (object) => object),
      };
    } catch (error) {
      return streamOf(refusalFor(error));
    }
  }

  /** Unlike a POST, this keeps a given status, and makes the namespace if it is missing. */
  create<T = KubeObject>(object: object): T {
    const draft = JSON.parse(JSON.stringify(object)) as KubeObject;
    const kind = this.kinds.find(
      (known) =>
        known.kind === draft.kind &&
        known.versions.some((version) => apiVersionOf(known, version) === draft.apiVersion),
    );
    if (!kind) throw new Error(`the simulated cluster does not serve ${draft.kind} in ${draft.apiVersion}`);
    const namespace = kind.namespaced ? (draft.metadata.namespace ?? 'default') : undefined;
    return this.announced(() => {
      if (namespace) this.ensureNamespace(namespace);
      return this.direct.create(kind, namespace, draft, { keepStatus: true }) as T;
    });
  }

  get<T = KubeObject>(plural: string, namespace: string | undefined, name: string): T | undefined {
    return this.store.get(this.kindNamed(plural), namespace, name) as T | undefined;
  }

  list<T = KubeObject>(plural: string): T[] {
    return this.store.list(this.kindNamed(plural)) as T[];
  }

  patch<T = KubeObject>(
    plural: string,
    namespace: string | undefined,
    name: string,
    mergePatch: object,
    subresource?: 'status',
  ): T {
    const target = { kind: this.kindNamed(plural), namespace, name, subresource };
    return this.announced(() => this.direct.patch(target, JSON.parse(JSON.stringify(mergePatch))) as T);
  }

  /** Finalizers hold the object as usual. A pod gets no grace period, as when its kubelet reports it stopped. */
  delete(plural: string, namespace: string | undefined, name: string): void {
    const target = { kind: this.kindNamed(plural), namespace, name };
    this.announced(() => this.direct.delete(target, { gracePeriodSeconds: 0 }));
  }

  /**
   * Deletes a namespace and plays its controller: all in it is deleted, pods with their grace period, and it goes once
   * it is empty. `delete('namespaces', …)` alone leaves it Terminating, as before that controller has come round.
   */
  deleteNamespace(name: string): void {
    const contents = (): Target[] =>
      this.kinds.flatMap((kind) =>
        this.store
          .list(kind)
          .filter(({ metadata }) => metadata.namespace === name)
          .map(({ metadata }) => ({ kind, namespace: name, name: metadata.name })),
      );
    this.announced(() => {
      const namespace = this.direct.delete({ kind: NAMESPACES, namespace: undefined, name });
      for (const target of contents()) this.direct.delete(target);
      const finish = (): void => {
        if (contents().length > 0) return;
        stop();
        this.store.remove(NAMESPACES, namespace);
      };
      const stop = this.onChange(({ type }) => type === 'DELETED' && finish());
      finish();
    });
  }

  /** Shows the webhook every write over HTTP, to refuse or edit. Returns a function that removes it. */
  admit(webhook: Webhook): () => void {
    return this.webhooks.add(webhook);
  }

  /** The listener runs just after each change, and may write. Returns a function that removes it. */
  onChange(listener: (change: Change) => void): () => void {
    return this.store.subscribe(listener);
  }

  /** Takes a definition, or the name of a standard one that was uninstalled. */
  install(definition: V1CustomResourceDefinition | string): void {
    const kind = typeof definition === 'string' ? this.kindNamed(definition, STANDARD_KINDS) : kindOfCrd(definition);
    const at = this.kinds.findIndex(({ id }) => id === kind.id);
    this.kinds = at < 0 ? [...this.kinds, kind] : this.kinds.with(at, kind);
  }

  /** As an upgrade of its CRD does. The objects stay, unconverted, and watches of the kind end. */
  serveOnly(plural: string, ...versions: string[]): void {
    const kind = this.kindNamed(plural);
    this.kinds = this.kinds.map((known) => (known === kind ? { ...kind, versions } : known));
    this.watches.end(kind);
  }

  /** Its objects go too, whatever their finalizers. */
  uninstall(plural: string): void {
    const kind = this.kindNamed(plural);
    this.announced(() => this.store.list(kind).forEach((object) => this.store.remove(kind, object)));
    this.watches.end(kind);
    this.kinds = this.kinds.filter((known) => known !== kind);
  }

  /** Forbids whatever matches every field given. Returns a function that allows it again. */
  deny(pattern: Partial<Access>): () => void {
    return this.access.deny(pattern);
  }

  breakWatches(): void {
    this.watches.break();
  }

  /** Forgets all history, so that watches and paged lists from before the latest change get 410. */
  compact(): void {
    this.store.compact();
  }

  /** While true, every request gets 503. */
  get down(): boolean {
    return this.isDown;
  }

  set down(down: boolean) {
    this.isDown = down;
    if (down) this.breakWatches();
  }

  get openWatches(): number {
    return this.watches.count;
  }

  /** The sum of `writeCounts`. */
  get writes(): number {
    return [...this.writeCounts.values()].reduce((sum, count) => sum + count, 0);
  }

  private serve(request: HttpRequest): HttpResponse {
    this.authenticate(request);
    const url = new URL(request.url);
    const route = routeOf(request.method, url);
    if (!route) {
      const document = discover(url.pathname.replace(/\/$/, ''), this.kinds);
      return document ? json(200, document) : pageNotFound();
    }
    if (route.resource === 'selfsubjectaccessreviews' && route.verb === 'create')
      return json(201, this.access.review(bodyOf(request)));
    if (route.resource === 'selfsubjectreviews' && route.verb === 'create')
      return json(201, this.access.identify(bodyOf(request)));
    if (!READ_VERBS.includes(route.verb)) {
      const resource = route.subresource ? `${route.resource}/${route.subresource}` : route.resource;
      this.writeCounts.set(resource, (this.writeCounts.get(resource) ?? 0) + 1);
      if (resource === 'leases') {
        const name = route.name ?? (bodyOf(request) as { metadata?: { name?: string } }).metadata?.name ?? '';
        this.leaseWrites.set(name, (this.leaseWrites.get(name) ?? 0) + 1);
      }
    }
    this.access.require(route);
    const kind = this.kindServing(route);
    return kind ? serveResource(this.backend, kind, route, request) : pageNotFound();
  }

  private authenticate({ headers }: HttpRequest): void {
    if (this.isDown)
      throw new ApiError(503, 'ServiceUnavailable', 'the server is currently unable to handle the request');
    if (this.token !== undefined && headers.authorization !== `Bearer ${this.token}`)
      throw new ApiError(401, 'Unauthorized', 'Unauthorized');
  }

  private kindServing({ group, version, resource, namespace, name }: Route): Kind | undefined {
    const kind = this.kinds.find((known) => known.plural === resource && known.group === group);
    const fitsScope = kind?.namespaced ? namespace !== undefined || name === undefined : namespace === undefined;
    return fitsScope && kind?.versions.includes(version) ? kind : undefined;
  }

  private kindNamed(plural: string, kinds = this.kinds): Kind {
    // A bare plural keeps its standard meaning, whatever has been uninstalled.
    const id = STANDARD_KINDS.find((standard) => standard.plural === plural)?.id ?? plural;
    const kind = kinds.find((known) => known.id === id || known.plural === id);
    if (!kind) throw new Error(`the simulated cluster does not serve ${plural}`);
    return kind;
  }

  private ensureNamespace(name: string): void {
    if (!this.store.get(NAMESPACES, undefined, name)) this.direct.create(NAMESPACES, undefined, { metadata: { name } });
  }

  private announced<T>(work: () => T): T {
    try {
      return work();
    } finally {
      this.store.announce();
    }
  }
}

function refusalFor(error: unknown): HttpResponse {
  if (!(error instanceof ApiError)) throw error;
  return json(error.code, error.toStatus());
}

function pageNotFound(): HttpResponse {
  return { status: 404, headers: { 'content-type': 'text/plain; charset=utf-8' }, body: '404 page not found\n' };
}

function streamOf({ status, body }: HttpResponse): HttpStream {
  return { status, lines: LineChannel.of(body) };
}
