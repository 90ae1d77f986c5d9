import { doesFailurePredate, getFiringAlarms, isPaused, isSuppressed, isUnhealthy } from '../health/health.ts';
import { getCrossedHolds, getFirstCandidateAt, getPreviousConfirmed } from '../health/rollback-target.ts';
import type { DecisionFacts } from '../model/decision-facts.ts';
import { isAction, type Request } from '../model/proposal.ts';
import type { LiveRelease } from '../model/state.ts';
import type { ReconcileContext } from './context.ts';
import { isInStorm, isReleasedByStorm } from './storm.ts';

function buildStormFacts(context: ReconcileContext, { action }: Request): DecisionFacts['storm'] {
  const { fleet, storm } = context;
  if (!isAction(action) || isReleasedByStorm(context, action)) return { ...storm, latched: false, recent: [] };
  const recent = fleet.recentActions.filter((recentAction) => recentAction.action === action).map(({ at }) => at);
  return { ...storm, latched: isInStorm(context, action), recent };
}

export function buildDecisionFacts(context: ReconcileContext, live: LiveRelease, request: Request): DecisionFacts {
  const { state, fleet, policy, now } = context;
  const [confirmed] = state.confirmed;
  const previous = getPreviousConfirmed(state, now);
  const target = previous?.confirmed.release === request.target ? previous.confirmed : confirmed;
  const firstCandidateAt = getFirstCandidateAt(state);
  const stage = state.attempt?.stage ?? 'none';
  return {
    live: live.release,
    confirmed: confirmed?.release ?? null,
    previous: previous && { release: previous.confirmed.release, liveAgeMs: previous.liveAgeMs },
    standing: target?.availability ?? 'available',
    lastLiveAt: target?.lastLiveAt ?? null,
    suspect: target?.suspect ?? false,
    obstacle: live.blockedActions[isAction(request.action) ? request.action : 'rollback'] ?? null,
    firing: getFiringAlarms(state).map((alarm) => alarm.name),
    trouble: isUnhealthy(state, policy, now),
    suppressed: isSuppressed(state, policy, now),
    predates: firstCandidateAt !== null && doesFailurePredate(state, policy, now, firstCandidateAt),
    paused: isPaused(state, fleet, now),
    escalated: Boolean(state.incident?.escalationCause),
    rollbackHeld: getCrossedHolds(state, target?.release).length > 0,
    othersRollout: !live.startedByGate && live.rolledOutAt === null && !live.failed,
    action: stage === 'shadow' ? 'verifying' : stage,
    restarts: [...state.restartTimes],
    storm: buildStormFacts(context, request),
  };
}
