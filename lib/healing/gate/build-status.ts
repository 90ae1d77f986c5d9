// Converts stored state to the responses of the `status` operation.

import { type ServiceStatus, type Status, serviceStatusSchema } from '../../api/status.ts';
import { formatTimestamp } from '../../common/duration.ts';
import { countRestartsInWindow, getActivePause, getSoakEnd, isCandidate } from '../../core/health/health.ts';
import { getActiveHolds, getCrossedHolds } from '../../core/health/rollback-target.ts';
import type { FleetState } from '../../core/model/fleet.ts';
import { isTainted } from '../../core/model/proposer.ts';
import type { Pause, RollbackHold, ServiceState } from '../../core/model/state.ts';
import { formatUnconfirmedReason } from '../../messages/reasons.ts';

const formatOptionalTime = (time: number | null): string | null => (time === null ? null : formatTimestamp(time));

const toHoldStatus = ({ by, reason }: RollbackHold): NonNullable<ServiceStatus['hold']> => ({ by, reason });

function toPauseStatus(pause: Pause | null, now: number): ServiceStatus['pause'] {
  return pause && getActivePause(pause, now) && { ...pause, until: formatOptionalTime(pause.until) };
}

export function buildFleetStatus({ pause, storms }: FleetState, now: number): Status['fleet'] {
  return {
    pause: toPauseStatus(pause, now),
    storms: storms.map(({ action, since }) => ({ action, since: formatTimestamp(since) })),
  };
}

export function buildErrorStatus(name: string, problem: string): ServiceStatus {
  return serviceStatusSchema.parse({ name, problem });
}

/** `undefined` for a service that is no longer protected. */
export function buildServiceStatus(name: string, state: ServiceState, now: number): ServiceStatus | undefined {
  const { policy, live, incident, attempt } = state;
  const problem = (state.observationError ?? state.apiError)?.cause ?? null;
  if (!policy) return problem === null ? undefined : buildErrorStatus(name, problem);
  const { limits } = policy;
  const [confirmed] = state.confirmed;
  const isUnconfirmed = !live || isCandidate(state);
  return {
    name,
    problem,
    mode: policy.shadow ? 'shadow' : 'enforce',
    release: live?.release ?? null,
    dormant: live?.scaledToZero ?? false,
    confirmed: confirmed?.release ?? null,
    standing: confirmed?.availability ?? 'available',
    unconfirmed: isUnconfirmed ? formatUnconfirmedReason(state, limits, now) : null,
    soakEnds: formatOptionalTime(isUnconfirmed ? getSoakEnd(state, limits) : null),
    rolledBackFrom: live?.rolledBackFrom ?? null,
    alarms: state.alarms.map(({ name, value, silenced, muted }) => ({ name, value, silenced: silenced || muted })),
    budget: {
      used: countRestartsInWindow(state.restartTimes, limits, now),
      limit: limits.restartBudget,
      window: limits.budgetWindow,
    },
    incident: incident && {
      id: incident.id,
      since: formatTimestamp(incident.since),
      escalated: incident.escalationCause,
      blockedBy: incident.blockedBy,
      pagedAt: formatOptionalTime(incident.page?.at ?? null),
    },
    action: attempt && { id: attempt.id, action: attempt.action, release: attempt.release, stage: attempt.stage },
    diagnosis: state.diagnosis,
    waiting: state.approvalRequests.map((request) => {
      const { id, proposer, action, target, reasons, note, sources, at, expiresAt } = request;
      const times = { askedAt: formatTimestamp(at), expiresAt: formatOptionalTime(expiresAt) };
      return {
        id,
        proposer: proposer.name,
        tainted: isTainted(proposer),
        action,
        target,
        reasons,
        holds: action === 'rollback' ? getCrossedHolds(state, target).map(toHoldStatus) : [],
        note,
        sources,
        ...times,
      };
    }),
    pause: toPauseStatus(state.pause, now),
    hold: getActiveHolds(state).map(toHoldStatus).at(-1) ?? null,
  };
}
