import { type Reason, reason } from '../../shared/errors/reason.ts';
import { candidateText } from '../../shared/lifecycle/candidates.ts';
import { type Decision, startOver } from '../../shared/lifecycle/decision.ts';
import { withFailedBuild } from '../../shared/lifecycle/failed-builds.ts';
import type { Situation } from '../../shared/lifecycle/situation.ts';
import { kindOfBuildFault } from '../../shared/openstack/faults.ts';
import type { Server } from '../../shared/openstack/resources.ts';

export function isFailedBuild({ status, everActive }: Server): boolean {
  return status === 'ERROR' && !everActive;
}

/** It is always cleared away. The create function decides whether another is worth a try. */
export function decideFailedBuild(situation: Situation, server: Server, error: Reason, seen?: string): Decision {
  const { machine, record } = situation;
  const kind = kindOfBuildFault(server.fault);
  if (kind === 'quota') return startOver(record, { ...error, code: 'QuotaExceeded' });
  const outage = kind === 'no-scheduler' ? "Nova's own services do not answer one another." : seen;
  if (outage) return startOver(record, reason('CloudUnavailable', `${outage} ${error.message}`, error.requestId));

  const candidate = record.attempt?.candidate ?? {
    flavor: server.flavor ?? machine.flavorName ?? '',
    zone: server.zone,
  };
  const message = `Nova has no room for ${candidateText(candidate)}: ${server.fault}`;
  const cause = kind === 'no-room' ? reason('NoCapacity', message, error.requestId) : error;
  return startOver(withFailedBuild(situation, cause), cause);
}
