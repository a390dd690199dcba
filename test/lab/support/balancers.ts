import { rmSync, writeFileSync } from 'node:fs';
import { type Session, succeeded } from '../../contract/openstack/session.ts';
import { balancerFile } from './lab.ts';
import { until } from './until.ts';

/** Makes a load balancer as CAPO does, with a listener and a pool `NAME-PORT` for each port. Returns its id. */
export async function addBalancer(
  { octavia, neutron, projectId }: Session,
  name: string,
  { working, inError = [] }: { working: number[]; inError?: number[] },
  vipSubnet = 'machines-subnet',
) {
  const [subnet] = succeeded(await neutron.get(`/subnets?name=${vipSubnet}&project_id=${projectId}`)).subnets;
  const created = await octavia.post('/loadbalancers', { loadbalancer: { name, vip_subnet_id: subnet.id } });
  const id: string = succeeded(created).loadbalancer.id;
  const settled = () =>
    until(`${name} is ACTIVE`, async () => {
      return succeeded(await octavia.get(`/loadbalancers/${id}`)).loadbalancer.provisioning_status === 'ACTIVE';
    });
  await settled();
  for (const port of [...working, ...inError]) {
    const common = { name: `${name}-${port}`, protocol: 'TCP' };
    const { listener } = succeeded(
      await octavia.post('/listeners', { listener: { ...common, loadbalancer_id: id, protocol_port: port } }),
    );
    await settled();
    const addPool = async () => {
      const pool = { ...common, listener_id: listener.id, lb_algorithm: 'ROUND_ROBIN' };
      succeeded(await octavia.post('/pools', { pool }));
      await settled();
    };
    await (inError.includes(port) ? whileFailing(common.name, addPool) : addPool());
  }
  return id;
}

export async function removeBalancer({ octavia }: Session, id: string) {
  const path = `/loadbalancers/${id}`;
  await until('the load balancer takes its deletion', async () => {
    const answer = await octavia.delete(`${path}?cascade=true`);
    if (answer.status !== 409) succeeded(answer);
    return answer.status !== 409;
  });
  await until('the load balancer is gone', async () => (await octavia.get(path)).status === 404);
}

/** During `use`, a new pool or member ends in ERROR if its name contains `part`. */
export function whileFailing(part: string, use: () => Promise<void>) {
  return withFile(balancerFile(`failing/${part}`), use);
}

/** During `use`, no change to any load balancer ends. */
export function whileHeld<T>(use: () => Promise<T>) {
  return withFile(balancerFile('hold'), use);
}

function withFile<T>(path: string, use: () => Promise<T>) {
  writeFileSync(path, '');
  return use().finally(() => rmSync(path));
}
