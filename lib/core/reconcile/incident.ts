// An incident spans one failure: it opens with ill health, and closes after `verify` of health.

import { formatTimestamp, SECOND_MS } from '../../common/duration.ts';
import {
  getFiringAlarms,
  getUnsilencedAlarms,
  getVerifyMs,
  isCrashing,
  isPaused,
  isSilenced,
  isSuppressed,
  isUnhealthy,
} from '../health/health.ts';
import { getFirstCandidateAt } from '../health/rollback-target.ts';
import type { LedgerEventOfType } from '../model/record.ts';
import type { EscalationCause, Incident, LiveRelease, ServiceState } from '../model/state.ts';
import { appendEvent, type ReconcileContext, type ServiceContext } from './context.ts';
import { getDeadlineStart, PAUSED_PAGE_AFTER_MS, recordUnhealthyPeriod } from './page-timing.ts';

/** Stops the playbook for the open incident. `updatePaging` decides when that pages. */
export function escalateIncident(context: ServiceContext, cause: EscalationCause, detail: string | null = null): void {
  const { incident } = context.state;
  if (!incident || incident.escalationCause) return;
  incident.escalationCause = cause;
  incident.escalationDetail = detail;
  // A pause ends by itself or by `resume`, and the storm's approval request is still open then.
  if (cause !== 'paused') incident.storm = null;
  appendEvent(context, { type: 'escalated', cause, detail });
}

function getReleaseLiveAt(state: ServiceState, live: LiveRelease, time: number): string | null {
  if (time > live.earliestDeployedAt) return live.release;
  const predatesCandidates = time <= (getFirstCandidateAt(state) ?? Number.NEGATIVE_INFINITY);
  return (predatesCandidates && state.confirmed[0]?.release) || null;
}

/** The time comes from the failure and not from the clock, so that every context that sees it opens the same incident. */
function allocateIncidentId({ state, service }: ReconcileContext, since: number): string {
  const idTime = Math.max(since, state.protectedAt, state.lastIncidentIdTime + SECOND_MS);
  state.lastIncidentIdTime = idTime;
  return `${service}-${formatTimestamp(idTime).replace(/[-:]|\.\d+/g, '')}`;
}

function openIncident(context: ReconcileContext, live: LiveRelease): void {
  const { state, policy, now } = context;
  const alarms = getFiringAlarms(state);
  const crashing = isCrashing(state, policy, now);
  const crashTimes = crashing ? [live.lastExitAt ?? live.crashedAt ?? now] : [];
  // An alarm may fire for as long as the service is scaled to zero, which is not a failure.
  const since = Math.max(Math.min(...alarms.map((alarm) => alarm.since), ...crashTimes), live.scaledUpAt ?? 0);
  state.incident = {
    id: allocateIncidentId(context, since),
    since,
    openedAt: now,
    onsetRelease: getReleaseLiveAt(
      state,
      live,
      Math.min(...(crashing ? getUnsilencedAlarms(state) : alarms).map((alarm) => alarm.onset), ...crashTimes),
    ),
    unhealthySince: since,
    recoveredAt: null,
    lastFailureAt: now,
    restartCount: 0,
    actionCount: 0,
    failedActionCount: 0,
    retryAt: null,
    rolledBack: false,
    escalationCause: null,
    escalationDetail: null,
    resumedAt: null,
    blockedBy: null,
    storm: null,
    closedApprovalKeys: [],
    notified: false,
    heldNoticeAt: null,
    backoffUntil: state.backoffUntil,
    page: null,
    queuedPage: null,
  };
  appendEvent(context, {
    type: 'opened',
    since: formatTimestamp(since),
    alarms: alarms.map((alarm) => alarm.name),
    crashing,
  });
}

/** `recoveredAt` is `null` if the incident closes without a recovery. */
export function closeIncident(
  context: ServiceContext,
  incident: Incident,
  recoveredAt: number | null,
  reason?: LedgerEventOfType<'closed'>['reason'],
): void {
  const healthyAt = recoveredAt === null ? null : formatTimestamp(recoveredAt);
  appendEvent(context, {
    type: 'closed',
    since: formatTimestamp(incident.since),
    healthyAt,
    ...(reason && { reason }),
  });
  context.state.incident = null;
}

/** When the service became healthy; `null` while it is not. A deployment after the recovery does not change it. */
function getRecoveryTime(
  { state, policy, now }: ReconcileContext,
  incident: Incident,
  live: LiveRelease,
): number | null {
  if (!live.serving || isCrashing(state, policy, now) || state.alarms.some(({ value }) => value !== 'OK')) return null;
  const alarmsOkAt = Math.max(0, ...state.alarms.map(({ since }) => since));
  if (incident.recoveredAt !== null) return Math.max(incident.recoveredAt, alarmsOkAt);
  if (alarmsOkAt > incident.unhealthySince) return Math.max(alarmsOkAt, live.lastExitAt ?? 0);
  // No alarm reported this period of ill health, so only a finished rollout with running tasks ends it.
  if (live.rolledOutAt === null || live.upSince === null) return null;
  return Math.max(incident.unhealthySince, live.rolledOutAt, live.upSince, live.lastExitAt ?? 0);
}

function updateRecovery(context: ReconcileContext, incident: Incident, live: LiveRelease): void {
  const { state, now } = context;
  const recoveredAt = getRecoveryTime(context, incident, live);
  if (incident.recoveredAt === null && recoveredAt !== null) recordUnhealthyPeriod(state, incident, recoveredAt);
  if (incident.recoveredAt !== null && recoveredAt === null) {
    const changeTimes = state.alarms.filter(({ value }) => value !== 'OK').map(({ since }) => since);
    incident.unhealthySince = Math.max(incident.recoveredAt, Math.min(now, ...changeTimes));
  }
  incident.recoveredAt = recoveredAt;
}

/** Decides once, when the release is first seen replaced. One that had recovered by then was not failing. */
function updateSuspect({ confirmed }: ServiceState, incident: Incident): void {
  const onsetRelease = confirmed.find(({ release }) => release === incident.onsetRelease);
  if (!onsetRelease || onsetRelease.lastLiveAt === null) return;
  onsetRelease.suspect ||= onsetRelease.lastLiveAt < (incident.recoveredAt ?? Number.POSITIVE_INFINITY);
  incident.onsetRelease = null;
}

function updateBlockers(context: ReconcileContext, incident: Incident): void {
  const { state, fleet, policy, now } = context;
  const paused = isPaused(state, fleet, now);
  if (incident.escalationCause === 'paused' && !paused) incident.escalationCause = null;
  if (incident.blockedBy === 'suppressed' && !isSuppressed(state, policy, now)) incident.blockedBy = null;
  const isOverdue = incident.recoveredAt === null && now - getDeadlineStart(incident) >= PAUSED_PAGE_AFTER_MS;
  if (paused && isOverdue && !isSilenced(state, policy, now)) escalateIncident(context, 'paused');
}

export function updateIncident(context: ReconcileContext, live: LiveRelease): void {
  const { state, policy, now } = context;
  if (!state.incident && isUnhealthy(state, policy, now)) openIncident(context, live);
  const { incident } = state;
  if (!incident) return;
  updateRecovery(context, incident, live);
  const { recoveredAt } = incident;
  const hasEnded = recoveredAt !== null && now - recoveredAt >= getVerifyMs(state, policy) && !state.attempt;
  updateSuspect(state, incident);
  if (hasEnded || live.scaledToZero) closeIncident(context, incident, live.scaledToZero ? null : recoveredAt);
  else updateBlockers(context, incident);
}
