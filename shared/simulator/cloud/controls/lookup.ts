import type { Network, Project, Server, User } from '../model.ts';
import type { CloudState } from '../state.ts';

export const DEMO = 'demo';

/** A control that is given a wrong name is a mistake in its caller, so it throws instead of doing nothing. */
export function required<T>(found: T | undefined, what: string): T {
  if (found === undefined) throw new Error(`the simulated cloud has no ${what}`);
  return found;
}

export function projectNamed(cloud: CloudState, name = DEMO): Project {
  return required(cloud.projects.first(name), `project ${name}`);
}

export function userNamed(cloud: CloudState, name = DEMO): User {
  return required(cloud.users.first(name), `user ${name}`);
}

export function byIdOrName<Row extends { id: string; name: string }>(rows: Row[], idOrName: string, kind: string): Row {
  const found = rows.find(({ id, name }) => id === idOrName || name === idOrName);
  return required(found, `${kind} ${idOrName}`);
}

/** A name means the project's own network, or else one that it can see. */
export function networkNamed(cloud: CloudState, idOrName: string, project: Project): Network {
  const all = cloud.networks.all();
  const own = all.filter((network) => network.project_id === project.id);
  const open = all.filter((network) => network.shared || network['router:external']);
  return cloud.networks.get(idOrName) ?? byIdOrName([...own, ...open], idOrName, 'network');
}

export function liveServer(cloud: CloudState, id: string): Server {
  const server = cloud.servers.get(id);
  return required(server?.status === 'DELETED' ? undefined : server, `server ${id}`);
}
