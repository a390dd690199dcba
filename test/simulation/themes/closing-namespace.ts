import { MINUTE } from '../../../shared/platform/clock.ts';
import { SAMPLE_NAMESPACE as NS } from '../../../shared/simulator/samples.ts';
import { freezeFor } from '../operator.ts';
import type { People } from '../people.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

/** The Machines' namespace is deleted, with their Secrets and Leases, and must be able to go. */
export function closingNamespace(stage: Stage, people: People): Theme {
  stage.policy = { protectSecrets: true };
  // An OpenStackCluster that goes at once takes with it the credentials of machines that have none on record.
  const inheritsCredentials = stage.dialect.plural !== 'machines';
  return {
    spares: inheritsCredentials ? ['a lost record', 'a move', 'a copy'] : [],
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
