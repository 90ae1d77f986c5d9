import { getDisplayName } from '../../targets/definitions.ts';
import type { Observation } from '../model/observation.ts';
import { getTarget, type Policy } from '../model/policy.ts';
import { updateActionAttempt } from './action-tracking.ts';
import { updateAlarms } from './alarms.ts';
import { expireApprovalRequests } from './approval-requests.ts';
import { updateAvailability } from './availability.ts';
import type { ReconcileContext } from './context.ts';
import { countExits } from './crash-detection.ts';
import { updateFailedReads } from './failed-reads.ts';
import { updateIncident } from './incident.ts';
import { isStaleRead, updateLiveRelease } from './live-release.ts';
import { resetTargetState, setObservationError } from './policy-lifecycle.ts';
import { updateSoak } from './soak.ts';

function findMissingResource(policy: Policy, { target, alarms }: Observation): string | null {
  if (!target) return `${getDisplayName(getTarget(policy))} does not exist`;
  const missingAlarm = policy.alarms.find((expected) => !alarms.some((alarm) => alarm.name === expected));
  return missingAlarm === undefined ? null : `alarm ${missingAlarm} does not exist`;
}

/**
 * Updates the state from `observation`, and makes the transitions that are due at `context.now`.
 * Returns false if no action may follow: `observation` is older than the recorded one, or a resource is missing.
 */
export function applyObservation(context: ReconcileContext, observation: Observation): boolean {
  const { state, policy, now } = context;
  const { target } = observation;
  state.apiError = null;
  if (observation.at < state.observedAt || (target && isStaleRead(state.live, target, now))) return false;
  setObservationError(context, findMissingResource(policy, observation));
  if (!target || state.observationError) return false;

  if (state.live && state.createdAt !== target.createdAt) resetTargetState(context);
  if (!state.live) Object.assign(state, { protectedAt: observation.at, createdAt: target.createdAt });
  const { live, isNewDeployment } = updateLiveRelease(context, target, observation);
  updateFailedReads(context, observation);
  updateAlarms(context, observation);
  if (observation.instanceFailures) countExits(context, live, observation.instanceFailures, target.desired);
  if (observation.releases) updateAvailability(context, observation.releases);
  updateActionAttempt(context, live, isNewDeployment, observation.executionResult);
  updateIncident(context, live);
  updateSoak(context, live, observation);
  expireApprovalRequests(context);
  if (state.diagnosis?.incident !== state.incident?.id) state.diagnosis = null;
  return true;
}
