import * as z from 'zod';
import { microTime } from '../../shared/kubernetes/lease.ts';
import type { Call, Query, Session } from '../../shared/openstack/session.ts';
import { type Clock, SECOND, timestamp } from '../../shared/platform/clock.ts';
import { SAMPLE_CLUSTER, SAMPLE_NAMESPACE, sampleMachine } from '../../shared/simulator/samples.ts';
import type { Json } from '../../shared/text/json.ts';

// This file spells out the stock controller's names and marks itself, so that it can check the lifecycle's idea of them.

export const STOCK_LEASE = 'cluster-api-provider-openstack-leader';
const GROUP = 'machine.openshift.io';
const PROVIDER = 'cluster-api-provider-openstack';
const MAX_LOOKS = 120;

/** Where the stock controller can be stopped, in the order in which it works. */
export const STOCK_STAGES = ['nothing', 'untagged port', 'port', 'trunk', 'volumes', 'boot', 'active'] as const;
export type StockStage = (typeof STOCK_STAGES)[number];

export interface StockOrder {
  name: string;
  trunk?: boolean;
  /** A root volume, and one more named `data`. */
  volumes?: boolean;
  metadata?: Record<string, string>;
}

const Row = z.looseObject({ id: z.string(), name: z.string().nullish(), status: z.string().optional() });
type Row = z.infer<typeof Row>;

/** The cloud calls of OpenShift's own controller, for the sample Machine. It works on the simulated cloud and on a real one. */
export class StockController {
  private readonly session: Session;
  private readonly clock: Clock;
  private readonly namespace: string;

  constructor(session: Session, clock: Clock, namespace = SAMPLE_NAMESPACE) {
    this.session = session;
    this.clock = clock;
    this.namespace = namespace;
  }

  /** Reuses whatever it finds by name, as the real one does. Returns the server's id, once there is one. */
  async build(order: StockOrder, upTo: StockStage = 'active'): Promise<string | undefined> {
    const reaches = (stage: StockStage): boolean => STOCK_STAGES.indexOf(stage) <= STOCK_STAGES.indexOf(upTo);
    const found = await this.findServer(order.name);
    if (found || !reaches('untagged port')) return found;
    const portId = await this.ensurePort(order, reaches);
    if (!reaches('volumes')) return undefined;

    const image = await this.only('Glance', ['images'], 'images', { name: 'rhcos' });
    const volumeIds = order.volumes
      ? await Promise.all([
          this.ensureVolume(`${order.name}-root`, `Root volume for ${order.name}`, image?.id),
          this.ensureVolume(`${order.name}-data`, `Additional block device for ${order.name}`),
        ])
      : [];
    if (!reaches('boot')) return undefined;

    const id = await this.boot(order, portId, volumeIds, image?.id);
    if (reaches('active')) await this.waitUntil(async () => (await this.servers(order.name))[0]?.status === 'ACTIVE');
    return id;
  }

  /** The first of that name, whatever its tags. */
  async findServer(name: string): Promise<string | undefined> {
    return (await this.servers(name))[0]?.id;
  }

  /** Deletes the server, then every port that was attached to it, each after its trunk. */
  async destroy(serverId: string): Promise<void> {
    const ports = await this.list('Neutron', ['ports'], 'ports', { device_id: serverId });
    const server = this.call('Nova', ['servers', serverId]);
    await this.session.remove(server, {});
    await this.waitUntil(async () => (await this.session.look(server, z.unknown(), {})).kind === 'gone');
    for (const port of ports) {
      const trunk = await this.only('Neutron', ['trunks'], 'trunks', { port_id: port.id });
      if (trunk) await this.session.remove(this.call('Neutron', ['trunks', trunk.id]), {});
      await this.session.remove(this.call('Neutron', ['ports', port.id]), {});
    }
  }

  private get tags(): string[] {
    return [PROVIDER, `${this.namespace}-${SAMPLE_CLUSTER}`];
  }

  private async ensurePort(order: StockOrder, reaches: (stage: StockStage) => boolean): Promise<string> {
    const name = `${order.name}-0`;
    const project_id = await this.session.projectId();
    const subnet = await this.only('Neutron', ['subnets'], 'subnets', { name: 'machines-subnet', project_id });
    const network_id = String(subnet?.network_id);
    const found = await this.only('Neutron', ['ports'], 'ports', { name, network_id });
    if (found) return found.id;

    const description = `Created by ${PROVIDER} cluster ${this.namespace}-${SAMPLE_CLUSTER}`;
    const tag = (collection: string, id: string): Promise<unknown> =>
      this.session.send({
        ...this.call('Neutron', [collection, id, 'tags']),
        method: 'PUT',
        body: { tags: this.tags.sort() },
      });
    const fixed_ips = [{ subnet_id: subnet?.id }];
    const id = await this.create('Neutron', 'port', { name, description, network_id, fixed_ips });
    if (reaches('port')) await tag('ports', id);
    if (order.trunk && reaches('trunk'))
      await tag('trunks', await this.create('Neutron', 'trunk', { name, description, port_id: id }));
    return id;
  }

