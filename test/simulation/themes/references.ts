import { SAMPLE_NAMESPACE as NS, sampleSecret } from '../../../shared/simulator/samples.ts';
import {
  available,
  bootAsCapo,
  INFRA,
  playPool,
  POOL,
  sampleIdentity,
  sampleImage,
} from '../../support/capo-leftovers.ts';
import type { People } from '../people.ts';
import { settle } from '../settle.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

const BY_REFERENCE = {
  image: { imageRef: { name: 'node-os' } },
  identityRef: { type: 'ClusterIdentity', name: 'shared', cloudName: 'openstack' },
  floatingIPPoolRef: POOL,
};

/** A set with a managed group. Under Cluster API its image, credentials and address are by reference, and CAPO may have made a server. */
export function references(stage: Stage, people: People): Theme {
  const { checker, cloud, cluster, dialect } = stage;
  cluster.create(sampleImage('node-os', {}));
  cluster.patch('images', NS, 'node-os', { status: available(cloud.idOf('images', 'rhcos')) }, 'status');
  cluster.create(sampleSecret('central', { 'clouds.yaml': cloud.cloudsYaml() }, 'vault'));
  cluster.create(sampleIdentity('shared', { namespace: 'vault', name: 'central' }));
  const lent = playPool(cluster, cloud);

  return {
    // The identity's Secret is not rotated, and a copy or a lost port would make the evidence of adoption ambiguous.
    spares: ['the password is rotated before the Secret', 'a copy', 'a port deleted by hand'],
    populate: () => {
      if (dialect.plural === 'openstackmachines') {
        people.create('old', 'plain', { spec: bootAsCapo(cloud, 'old').spec });
        cluster.patch(dialect.plural, NS, 'old', { metadata: { finalizers: [`openstackmachine.${INFRA}`] } });
      }
      for (let index = stage.between(0, 2); index >= 0; index--)
        people.create(`m${index}`, 'plain', { groupPolicy: 'anti-affinity', spec: BY_REFERENCE });
    },
    ending: async () => {
      const groups = () => cloud.inventory().serverGroups.filter(({ name }) => name.startsWith('machineq-'));
      const ofSet = [...checker.lives.values()].filter(({ wishes }) => wishes.groupPolicy);
      const members = groups().flatMap((group) => [...group.members]);
      const outside = ofSet.find(
        ({ serverId }) => serverId && cloud.server(serverId)?.status === 'ACTIVE' && !members.includes(serverId),
      );
      if (outside) checker.violate('one server group', `${outside.name} is not in its set's group`);

      for (const life of ofSet) people.delete(life);
      await settle(stage);
      const left = [
        ...groups().map(({ name }) => name),
        ...cluster.list('ipaddressclaims').map(({ metadata }) => metadata.name),
      ];
      if (left.length > 0) checker.violate('deletion is honest', `the set is gone, and left ${left.join(', ')}`);
      const kept = cloud.inventory().floatingIps.map(({ id }) => id);
      if (lent.some((id) => !kept.includes(id))) checker.violate('hands off', "a pool's address was released");
      for (const id of kept) cloud.admin.deleteFloatingIp(id);
    },
  };
}
