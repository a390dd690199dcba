// The demo reads this too, so it must load without aws-cdk-lib.
import type { Duration } from 'aws-cdk-lib';
import type { FunctionName, Settings } from '../functions/lambda/settings.ts';
import type { MachineQProps } from './props.ts';

export const DEFAULT_MEMORY_MB = 256;
export const DEFAULT_MAX_CONCURRENCY = 4;

export const handlerOf = (name: FunctionName): string => `index.${name}`;

type Plain<T> = T extends Duration ? { toMilliseconds(): number } : T;
type PlainProps = { [Name in keyof MachineQProps]: Plain<MachineQProps[Name]> };

export function settingsOf(props: PlainProps): Settings {
  return {
    logLevel: props.logLevel,
    api: props.api,
    namespace: props.namespace,
    policy: {
      stuckAfterMs: props.stuckAfter?.toMilliseconds(),
      bootGraceMs: props.bootGrace?.toMilliseconds(),
      buildDeadlineMs: props.buildDeadline?.toMilliseconds(),
      joinDeadlineMs: props.joinDeadline?.toMilliseconds(),
      allowedSecretNamespaces: props.allowedSecretNamespaces?.slice(),
      drainDeadlineMs: props.drainDeadline?.toMilliseconds(),
      maxCloudCalls: props.maxCloudCalls,
      selector: props.selector,
      takeOver: props.takeOver,
      linkNodes: props.linkNodes,
      protectSecrets: props.protectSecrets,
      repair: props.repair,
      softDelete: props.softDelete,
      pciAliases: props.pciAliases,
    },
  };
}