  private async ensureVolume(name: string, description: string, imageRef?: string): Promise<string> {
    const find = (): Promise<Row | undefined> => this.only('Cinder', ['volumes', 'detail'], 'volumes', { name });
    const id = (await find())?.id ?? (await this.create('Cinder', 'volume', { name, description, size: 1, imageRef }));
    await this.waitUntil(async () => (await find())?.status === 'available');
    return id;
  }

  private async boot(order: StockOrder, port: string, volumeIds: string[], imageId?: string): Promise<string> {
    const flavors = await this.list('Nova', ['flavors', 'detail'], 'flavors');
    const devices = volumeIds.map((uuid, index) => ({
      ...(index === 0 ? { boot_index: 0 } : { boot_index: -1, tag: 'data' }),
      ...{ uuid, source_type: 'volume', destination_type: 'volume', delete_on_termination: true },
    }));
    return this.create('Nova', 'server', {
      name: order.name,
      tags: this.tags,
      metadata: order.metadata,
      flavorRef: flavors.find(({ name }) => name === 'm1.small')?.id,
      networks: [{ port }],
      ...(order.volumes ? { imageRef: '', block_device_mapping_v2: devices } : { imageRef: imageId }),
    });
  }

  private servers(name: string): Promise<Row[]> {
    return this.list('Nova', ['servers', 'detail'], 'servers', { name: `^${name}$` });
  }

  private async only(service: Call['service'], path: string[], key: string, query: Query): Promise<Row | undefined> {
    const rows = await this.list(service, path, key, query);
    if (rows.length > 1) throw new Error(`the stock controller finds ${rows.length} ${key} where it needs one`);
    return rows[0];
  }

  private list(service: Call['service'], path: string[], key: string, query?: Query): Promise<Row[]> {
    // The session keeps one page schema for each item schema, so each collection needs its own.
    return this.session.list({ ...this.call(service, path), query }, key, Row.clone());
  }

  private async create(service: Call['service'], kind: string, fields: Json): Promise<string> {
    const call: Call = { ...this.call(service, [`${kind}s`]), method: 'POST', body: { [kind]: fields } };
    return (await this.session.ask(call, z.record(z.string(), Row)))[kind]!.id;
  }

  private call(service: Call['service'], path: string[]): Call {
    return { service, path, doing: `act as the stock controller on ${path.join('/')}` };
  }

  private async waitUntil(done: () => Promise<boolean>): Promise<void> {
    for (let looks = 0; !(await done()); looks++) {
      if (looks === MAX_LOOKS) throw new Error('the stock controller gave up waiting for the cloud');
      await this.clock.sleep(SECOND);
    }
  }
}

/** The provider spec that asks for what `build` makes of this order. */
export function stockSpec({ trunk, volumes, metadata }: StockOrder): Json {
  const disks = {
    rootVolume: { sourceUUID: 'rhcos', diskSize: 1 },
    additionalBlockDevices: [{ name: 'data', sizeGiB: 1, storage: { type: 'Volume' } }],
  };
  return { trunk, serverMetadata: metadata, ...(volumes && disks) };
}

/** The Machine as the stock controller leaves it: Provisioning, or Provisioned once it has saved the server's id. */
export function stockMachine(order: StockOrder, now: number, serverId?: string, namespace = SAMPLE_NAMESPACE): Json {
  const sample = sampleMachine(order.name, stockSpec(order), namespace);
  const { metadata, spec } = sample as { metadata: Json & { labels: Json }; spec: Json };
  const lastTransitionTime = timestamp(now);
  const exists = serverId ? { status: 'True' } : { status: 'False', reason: 'InstanceNotCreated', severity: 'Warning' };
  const conditions = [
    { type: 'Drainable', status: 'True', lastTransitionTime },
    { type: 'InstanceExists', ...exists, lastTransitionTime },
    { type: 'Terminable', status: 'True', lastTransitionTime },
  ];
  const place = { [`${GROUP}/region`]: 'RegionOne', [`${GROUP}/zone`]: 'nova', [`${GROUP}/instance-type`]: 'm1.small' };
  const identity = serverId && {
    labels: { ...metadata.labels, ...place },
    annotations: { 'openstack-resourceId': serverId, [`${GROUP}/instance-state`]: 'ACTIVE' },
  };
  return {
    ...sample,
    metadata: { ...metadata, ...identity, finalizers: [`machine.${GROUP}`] },
    spec: { ...spec, providerID: serverId && `openstack:///${serverId}` },
    status: { phase: serverId ? 'Provisioned' : 'Provisioning', lastUpdated: lastTransitionTime, conditions },
  };
}

/** Its Lease, as a leader has just renewed it. */
export function stockLease(now: number, namespace = SAMPLE_NAMESPACE): Json {
  const holderIdentity = 'machine-api-controllers-7d9f_1';
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: STOCK_LEASE, namespace },
    spec: { holderIdentity, leaseDurationSeconds: 120, acquireTime: microTime(now), renewTime: microTime(now) },
  };
}
