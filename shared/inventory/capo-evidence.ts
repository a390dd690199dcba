import type { Machine } from '../lifecycle/machine.ts';
import { describedByCapo, isUnmarked } from '../lifecycle/marks.ts';
import type { Owner } from '../lifecycle/record.ts';
import type { Cloud } from '../openstack/cloud.ts';
import type { Port, Server } from '../openstack/resources.ts';
import { quoted } from '../text/plain.ts';
import { sharedReads } from './shared-reads.ts';

// CAPO marks nothing. A server counts as its work for a Machine only where several things agree.

/** What speaks against it. Undefined if the provider id, the project, the name and each port's binding all agree. */
export async function doubtAbout(cloud: Cloud, machine: Machine, server: Server): Promise<string | undefined> {
  if (server.id !== machine.providerServerId) return "The Machine's provider id does not name it.";
  if (!isUnmarked(server)) return "It bears another Machine's mark.";
  if (server.projectId !== (await cloud.session.projectId())) return 'It is in another project than the credentials.';
  if (server.name !== machine.ref.name) return `It is named ${quoted(server.name)}.`;
  const bound = (await portsNamedFor(cloud, machine)).filter((port) => port.deviceId === server.id && isUnmarked(port));
  const missing = machine.createdNames().ports.find((name) => !bound.some((port) => port.name === name));
  return missing && `No port ${quoted(missing)} is bound to it.`;
}

/** The ports with the Machine's names that CAPO has described as this cluster's. */
export async function capoPortsOf(cloud: Cloud, machine: Machine, owner: Owner): Promise<Port[]> {
  return (await portsNamedFor(cloud, machine)).filter((port) => isUnmarked(port) && describedByCapo(port, owner));
}

function portsNamedFor({ session }: Cloud, machine: Machine): Promise<Port[]> {
  return sharedReads(session).portsNamed(machine.createdNames().ports);
}
