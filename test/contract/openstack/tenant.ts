import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import type { Transport } from '../../../shared/platform/transport.ts';
import type { Quotas } from '../../../shared/simulator/cloud/model.ts';
import { type Answer, type Json, microversion, signIn, succeeded } from './session.ts';

export type Release = 'zed' | '2025.1';
export type HostState = 'dead' | 'disabled' | 'well';
export type OddFlavor = 'oversized' | 'diskless';

/** A cloud seeded like the lab, and what only its administrator can do. */
export interface CloudUnderTest {
  release: Release;
  transport: Transport;
  cloudsYaml: string;
  /** For another project, in which nothing is created. */
  strangersCloudsYaml: string;
  pass(ms: number): Promise<void>;
  setQuotas(quotas: Quotas): unknown;
  putInError(serverId: string): unknown;
  /** The guest goes off, and Nova notices. */
  powerOffGuest(serverId: string): unknown;
  setConsoleLog(serverId: string, text: string): unknown;
  lock(serverId: string): unknown;
  unlock(serverId: string): unknown;
  cellDown(): unknown;
  cellUp(): unknown;
  placementDown(): unknown;
  placementUp(): unknown;
  /** Every compute host: dead for long enough that Nova knows, disabled by an operator, or well again. */
  setHosts(state: HostState): unknown;
  /** Lends out the id of a flavor that no host fits, or of one with no disk. */
  withFlavor(kind: OddFlavor, use: (id: string) => Promise<void>): Promise<void>;
  /** Makes a load balancer on the network `machines`, with a pool `NAME-PORT` for each port. Returns its id. */
  addBalancer(name: string, ports: { working: number[]; inError: number[] }): string | Promise<string>;
  removeBalancer(id: string): unknown;
  /** During `use`, which lets no time pass, no change to a load balancer ends. */
  withSlowBalancers<T>(use: () => Promise<T>): Promise<T>;
  /** During `use`, the balancer's new members end in ERROR if their names contain `part`. */
  withFailingMembers(balancerId: string, part: string, use: () => Promise<void>): Promise<void>;
}

export const MISSING = '00000000-0000-4000-8000-000000000000';
/** Placement offered no host, or could not be asked. */
export const NO_HOST_OFFERED = 'No valid host was found. ';
/** It offered some, and Nova could use none of them. */
export const NO_HOST_LEFT = 'No valid host was found. There are not enough hosts available.';

const POLL_MS = 200;
const MAX_POLLS = 600;

export type Tenant = Awaited<ReturnType<typeof tenantOf>>;

/** The lab remembers deleted servers from earlier runs, so names must not repeat. */
export function unique(prefix: string) {
  return `${prefix}-${randomUUID().slice(0, 8)}`;
}

export function idsOf(rows: Json[]): string[] {
  return rows.map((row) => row.id);
}

const FAULT_KINDS: Record<number, string> = {
  400: 'badRequest',
  403: 'forbidden',
  404: 'itemNotFound',
  409: 'conflictingRequest',
  413: 'overLimit',
};

/** An error of Nova or Cinder. */
export function expectFault({ status, body }: Answer, code: number, text: string) {
  const fault = { [FAULT_KINDS[code] ?? 'computeFault']: { code, message: expect.stringContaining(text) } };
  expect.soft({ status, body }).toMatchObject({ status: code, body: fault });
}

export function expectNeutronError({ status, body }: Answer, code: number, type: string) {
  expect.soft({ status, body }).toMatchObject({ status: code, body: { NeutronError: { type } } });
}

