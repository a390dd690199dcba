import { describe, expect, test } from 'vitest';
import { microTime } from '../../../shared/kubernetes/lease.ts';
import { searchTag } from '../../../shared/lifecycle/marks.ts';
import { RECORD_ANNOTATION } from '../../../shared/lifecycle/record.ts';
import { diagnose } from '../../../shared/operations/doctor/doctor.ts';
import { operate } from '../../operations/support.ts';
import { bootAsCapo, CLAIM_FINALIZER, INFRA, POOL } from '../../support/capo-leftovers.ts';
import { ClusterApiWorld } from '../../support/cluster-api-world.ts';
import { type Loose, NOTHING, NS } from '../../support/world.ts';

const open = (options = {}) => new ClusterApiWorld({ kind: 'OpenStackMachine', ...options });
const FINALIZED = { metadata: { finalizers: [`openstackmachine.${INFRA}`] } };

function handOver(world: ClusterApiWorld, name: string, spec: object) {
  world.apply(name, spec);
  world.patch(name, FINALIZED);
}

describe.each(['v1beta1', 'v1beta2'])('in %s', (version) => {
  test.each([undefined, 'our own words'])(
    "CAPO's server is adopted and marked, and its deletion leaves nothing (ports say %j)",
    async (description) => {
      const world = open({ version });
      const { id, spec } = bootAsCapo(world.cloud, 'a', { full: true, description });
      handOver(world, 'a', spec);
      await world.joinAll(['a']);
      await world.until('it is marked', () => world.server('a').tags.includes(searchTag(world.record('a').owner)));
      expect([world.cloud.history().length, world.machine('a').status.instanceID]).toEqual([1, id]);

      world.patch('a', { metadata: { annotations: { [RECORD_ANNOTATION]: null } } });
      await world.runFor({ seconds: 10 });
      world.cloud.admin.editServer(id, { name: 'renamed' });
      world.delete('a');
      await world.gone('a');
      expect(world.counts()).toEqual(NOTHING);
    },
  );
});

test('one that is deleted before it was adopted, or whose server is in ERROR, leaves nothing either', async () => {
  const world = open({ start: false });
  const { id, spec } = bootAsCapo(world.cloud, 'a', { full: true });
  world.cloud.admin.setServerStatus(id, 'ERROR');
  handOver(world, 'a', spec);
  world.delete('a');
  world.start();
  await world.gone('a');
  expect(world.counts()).toEqual(NOTHING);
});

test.each([
  ["CAPO's", undefined, NOTHING, 'Nothing of this Machine is left'],
  ['a person', 'our own words', { ...NOTHING, ports: 1 }, 'Left in the cloud: port'],
])(
  'where the server was deleted by hand, a port in the words of %s is deleted, or named',
  async (_whose, description, left, words) => {
    const world = open();
    const { id, spec } = bootAsCapo(world.cloud, 'a', { description });
    world.cloud.admin.deleteServer(id);
    handOver(world, 'a', spec);
    await world.reach('a', 'Failed');
    world.delete('a');
    await world.gone('a');
    await world.runFor({ seconds: 1 });
    expect([world.counts(), world.events('a').at(-1).message]).toEqual([left, expect.stringContaining(words)]);
  },
);

const handOverChecks = async (world: ClusterApiWorld) =>
  (await operate(world, (runtime) => diagnose(runtime)))
    .filter(({ area }) => area === 'hand-over')
    .map(({ status, message }) => `${status}: ${message}`);

