import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { cloudOf, Sessions } from '../../shared/openstack/cloud.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { authOf, endpoint, type Session, succeeded } from '../contract/openstack/session.ts';
import { LabCloud } from './support/lab-cloud.ts';
import { cloudsYaml } from './support/lab.ts';

let lab: LabCloud;
const users: string[] = [];

const keystoneAs = ({ keystone, tokenId }: Session) =>
  endpoint(lab.transport, keystone.url, { 'x-auth-token': tokenId });

function open(entry: object) {
  const sessions = new Sessions({ transport: lab.transport, clock: systemClock, meter: noMeter });
  return cloudOf(sessions.for({ cloudsYaml: stringify({ clouds: { c: entry } }), cloudName: 'c' }));
}

/** The `auth` section of a new user, who has no role anywhere. */
async function newUser(more: object = {}) {
  const password = randomUUID();
  const user = { name: `logins-${randomUUID()}`, domain_id: 'default', password, ...more };
  const user_id: string = succeeded(await keystoneAs(lab.admin).post('/users', { user })).user.id;
  users.push(user_id);
  return { auth_url: lab.admin.keystone.url, user_id, password };
}

async function expectToReachTheProject(entry: object) {
  const { session, compute } = open(entry);
  expect(await session.projectId()).toBe(lab.member.projectId);
  expect(await compute.flavors()).not.toHaveLength(0);
}

beforeAll(async () => {
  lab = await LabCloud.open();
});

afterAll(async () => {
  for (const id of users) succeeded(await keystoneAs(lab.admin).delete(`/users/${id}`));
  await lab.close();
});

test("a trustee works in the trustor's project", async () => {
  const auth = await newUser();
  const { token, projectId } = lab.member;
  const trust = {
    trustor_user_id: token.user.id,
    trustee_user_id: auth.user_id,
    project_id: projectId,
    impersonation: false,
    roles: [{ name: 'member' }],
  };
  const trust_id = succeeded(await keystoneAs(lab.member).post('/OS-TRUST/trusts', { trust })).trust.id;
  await expectToReachTheProject({ auth: { ...auth, trust_id } });
});

test('with no project named, the default one is used once the user has a role there', async () => {
  const { token, projectId } = lab.member;
  const auth = await newUser({ default_project_id: projectId });
  await expect(open({ auth }).session.projectId()).rejects.toThrow('The login leads to no project');
  const role = token.roles.find(({ name }: { name: string }) => name === 'member').id;
  succeeded(await keystoneAs(lab.admin).put(`/projects/${projectId}/users/${auth.user_id}/roles/${role}`, undefined));
  await expectToReachTheProject({ auth });
});

test('the keys decide, where auth_type disagrees with them', async () => {
  await expectToReachTheProject({ auth_type: 'password', auth: authOf(cloudsYaml(), 'appcred') });
  await expectToReachTheProject({ auth_type: 'v3applicationcredential', auth: authOf(cloudsYaml(), 'openstack') });
});

test('services that are named at an old version are called at the current one', async () => {
  const { nova, cinder, projectId } = lab.member;
  const entry = {
    auth: authOf(cloudsYaml(), 'openstack'),
    compute_endpoint_override: nova.url.replace(/\/v2\.1.*/, `/v2/${projectId}`),
    volume_endpoint_override: cinder.url.replace('/v3', '/v2'),
  };
  await expectToReachTheProject(entry);
  const types = await open(entry).session.send({ service: 'Cinder', doing: 'list types', path: ['types'] });
  expect(JSON.parse(types.body)).toHaveProperty('volume_types');
});
