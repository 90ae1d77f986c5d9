import { formatDuration, MINUTE_MS } from '../common/duration.ts';
import { countRestartsInWindow, getFiringAlarms, getSoakEnd, isCandidate } from '../core/health/health.ts';
import { getFallbackRelease } from '../core/health/rollback-target.ts';
import type { Diagnosis } from '../core/model/diagnosis.ts';
import type { Limits, Policy } from '../core/model/policy.ts';
import type { ApprovalEndReason } from '../core/model/record.ts';
import type { EscalationCause, PageReason, ReleaseAvailability, ServiceState } from '../core/model/state.ts';
import { getDefinition, supportsAction } from '../targets/definitions.ts';
import { REASONS } from './rule-reasons.ts';

export const AVAILABILITY_REASONS: Record<ReleaseAvailability, string> = {
  available: 'can be deployed',
  inactive: 'can no longer be deployed: its task definition revision is INACTIVE',
  missing: 'can no longer be deployed: it has been deleted',
  image_gone: 'can no longer be deployed: its image is gone',
  image_moved: 'has an image tag that no longer names the digest that ran, or could not be checked',
};

export const ESCALATION_REASONS: Record<EscalationCause, string> = {
  ...REASONS,
  inherited: 'the alarm was already firing when the service was first protected',
  nothing_confirmed: 'the release is crashing, and there is no confirmed release to go back to',
  crash_loop: 'the confirmed release is in a crash loop, which a restart does not fix',
  action_failed: 'AWS rejected two actions',
  restarts_failed: 'the service is still unhealthy after as many restarts as restartBudget allows',
  rollback_ineffective: 'the rollback did not fix the failure, so the release that it replaced may be good',
  stalled: 'no progress for 30 minutes',
  unanswered: 'nobody answered the approval request within 30 minutes',
  rejected: 'an operator rejected the proposed action',
  shadow: 'the service is in shadow mode, so nothing was done, and it is still unhealthy',
};

export const PAGE_REASONS: Record<PageReason, string> = {
  escalated: 'the gate has no action left',
  approval: 'an action needs an approval',
  storm: 'a storm holds its action',
  deadline: 'it has not recovered',
  intermittent: 'it has been unhealthy for half of the last 3 hours',
  slow_rollout: "the action's rollout is expected to take over 15 minutes",
  redeployed: 'a release that was rolled back before has been deployed again',
  new_alarm: 'another alarm has started to fire',
  resumed: 'it recovered briefly after the last page, and is failing again',
  reminder: 'a day has passed since the last page',
};

export const APPROVAL_END_REASONS: Record<ApprovalEndReason, string> = {
  expired: 'nobody answered within 30 minutes',
  incident_closed: 'the incident was closed',
  release_changed: 'the live release changed',
  target_changed: 'the last confirmed release changed',
  action_taken: 'another action was taken',
  storm_released: 'the storm no longer holds it',
};

/** Why the live release is still a candidate. */
export function formatUnconfirmedReason(state: ServiceState, limits: Limits, now: number): string {
  const { live } = state;
  const alarm = state.alarms.find(({ value }) => value !== 'OK');
  const soakEnd = getSoakEnd(state, limits);
  if (!live) return 'the gate has not seen it yet';
  if (live.revoked) return 'an operator revoked it';
  if (live.scaledToZero) return 'the service is scaled to zero';
  if (live.rolledOutAt === null) return live.failed ? 'its rollout failed' : 'its rollout has not ended';
  if (alarm) return `alarm ${alarm.name} is in ${alarm.value}`;
  if (soakEnd === null) return 'no task is running';
  if (soakEnd > now) return `it soaks for another ${formatDuration(soakEnd - now)}`;
  return now - soakEnd > 2 * MINUTE_MS ? 'nobody has invoked it' : 'its soak is just ending';
}

/** Why an incident that is neither escalated nor waiting for an approval has not ended. */
export function formatDelayReason(state: ServiceState, policy: Policy): string {
  const { live, attempt, incident } = state;
  const alarmWithoutData = state.alarms.find(({ value }) => value === 'INSUFFICIENT_DATA');
  if (state.approvalRequests.some(({ proposer }) => proposer.role === 'operator'))
    return "an operator's action is waiting for an approval";
  if (live?.blockedActions.rollback === 'weighted')
    return 'the alias is weighted, and the gate decides again when the weights clear';
  if (live?.rolledOutAt === null) return `the rollout of ${live.release} has not ended`;
  if (attempt) return `a ${attempt.action} is under way, or being verified`;
  if (alarmWithoutData && getFiringAlarms(state).length === 0)
    return `alarm ${alarmWithoutData.name} is in INSUFFICIENT_DATA, which is not health`;
  if (!live?.serving) return 'no task is running';
  if (!policy.playbook) return 'the playbook is off, and nothing else has healed it';
  if (incident?.retryAt) return 'the last action did not reach the service, and the gate will retry it';
  if (incident?.blockedBy) return REASONS[incident.blockedBy];
  return 'the gate is waiting to see whether the latest deployment fixes it';
}

function formatUnsupportedReason(state: ServiceState, policy: Policy, now: number): string {
  if (state.live?.blockedActions.rollback) return 'CodeDeploy or an external controller deploys this service';
  const hasTarget = isCandidate(state)
    ? state.confirmed.length > 0
    : policy.rollback === 'never' && getFallbackRelease(state, policy, now);
  if (hasTarget) return 'its policy says never to roll back';
  if (supportsAction(policy, 'restart')) return 'its policy says never to restart';
  return `${getDefinition(policy).noun.indefinite} cannot be restarted, and there is no bad release to roll back`;
}

/** The text of `cause`, with the values from `state` that explain it. */
export function formatEscalationReason(
  cause: EscalationCause,
  state: ServiceState,
  policy: Policy,
  now: number,
): string {
  const [confirmed] = state.confirmed;
  switch (cause) {
    case 'unsupported':
      return formatUnsupportedReason(state, policy, now);
    case 'restart_budget': {
      const usedCount = countRestartsInWindow(state.restartTimes, policy, now);
      if (usedCount < policy.restartBudget)
        return 'the restart budget ran out; time has refilled it, and a resume would use it';
      return `${ESCALATION_REASONS[cause]} (${usedCount} of ${policy.restartBudget} in ${policy.budgetWindow})`;
    }
    case 'target_unavailable':
      return confirmed
        ? `the last confirmed release, ${confirmed.release}, ${AVAILABILITY_REASONS[confirmed.availability]}`
        : ESCALATION_REASONS[cause];
    default:
      return ESCALATION_REASONS[cause];
  }
}

export const NO_DIAGNOSIS_REASONS: Record<Exclude<Diagnosis['outcome'], 'diagnosed'>, string> = {
  no_logs: 'the service has logged nothing lately',
  no_match: 'no known pattern is in the logs',
  unreadable: 'the logs could not be read',
  malformed: "the model's reply was malformed",
  truncated: "the model's reply was cut short",
  filtered: "the model's reply was filtered",
  late: "the model's reply came too late",
  failed: 'the model could not be called',
};