/** A member of the project, with shorthands for the steps that most cases share. */
export async function tenantOf(cloud: CloudUnderTest) {
  const session = await signIn(cloud.transport, cloud.cloudsYaml);
  const { nova, neutron, glance, cinder } = session;
  const named = (rows: Json[], name: string) => rows.find((row) => row.name === name);
  const { networks } = succeeded(await neutron.get('/networks'));
  const [machines, storage, external] = ['machines', 'storage', 'public'].map((name) => named(networks, name));
  const flavorId: string = named(succeeded(await nova.get('/flavors')).flavors, 'm1.small').id;
  const imageId: string = succeeded(await glance.get('/images?name=rhcos')).images[0].id;

  async function until(read: () => Promise<Answer>, isDone: (answer: Answer) => boolean): Promise<Json> {
    for (let polls = 0; ; polls++) {
      const answer = await read();
      if (isDone(answer)) return answer.body;
      if (polls === MAX_POLLS) throw new Error(`gave up waiting; the last answer was ${JSON.stringify(answer)}`);
      await cloud.pass(POLL_MS);
    }
  }

  const askForPort = (fields: object = {}) => neutron.post('/ports', { port: { network_id: machines.id, ...fields } });
  const newPort = async (fields?: object) => succeeded(await askForPort(fields)).port;
  const askForServer = (fields: object, rest: object = {}) =>
    nova.post(
      '/servers',
      {
        server: { name: unique('server'), flavorRef: flavorId, imageRef: imageId, networks: 'none', ...fields },
        ...rest,
      },
      microversion('2.72'),
    );
  const boot = async (fields: object = {}, rest?: object): Promise<string> =>
    succeeded(await askForServer(fields, rest)).server.id;
  const built = async (id: string) =>
    (
      await until(
        () => nova.get(`/servers/${id}`),
        ({ body }) => body.server.status !== 'BUILD',
      )
    ).server;
  const gone = (id: string) =>
    until(
      () => nova.get(`/servers/${id}`),
      ({ status }) => status === 404,
    );
  const volumeIn = async (status: string, id: string) =>
    (
      await until(
        () => cinder.get(`/volumes/${id}`),
        ({ body }) => body.volume.status === status,
      )
    ).volume;
  const askForVolume = (fields: object = {}) => cinder.post('/volumes', { volume: { size: 1, ...fields } });

  return {
    ...session,
    cloud,
    machines,
    storage,
    external,
    flavorId,
    imageId,
    until,
    askForPort,
    newPort,
    askForServer,
    boot,
    built,
    gone,
    askForVolume,
    volumeIn,
    readPort: async (id: string) => succeeded(await neutron.get(`/ports/${id}`)).port,
    newVolume: async (fields?: object) => volumeIn('available', succeeded(await askForVolume(fields)).volume.id),
    volumeGone: (id: string) =>
      until(
        () => cinder.get(`/volumes/${id}`),
        ({ status }) => status === 404,
      ),
    listServers: async (query: string): Promise<Json[]> =>
      succeeded(await nova.get(`/servers/detail?${query}`)).servers,
    askForFloatingIp: (fields: object = {}) =>
      neutron.post('/floatingips', { floatingip: { floating_network_id: external.id, ...fields } }),
    async destroy(id: string) {
      succeeded(await nova.delete(`/servers/${id}`));
      await gone(id);
    },
    /** By name: whether the zone is available. */
    async zones(): Promise<Record<string, boolean>> {
      const { availabilityZoneInfo } = succeeded(await nova.get('/os-availability-zone'));
      return Object.fromEntries(availabilityZoneInfo.map((zone: Json) => [zone.zoneName, zone.zoneState.available]));
    },
    /** Boots a server that must find no host, deletes it, and returns the words of its fault. */
    async unscheduled(fields?: object): Promise<string> {
      const server = await built(await boot(fields));
      succeeded(await nova.delete(`/servers/${server.id}`));
      await gone(server.id);
      expect(server).toMatchObject({ status: 'ERROR', fault: { code: 500 }, 'OS-SRV-USG:launched_at': null });
      return server.fault.message;
    },
    async withQuotas(quotas: Quotas, act: () => Promise<void>) {
      await cloud.setQuotas(quotas);
      try {
        await act();
      } finally {
        await cloud.setQuotas(Object.fromEntries(Object.keys(quotas).map((name) => [name, -1])));
      }
    },
  };
}
