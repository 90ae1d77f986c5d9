// Tracks an allowed action to its result. A call with an unknown result is resolved from the target, and never resent.

import { MINUTE_MS } from '../../common/duration.ts';
import { MAX_LABEL_LENGTH, sanitizeText } from '../../common/sanitize.ts';
import { getHealthySince, getVerifyMs, isCrashing } from '../health/health.ts';
import { ACTION_TTL_MS } from '../model/action-request.ts';
import type { ExecutionResult } from '../model/observation.ts';
import type { ActionResult, Attempt, LiveRelease } from '../model/state.ts';
import { appendEvent, type ReconcileContext, type ServiceContext } from './context.ts';
import { escalateIncident } from './incident.ts';
import { uncountAction } from './storm.ts';

/** The action request's lifetime, plus time for its call to finish and to show on the target. */
const LOST_AFTER_MS = ACTION_TTL_MS + MINUTE_MS;
const MAX_FAILED_ACTION_COUNT = 2;
/** The delay before a retry is this fraction of the incident's age, so that a long fault causes few records. */
const RETRY_DELAY_FRACTION = 0.1;
const MAX_RETRY_DELAY_MS = 15 * MINUTE_MS;

export function recordOutcome(
  context: ServiceContext,
  attempt: Attempt,
  result: ActionResult,
  detail: string | null = null,
): void {
  const { state } = context;
  const { id, action, release } = attempt;
  state.attempt = result === 'started' ? { ...attempt, stage: 'verifying' } : null;
  if (attempt.stage === 'shadow') return;
  state.lastActions[action] = { id, result };
  appendEvent(context, { type: 'outcome', of: id, action, release, result, detail });
  if (result !== 'started' || !state.incident) return;
  state.incident.retryAt = null;
  state.incident.rolledBack ||= action === 'rollback';
}

function refundRestart({ state }: ReconcileContext, attempt: Attempt): void {
  state.restartTimes = state.restartTimes.filter((at) => at !== attempt.at);
  if (state.incident) state.incident.restartCount = Math.max(0, state.incident.restartCount - 1);
}

function checkPendingCall(context: ReconcileContext, attempt: Attempt, report: ExecutionResult | undefined): void {
  const { state, now } = context;
  const isRejected = report?.result === 'refused' || report?.result === 'deferred';
  if (!isRejected && now - attempt.at < LOST_AFTER_MS) return;
  const detail =
    report && report.result !== 'sent' ? sanitizeText(report.detail, MAX_LABEL_LENGTH, context.internalNames) : null;
  recordOutcome(context, attempt, isRejected ? 'refused' : 'lost', detail);
  uncountAction(context, attempt.action);
  // Throttling can also stop the executor's report. The action request has expired and the target is unchanged, so nothing ran.
  if (attempt.action === 'restart' && (isRejected || !report)) refundRestart(context, attempt);
  const { incident } = state;
  if (!incident) return;
  incident.retryAt = now + Math.min(MAX_RETRY_DELAY_MS, Math.floor((now - incident.openedAt) * RETRY_DELAY_FRACTION));
  if (report?.result === 'refused' && ++incident.failedActionCount >= MAX_FAILED_ACTION_COUNT)
    escalateIncident(context, 'action_failed', detail);
}

function verifyAction(context: ReconcileContext, attempt: Attempt, live: LiveRelease): void {
  const { state, policy, now } = context;
  const isShadow = attempt.stage === 'shadow';
  const verifyFrom = isShadow ? attempt.at : live.rolledOutAt;
  const hasFailed = !isShadow && (live.failed || isCrashing(state, policy, now));
  // `verify` elapses in full even if the alarms are OK: a lagging alarm may be about to report the earlier failure.
  if (!hasFailed && !live.scaledToZero && (verifyFrom === null || now - verifyFrom < getVerifyMs(state, policy)))
    return;
  const isHealthy = !hasFailed && getHealthySince(state) !== null;
  recordOutcome(context, attempt, live.scaledToZero ? 'superseded' : isHealthy ? 'verified' : 'ineffective');
  if (isHealthy || live.scaledToZero || !state.incident) return;
  state.incident.lastFailureAt = now;
  if (isShadow) escalateIncident(context, 'shadow');
}

export function updateActionAttempt(
  context: ReconcileContext,
  live: LiveRelease,
  isNewDeployment: boolean,
  report: ExecutionResult | undefined,
): void {
  const { attempt } = context.state;
  if (!attempt) return;
  if (isNewDeployment) recordOutcome(context, attempt, live.startedByGate ? 'started' : 'superseded');
  else if (attempt.stage === 'in_flight') checkPendingCall(context, attempt, report);
  else verifyAction(context, attempt, live);
}
