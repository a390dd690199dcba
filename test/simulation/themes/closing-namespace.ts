import { MINUTE } from '../../../shared/platform/clock.ts';
import { SAMPLE_NAMESPACE as NS } from '../../../shared/simulator/samples.ts';
import { freezeFor } from '../operator.ts';
import type { People } from '../people.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

/** The Machines' namespace is deleted, with their Secrets and Leases, and must be able to go. */
export function closingNamespace(stage: Stage, people: People): Theme {
  stage.policy = { protectSecrets: true };
  // A search needs credentials, and nothing holds the Secret until the first login.
  people.mayForceSearch = () =>
    Boolean(stage.cluster.get('secrets', NS, 'openstack-cloud-credentials')?.metadata.finalizers?.length);
  if (stage.dialect.plural !== 'machines') keepClustersForTheirMachines(stage);
  return {
    storm: (stormMs) => {
      const at = stage.between(0, stormMs);
      stage.later(at, () => people.deleteNamespace());
      if (stage.chance(0.4)) stage.later(at + stage.between(-1000, 500), () => freezeFor(stage, MINUTE / 2));
    },
    ending: async () => {
      if (!(await stage.runUntil(() => !stage.cluster.get('namespaces', undefined, NS), 5 * MINUTE)))
        stage.checker.violate('everything settles', 'the namespace is still held');
    },
  };
}

/** As the finalizers of Cluster API and CAPO do. The machines take their credentials from there. */
function keepClustersForTheirMachines({ cluster, dialect }: Stage) {
  const setFinalizers = (finalizers: string[] | null) => {
    for (const plural of ['clusters', 'openstackclusters'])
      for (const { metadata } of cluster.list(plural))
        cluster.patch(plural, NS, metadata.name, { metadata: { finalizers } });
  };
  setFinalizers(['example.com/machines']);
  let held = true;
  cluster.onChange(() => {
    const closing = held && cluster.list('clusters').some(({ metadata }) => metadata.deletionTimestamp);
    if (!closing || cluster.list(dialect.plural).length > 0) return;
    held = false;
    setFinalizers(null);
  });
}
