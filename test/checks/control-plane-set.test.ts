import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { validateInCloud } from '../../shared/operations/validate/cloud.ts';
import { validateOffline } from '../../shared/operations/validate/offline.ts';
import { NS, World } from '../support/world.ts';
import { finish, machineSet } from './support.ts';

const TYPE = 'machines_v1beta1_machine_openshift_io';
const DOMAINS = `spec.template.${TYPE}.failureDomains`;

function check(fields: object, openstack?: unknown, replicas = 3) {
  const { spec } = machineSet(replicas, fields);
  const failureDomains = openstack && { platform: 'OpenStack', openstack };
  const set = {
    apiVersion: 'machine.openshift.io/v1',
    kind: 'ControlPlaneMachineSet',
    metadata: { name: 'cluster', namespace: NS },
    spec: { ...spec, state: 'Active', template: { machineType: TYPE, [TYPE]: { ...spec.template, failureDomains } } },
  };
  return validateOffline([{ file: 'f.yaml', bytes: Buffer.from(stringify(set)) }]);
}

test('the provider spec of a ControlPlaneMachineSet is checked', () => {
  expect(check({}, [{ availabilityZone: 'a' }])).toMatchObject({ problems: [], sound: [{}] });
  expect(check({ flavor: undefined }).problems).toMatchObject([
    { severity: 'error', field: `spec.template.${TYPE}.spec.providerSpec.value.flavor` },
  ]);
  expect(check({}, undefined, 2).problems).toMatchObject([{ field: 'spec.replicas', message: 'must be 3 or 5.' }]);
});

test.each([
  [{ availabilityZone: 2 }, 'error', '.availabilityZone'],
  [{ availabilityZone: 'a:host' }, 'error', '.availabilityZone'],
  [{}, 'error', ''],
  [{ availabilityZone: 'a', zone: 'b' }, 'warning', '.zone'],
  [{ rootVolume: { availabilityZone: 'a' } }, 'error', '.rootVolume.volumeType'],
  [{ availabilityZone: 'a', rootVolume: { volumeType: 't' } }, 'error', '.rootVolume.availabilityZone'],
])('the failure domain %j gets one %s', (domain, severity, field) => {
  expect(check({}, [domain]).problems).toMatchObject([{ severity, field: `${DOMAINS}.openstack[0]${field}` }]);
});

test('each failure domain is looked up in the cloud, and the replicas are counted once', async () => {
  const world = new World({ start: false });
  const inCloud = (fields: object, domains: object[]) =>
    finish(world, validateInCloud(world.runtime({ namespace: NS }), check(fields, domains)));
  const nova = { availabilityZone: 'nova' };
  expect(await inCloud({ availabilityZone: 'replaced' }, [nova, nova])).toMatchObject({
    problems: [],
    projects: [{ newServers: 3 }],
  });
  const domains = [nova, { availabilityZone: 'nove' }, { rootVolume: { volumeType: 'gold' } }];
  expect((await inCloud({ keyName: 'nobody' }, domains)).problems.map(({ field }) => field)).toEqual([
    `spec.template.${TYPE}.spec.providerSpec.value.keyName`,
    `${DOMAINS}.openstack[1].availabilityZone`,
    `${DOMAINS}.openstack[2].rootVolume`,
  ]);
});
