import { SECOND, systemClock } from '../../shared/platform/clock.ts';
import { HttpTransport } from '../../shared/platform/http-transport.ts';
import type { HttpRequest } from '../../shared/platform/transport.ts';
import { SAMPLE_USER_DATA } from '../../shared/simulator/samples.ts';
import { type Json, type Session, signIn, succeeded } from '../contract/openstack/session.ts';
import { secondsSince } from './report.ts';

const AT_ONCE = 8;
/** Lists take the cloud's time too, so they are rare until the last request is sent. */
const LIST_WHILE_SENDING_MS = 5 * SECOND;
const LIST_AFTERWARDS_MS = SECOND;
const GIVE_UP_SECONDS = 1800;

/** One side's way up or down. */
export interface Leg {
  /** For each server, the seconds until it was ready or gone. */
  seconds: number[];
  calls: number;
}

export interface RoundTrip {
  up: Leg;
  down: Leg;
  logins: number;
}

export async function eachAtOnce<T>(items: T[], work: (item: T) => Promise<unknown>) {
  const left = items.values();
  const worker = async () => {
    for (const item of left) await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

/** The least that a script could do for the sample Machine. Its login and look-ups are not timed or counted. */
export async function bareRoundTrip(cloudsYaml: string, names: string[]): Promise<RoundTrip> {
  const transport = new HttpTransport();
  let calls = 0;
  const send = (request: HttpRequest) => (calls++, transport.send(request));
  const session = await signIn({ send, stream: (request) => transport.stream(request) }, cloudsYaml);
  const { nova, neutron } = session;
  const wanted = await lookUp(session);
  const made = new Map<string, { port: string; server: string }>();

  const leg = async (act: (name: string) => Promise<void>, isDone: (status?: string) => boolean, after = nothing) => {
    const [began, callsBefore] = [Date.now(), calls];
    const sent = new AbortController();
    const sending = eachAtOnce(names, act).finally(() => sent.abort());
    const [seconds, finishing, left] = [[] as number[], [] as Promise<void>[], new Set(names)];
    const watch = async () => {
      while (left.size > 0) {
        if (sent.signal.aborted) await systemClock.sleep(LIST_AFTERWARDS_MS);
        else await systemClock.sleep(LIST_WHILE_SENDING_MS, sent.signal);
        const { servers } = succeeded(await nova.get('/servers/detail'));
        const statuses = new Map<string, string>(servers.map(({ name, status }: Json) => [name, status]));
        if ([...statuses.values()].includes('ERROR')) throw new Error('a server of the bare calls is in ERROR');
        if (secondsSince(began) > GIVE_UP_SECONDS) throw new Error(`${left.size} servers did not finish`);
        const done = [...left].filter((name) => isDone(statuses.get(name)));
        for (const name of done) left.delete(name);
        finishing.push(eachAtOnce(done, (name) => after(name).then(() => seconds.push(secondsSince(began)))));
      }
      await Promise.all(finishing);
    };
    await Promise.all([sending, watch()]);
    return { seconds, calls: calls - callsBefore };
  };

  const create = async (name: string) => {
    const { port } = succeeded(await neutron.post('/ports', { port: { name, ...wanted.port } }));
    const boot = { server: { name, networks: [{ port: port.id }], ...wanted.server } };
    made.set(name, { port: port.id, server: succeeded(await nova.post('/servers', boot)).server.id });
  };
  try {
    const up = await leg(create, (status) => status === 'ACTIVE');
    const down = await leg(
      async (name) => void succeeded(await nova.delete(`/servers/${made.get(name)!.server}`)),
      (status) => status === undefined,
      async (name) => void succeeded(await neutron.delete(`/ports/${made.get(name)!.port}`)),
    );
    return { up, down, logins: 1 };
  } finally {
    await transport.close();
  }
}

const nothing: (name: string) => Promise<void> = () => Promise.resolve();

async function lookUp({ nova, neutron, glance, projectId }: Session) {
  const own = async (path: string) => succeeded(await neutron.get(`${path}&project_id=${projectId}`));
  const [subnet] = (await own('/subnets?name=machines-subnet')).subnets;
  const [group] = (await own('/security-groups?name=workers')).security_groups;
  const [image] = succeeded(await glance.get('/images?name=rhcos')).images;
  const flavor = succeeded(await nova.get('/flavors')).flavors.find(({ name }: Json) => name === 'm1.small');
  return {
    port: { network_id: subnet.network_id, fixed_ips: [{ subnet_id: subnet.id }], security_groups: [group.id] },
    server: { imageRef: image.id, flavorRef: flavor.id, key_name: 'ops', user_data: btoa(SAMPLE_USER_DATA) },
  };
}
