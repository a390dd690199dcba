import { SECOND } from '../../../shared/platform/clock.ts';
import type { Webhook } from '../../../shared/simulator/cluster/cluster.ts';
import type { Loose } from '../dialects.ts';
import { RECORD } from '../people.ts';
import type { Stage } from '../stage.ts';
import type { Theme } from './theme.ts';

const REFUSAL = { refuse: 'not allowed by policy' };

/** Each sees only writes to Machines. */
const ON_MACHINES: Record<string, Webhook> = {
  'refuses every write': () => REFUSAL,
  'is down': () => 'down',
  'refuses the status': ({ subresource }) => (subresource ? REFUSAL : undefined),
  'refuses all but the status': ({ subresource }) => (subresource ? undefined : REFUSAL),
  'refuses the provider id': ({ object, previous }) =>
    object.spec?.providerID === previous?.spec?.providerID ? undefined : { ...REFUSAL, code: 400 },
  'strips the record': ({ object }) => void delete object.metadata.annotations?.[RECORD],
  'strips a new provider id': ({ object, previous }: Loose) => void (object.spec.providerID = previous.spec.providerID),
  'strips a new finalizer': ({ object, previous }) => {
    if (!previous?.metadata.finalizers) delete object.metadata.finalizers;
  },
  'strips the addresses': ({ object }) => void delete object.status?.addresses,
};

/** An admission webhook gets in the way for up to two minutes. */
export function webhooks(stage: Stage): Theme {
  const { cluster, dialect } = stage;
  const install = () => {
    const [story, webhook] = stage.pick(Object.entries(ON_MACHINES));
    const other = stage.chance(0.15) && stage.pick(['leases', 'events', 'nodes']);
    const ms = stage.between(5 * SECOND, 120 * SECOND);
    stage.note(() => `a webhook ${other ? `refuses ${other}` : story}, for ${ms} ms`);
    const remove = cluster.admit((write) => {
      if (write.plural === (other || dialect.plural)) return other ? REFUSAL : webhook(write);
    });
    stage.later(ms, remove);
  };
  return { storm: () => (stage.chance(0.3) ? install() : stage.later(stage.between(0, 5 * SECOND), install)) };
}
