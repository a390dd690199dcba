import { fault, type Refusal, type SignedCall } from '../http.ts';
import type { Server } from '../model.ts';
import type { CloudState } from '../state.ts';
import { isCellDown } from './scheduler.ts';

export interface NovaCall extends SignedCall {
  /** The minor number: 67 is 2.67. */
  microversion: number;
}

const EXCEPTIONS = {
  neutron: 'keystoneauth1.exceptions.connection.ConnectFailure',
  glance: 'nova.exception.GlanceConnectionFailed',
  cinder: 'nova.exception.CinderConnectionFailed',
  cell: 'nova.exception.NovaException',
};

/** What Nova says when something it depends on does not answer. */
export function unexpectedError(cause: keyof typeof EXCEPTIONS): Refusal {
  return fault(
    500,
    `Unexpected API Error. Please report this at http://bugs.launchpad.net/nova/ and attach the Nova API log if possible.\n<class '${EXCEPTIONS[cause]}'>`,
  );
}

export function needs(cloud: CloudState, service: 'neutron' | 'glance' | 'cinder'): void {
  if (cloud.down.has(service)) throw unexpectedError(service);
}

export function isInDownCell(cloud: CloudState, server: Server): boolean {
  return server.hasHost && isCellDown(cloud, server.boot.zone);
}

export function noSuchServer(id: string): Refusal {
  return fault(404, `Instance ${id} could not be found.`);
}

/** The project's row for that id, deleted or not. */
export function ownServerRow({ cloud, project }: NovaCall, id: string): Server {
  const server = cloud.servers.get(id);
  if (server && isInDownCell(cloud, server)) throw unexpectedError('cell');
  if (server?.project !== project) throw noSuchServer(id);
  return server;
}

export function ownServer(call: NovaCall, id: string): Server {
  const server = ownServerRow(call, id);
  if (server.status === 'DELETED') throw noSuchServer(id);
  return server;
}
