import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { validationView } from '../../cli/views/validate.ts';
import { validateInCloud } from '../../shared/operations/validate/cloud.ts';
import { validateOffline } from '../../shared/operations/validate/offline.ts';
import { reportOf } from '../../shared/operations/validate/report.ts';
import { sampleMachine, sampleSecret, sampleSecrets } from '../../shared/simulator/samples.ts';
import { NS, World } from '../support/world.ts';
import { finish, machineSet, PIPE, writesSince } from './support.ts';

async function validate(world: World, ...objects: object[]) {
  const bytes = Buffer.from(objects.map((object) => stringify(object)).join('---\n'));
  const offline = validateOffline([{ file: 'f.yaml', bytes }]);
  const before = world.network.calls.length;
  const cloud = await finish(world, validateInCloud(world.runtime({ namespace: NS }), offline));
  expect(writesSince(world, before)).toEqual([]);
  const report = reportOf(offline, cloud);
  const quotas = report.projects?.[0]?.quotas ?? [];
  return {
    ...report,
    text: validationView(PIPE, report).join('\n'),
    needs: Object.fromEntries(quotas.map(({ quota, need }) => [quota, need])),
    short: quotas.filter(({ verdict }) => verdict === 'exceeded').map(({ quota }) => quota),
  };
}

test('every wrong name is reported in one run, at its own line', async () => {
  const set = machineSet(1, {
    flavor: 'm1.smal',
    image: 'nope',
    keyName: 'nobody',
    securityGroups: [{ name: 'workers' }, { name: 'absent' }],
    rootVolume: { diskSize: 20, volumeType: 'gold' },
  });
  const { problems, valid } = await validate(new World({ start: false }), set);
  const lines = stringify(set).split('\n');
  expect(valid).toBe(false);
  expect(problems.map(({ line }) => lines[line! - 1]!.trim())).toEqual([
    'flavor: m1.smal',
    'image: nope',
    'rootVolume:',
    '- name: absent',
    'keyName: nobody',
  ]);
  expect(problems[0]!.message).toContain('Did you mean "m1.small"?');
});

test('needs are summed over the objects, and compared with what is free in each service', async () => {
  const world = new World({ start: false });
  world.cloud.setup.addFlavor('big', { vcpus: 8, ram: 1000 });
  world.cloud.admin.addPort();
  world.cloud.setup.setQuotas({ instances: 4, cores: 31, port: 4, gigabytes: 59, server_group_members: 2 });
  const objects = [machineSet(3, { flavor: 'big', serverGroupName: 'g' }), sampleMachine('a', { flavor: 'big' })];
  const { needs, short, errors, text } = await validate(world, ...objects);
  expect(needs).toEqual({
    ...{ instances: 4, cores: 32, ram: 4000, 'server-groups': 1, 'server-group-members': 3 },
    ...{ ports: 4, trunks: 3, volumes: 3, gigabytes: 60 },
  });
  expect([short, errors]).toEqual([['cores', 'server-group-members', 'ports', 'gigabytes'], 4]);
  expect(text).toMatch(/Neutron ports +4 +1 +4 +1 short/);
});

test('Machines that have a server need no more, and a set and its Machines count once', async () => {
  const world = await World.running(['workers-a', 'single']);
  const ownerReferences = [
    { apiVersion: 'machine.openshift.io/v1beta1', kind: 'MachineSet', name: 'workers', uid: 'u' },
  ];
  world.patch('workers-a', { metadata: { ownerReferences } });
  world.kill();
  const waiting = sampleMachine('workers-b');
  Object.assign(waiting.metadata as object, { ownerReferences });
  world.cluster.create(waiting);
  const { needs } = await validate(world, machineSet(5), sampleMachine('single'), waiting);
  expect(needs.instances).toBe(4);
});

test("Secrets in the files stand in for the cluster's", async () => {
  const world = new World({ start: false });
  for (const name of ['openstack-cloud-credentials', 'worker-user-data']) world.cluster.delete('secrets', NS, name);
  const { problems } = await validate(world, machineSet());
  expect(problems.map(({ message }) => message)).toEqual([
    `Secret ${NS}/worker-user-data does not exist.`,
    `Secret ${NS}/openstack-cloud-credentials does not exist.`,
  ]);
  const secrets = sampleSecrets(world.cloud.cloudsYaml());
  expect(await validate(world, machineSet(), ...secrets)).toMatchObject({ valid: true, problems: [] });

  const looping = sampleSecret('worker-user-data', { userData: 'token=hunter2 {{ range .X }}' });
  const { text } = await validate(world, machineSet(), secrets[0]!, looping);
  expect(text).toMatch(/value.userDataSecret: .*the construct "range"/);
  expect(text).not.toContain('hunter2');
});

test('a Secret in the files is no way round the rule about other namespaces', async () => {
  const world = new World({ start: false });
  const set = machineSet(1, { cloudsSecret: { name: 'openstack-cloud-credentials', namespace: 'other' } });
  const { text } = await validate(world, set, ...sampleSecrets(world.cloud.cloudsYaml(), 'other'));
  expect(text).toContain("outside the Machine's namespace");
});

test('a hidden quota is a warning, and an outage is one line that blames no file', async () => {
  const world = new World({ start: false });
  world.cloud.setup.removeExtension('quota_details');
  expect(await validate(world, machineSet())).toMatchObject({ valid: true, warnings: 2 });
  world.cloud.faults.serviceDown('glance');
  const { valid, text } = await validate(world, machineSet(), sampleMachine('a'));
  expect([valid, text]).toEqual([false, expect.stringMatching(/^The check was not finished. Glance answered .*$/)]);
});
