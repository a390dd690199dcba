import { expect, test } from 'vitest';
import { ClusterApiWorld } from '../../support/cluster-api-world.ts';
import { provision, sent } from '../../support/requests.ts';

function withExtension() {
  const world = new ClusterApiWorld();
  world.cloud.setup.addExtension('port-trusted-vif');
  return world;
}

test('a trusted port needs no binding profile where Neutron has an attribute for it', async () => {
  const world = withExtension();
  world.cloud.settings.membersMayTrustPorts = true;
  await provision(world, { ports: [{ profile: { trustedVF: true } }, {}] });
  const ports = sent(world, 'port').toSorted((a, b) => a.name.localeCompare(b.name));
  expect(ports.map((port) => [port.trusted, port['binding:profile']])).toEqual([
    [true, undefined],
    [undefined, undefined],
  ]);
});

test('the rest of its profile stays', async () => {
  const world = withExtension();
  Object.assign(world.cloud.settings, { membersMayTrustPorts: true, membersMaySetPortProfile: true });
  await provision(world, { ports: [{ profile: { trustedVF: true, ovsHWOffload: true } }] });
  const [port] = sent(world, 'port');
  expect([port.trusted, port['binding:profile']]).toEqual([true, { capabilities: ['switchdev'] }]);
});

test('hardware offload has an attribute too, with an extension of its own', async () => {
  const world = withExtension();
  world.cloud.setup.addExtension('port-hardware-offload-type');
  world.cloud.settings.membersMayTrustPorts = true;
  await provision(world, { ports: [{ profile: { trustedVF: true, ovsHWOffload: true } }] });
  const [port] = sent(world, 'port');
  expect([port.trusted, port.hardware_offload_type, port['binding:profile']]).toEqual([true, 'switchdev', undefined]);
});

test('a policy that refuses the attribute is named, and fails nothing', async () => {
  const world = withExtension();
  world.apply('worker-1', { ports: [{ profile: { trustedVF: true } }] });
  expect((await world.heldBy('worker-1', 'CloudForbidden')).message).toContain('create_port:trusted');
});