test.each<[string, (world: ClusterApiWorld, made: Loose) => void]>([
  ['It is named "other"', ({ cloud }, { id }) => cloud.admin.editServer(id, { name: 'other' })],
  [
    "It bears another Machine's mark",
    ({ cloud }, { id }) => cloud.admin.editServer(id, { tags: [`machineq1:${'0'.repeat(24)}`] }),
  ],
  ['No port "a-0" is bound to it', ({ cloud }, { portId }) => cloud.admin.edit(portId, { name: 'other-0' })],
  ['No port "a-0" is bound to it', ({ cloud }, { portId }) => cloud.admin.unbindPort(portId)],
  [
    'It is in another project',
    ({ cloud }, { id }) => {
      // As an administrator's credentials would see it.
      const handle = cloud.handle.bind(cloud);
      cloud.handle = (request) => {
        const response = handle(request);
        return request.url.endsWith(id)
          ? { ...response, body: response.body.replace(cloud.projectId(), 'f'.repeat(32)) }
          : response;
      };
    },
  ],
])('a server is left alone, and doctor says why: %s', async (words, spoil) => {
  const world = open();
  const made = bootAsCapo(world.cloud, 'a');
  spoil(world, made);
  const before = world.cloud.inventory();
  handOver(world, 'a', made.spec);
  await world.heldBy('a', 'ServerNotOwned');
  expect(await handOverChecks(world)).toEqual([expect.stringMatching(new RegExp(`^failed: .*${words}`))]);
  world.delete('a');
  await world.runFor({ minutes: 3 });
  expect(world.cloud.inventory().servers).toEqual(before.servers);
});

test("a MachineqMachine is never CAPO's", async () => {
  const world = new ClusterApiWorld();
  world.apply('a', bootAsCapo(world.cloud, 'a').spec);
  await world.heldBy('a', 'ServerNotOwned');
  expect(world.server('a').tags).toEqual([]);
});

test('a machine that CAPO left in mid-build gets no second server, until a provider id proves the first', async () => {
  const world = open({ start: false });
  const { id, spec } = bootAsCapo(world.cloud, 'a');
  handOver(world, 'a', {});
  world.start();
  expect((await world.heldBy('a', 'ServerNotOwned')).message).toContain(`Set spec.providerID to openstack:///${id}`);
  await world.runFor({ minutes: 5 });
  world.patch('a', { spec });
  await world.reach('a', 'Provisioned');
  expect(world.cloud.history()).toHaveLength(1);
});

test("doctor leads through the hand-over, and CAPO's claim on an address goes with the machine", async () => {
  const world = open();
  const { cluster, cloud, clock } = world;
  const { id, portId, spec } = bootAsCapo(cloud, 'a');
  cloud.admin.addFloatingIp({ portId });
  const capoServer = (name: string) =>
    cluster.create({
      apiVersion: `${INFRA}/v1alpha1`,
      kind: 'OpenStackServer',
      metadata: { namespace: NS, name, finalizers: [`openstackserver.${INFRA}`] },
    });
  const metadata = { namespace: NS, name: 'a-floating-ip-address', finalizers: [CLAIM_FINALIZER] };
  cluster.create({
    apiVersion: 'ipam.cluster.x-k8s.io/v1beta2',
    kind: 'IPAddressClaim',
    metadata,
    spec: { poolRef: POOL },
  });
  const held = { holderIdentity: 'capo', leaseDurationSeconds: 600, renewTime: microTime(clock.now()) };
  cluster.create({
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { namespace: 'capo-system', name: 'controller-leader-election-capo' },
    spec: held,
  });
  for (const name of ['a', 'b']) capoServer(name);
  handOver(world, 'a', { ...spec, floatingIPPoolRef: POOL });
  handOver(world, 'b', {});
  const said = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
  expect(await handOverChecks(world)).toEqual(
    said(/^warning: CAPO is running/, /^warning: .*has CAPO's finalizer/, /^failed: CAPO is still creating/),
  );

  cluster.delete('leases', 'capo-system', 'controller-leader-election-capo');
  world.patch('b', { spec: bootAsCapo(cloud, 'b').spec });
  cluster.patch('openstackservers', NS, 'a', { metadata: { finalizers: null } });
  cluster.delete('openstackservers', NS, 'b');
  expect(await handOverChecks(world)).toEqual(
    said(/^warning: .*ready to be deleted/, /^failed: .*deleted with CAPO's finalizer on/),
  );

  cluster.delete('openstackservers', NS, 'a');
  cluster.patch('openstackservers', NS, 'b', { metadata: { finalizers: null } });
  await world.joinAll(['a', 'b']);
  expect([await handOverChecks(world), world.server('a').id]).toEqual([[], id]);
  world.delete('a');
  await world.gone('a');
  expect([cluster.list('ipaddressclaims'), world.counts()]).toEqual([
    [],
    { ...NOTHING, servers: 1, ports: 1, floatingIps: 1 },
  ]);
});
