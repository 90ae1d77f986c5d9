// The operator's commands. Each is recorded with its caller.

import { formatTimestamp } from '../../common/duration.ts';
import { getActivePause } from '../health/health.ts';
import { getActiveHolds } from '../health/rollback-target.ts';
import { ApiError } from '../model/api-error.ts';
import { isTainted } from '../model/proposer.ts';
import type { LedgerEventOfType } from '../model/record.ts';
import type { ApprovalRequest, Pause } from '../model/state.ts';
import { hasPendingApproval, removeApprovalRequest } from './approval-requests.ts';
import {
  appendEvent,
  appendFleetEvent,
  type FleetContext,
  type ReconcileContext,
  type ServiceContext,
} from './context.ts';
import { escalateIncident } from './incident.ts';
import {
  applyDecision,
  evaluateProposal,
  isTransientDenial,
  revokeConfirmation,
  type SubmitResult,
} from './proposals.ts';
import { endStorm } from './storm.ts';

/** A newer hold covers every release that an older one does, so dropping the oldest loses only its reason. */
const MAX_HOLD_COUNT = 10;

function createOperatorEvent(
  operation: string,
  by: string,
  detail: string | null = null,
): LedgerEventOfType<'operator'> {
  return { type: 'operator', operation, by, detail };
}

function getApprovalRequest({ state }: ReconcileContext, id: string): ApprovalRequest {
  const request = state.approvalRequests.find((open) => open.id === id);
  if (request) return request;
  throw new ApiError('refused', `${id} is not waiting: it was answered, it lapsed, or its release or incident changed`);
}

/** Evaluates the rules again on fresh facts: a denial stands, and a new reason needs a new approval. */
export function approveRequest(context: ReconcileContext, id: string, by: string): SubmitResult {
  const { state } = context;
  const request = getApprovalRequest(context, id);
  const { proposer, action, target, reasons, note } = request;
  const approval = { of: id, by, reasons };
  const evaluation = evaluateProposal(context, { proposer, request: { action, target }, source: null, note, approval });
  if (isTransientDenial(evaluation)) return { ...applyDecision(context, evaluation), pendingApprovalId: id };
  removeApprovalRequest(state, request);
  // With a new reason it is a new request, although its key has just been closed.
  if (evaluation.decision === 'confirm' && isTainted(proposer)) state.incident?.closedApprovalKeys.pop();
  return applyDecision(context, evaluation);
}

export function rejectRequest(context: ReconcileContext, id: string, by: string, reason: string | null): void {
  const request = getApprovalRequest(context, id);
  removeApprovalRequest(context.state, request);
  appendEvent(context, createOperatorEvent('reject', by, reason ? `${id}: ${reason}` : id));
  if (request.proposer.role === 'triage') escalateIncident(context, 'rejected');
}

function createPauseEvent({ by, reason, until }: Pause): LedgerEventOfType<'operator'> {
  return createOperatorEvent('pause', by, until === null ? reason : `${reason} (until ${formatTimestamp(until)})`);
}

export function pauseService(context: ServiceContext, pause: Pause): void {
  context.state.pause = pause;
  appendEvent(context, createPauseEvent(pause));
}

export function pauseFleet(context: FleetContext, pause: Pause): void {
  context.fleet.pause = pause;
  appendFleetEvent(context, createPauseEvent(pause));
}

/** Ends a pause, and returns the incident to the playbook, which pages again if it cannot cure the failure. */
export function resumeService(context: ServiceContext, by: string): void {
  const { state, fleet, now } = context;
  state.pause = null;
  if (state.incident) {
    const playbookReset = {
      escalationCause: null,
      failedActionCount: 0,
      retryAt: null,
      restartCount: 0,
      rolledBack: false,
    };
    const pagingReset = { resumedAt: now, actionCount: 0, backoffUntil: 0, page: null, queuedPage: null };
    // With an approval request open, the playbook has nothing new to try, and its page still stands.
    Object.assign(state.incident, playbookReset, hasPendingApproval(state) ? { resumedAt: now } : pagingReset);
  }
  appendEvent(
    context,
    createOperatorEvent('resume', by, getActivePause(fleet.pause, now) && 'the fleet is still paused'),
  );
}

/** Ends the fleet's pause and its storms. The held actions may run, and do not count toward the next storm. */
export function resumeFleet(context: FleetContext, by: string): void {
  const { fleet } = context;
  appendFleetEvent(context, createOperatorEvent('resume', by));
  fleet.pause = null;
  fleet.recentActions = fleet.recentActions.filter(
    ({ action }) => !fleet.storms.some((storm) => storm.action === action),
  );
  for (const storm of fleet.storms) endStorm(context, storm);
}

export function resetBudget(context: ServiceContext, by: string): void {
  const { state } = context;
  state.restartTimes = [];
  if (state.incident) state.incident.restartCount = 0;
  appendEvent(context, createOperatorEvent('reset-budget', by));
}

/** Marks a boundary between every release so far and all later ones. */
export function holdRollbacks(context: ServiceContext, by: string, reason: string): void {
  const { state } = context;
  const releases = state.releaseHistory.map(({ release }) => release);
  state.rollbackHolds = [...state.rollbackHolds, { by, reason, releases }].slice(-MAX_HOLD_COUNT);
  appendEvent(context, createOperatorEvent('hold-rollback', by, reason));
}

/** Lifts the holds on the rollback target. If it has none, lifts those between earlier releases. */
export function liftHolds(context: ServiceContext, by: string): void {
  const { state } = context;
  const activeHolds = getActiveHolds(state);
  state.rollbackHolds = state.rollbackHolds.filter((hold) => activeHolds.length > 0 && !activeHolds.includes(hold));
  appendEvent(context, createOperatorEvent('lift-hold', by));
}

export function revokeRelease(context: ServiceContext, release: string, by: string): void {
  if (!context.state.confirmed.some((confirmed) => confirmed.release === release))
    throw new ApiError('refused', `${release} is not a confirmed release`);
  revokeConfirmation(context, release, by);
}
