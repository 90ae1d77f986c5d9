// An approval request asks an operator to allow an action. It holds no lock and spends no budget.

import { MINUTE_MS } from '../../common/duration.ts';
import { isTainted } from '../model/proposer.ts';
import type { ApprovalEndReason } from '../model/record.ts';
import type { ApprovalRequest, ServiceState } from '../model/state.ts';
import { appendEvent, type ReconcileContext, type ServiceContext } from './context.ts';
import { escalateIncident } from './incident.ts';
import { isInStorm, isReleasedByStorm, startStorm } from './storm.ts';

export const APPROVAL_TTL_MS = 30 * MINUTE_MS;

/** Requests with the same key are duplicates. `incident.closedApprovalKeys` stores these, so the format is fixed. */
function getApprovalKey({ proposer, action, target, release }: ApprovalRequest): string {
  return [proposer.name, action, target, release].join(' ');
}

/** A request from the playbook or an operator is open. A tainted one must not block the playbook. */
export function hasPendingApproval(state: ServiceState): boolean {
  return state.approvalRequests.some(({ proposer }) => !isTainted(proposer));
}

/** Adds the request unless it is a duplicate. Returns the request that is open, if one is. */
export function requestApproval(
  context: ReconcileContext,
  fields: Omit<ApprovalRequest, 'at' | 'expiresAt'>,
): ApprovalRequest | undefined {
  const { state, now } = context;
  const { incident } = state;
  const isHeldByStorm = fields.proposer.role === 'triage' && fields.reasons.includes('storm');
  const request = { ...fields, at: now, expiresAt: isHeldByStorm ? null : now + APPROVAL_TTL_MS };
  const key = getApprovalKey(request);
  const duplicate = state.approvalRequests.find((open) => getApprovalKey(open) === key);
  if (duplicate || (incident?.id === request.incident && incident.closedApprovalKeys.includes(key))) return duplicate;
  state.approvalRequests.push(request);
  if (isHeldByStorm && incident) {
    if (!isInStorm(context, request.action)) startStorm(context, request.action);
    incident.storm = request.action;
  }
  return request;
}

export function removeApprovalRequest(state: ServiceState, request: ApprovalRequest): void {
  state.approvalRequests = state.approvalRequests.filter(({ id }) => id !== request.id);
  if (isTainted(request.proposer)) state.incident?.closedApprovalKeys.push(getApprovalKey(request));
}

export function endApprovalRequest(context: ServiceContext, request: ApprovalRequest, reason: ApprovalEndReason): void {
  removeApprovalRequest(context.state, request);
  appendEvent(context, { type: 'lapsed', of: request.id, reason });
}

function getEndReason(context: ReconcileContext, request: ApprovalRequest): ApprovalEndReason | null {
  const { state, now } = context;
  const { action, target, release, incident, proposer, reasons, expiresAt } = request;
  const targetIndex = state.confirmed.findIndex((confirmed) => confirmed.release === target);
  if (incident !== null && state.incident?.id !== incident) return 'incident_closed';
  if (state.live?.release !== release) return 'release_changed';
  if (action === 'rollback' && targetIndex !== 0 && !(targetIndex === 1 && reasons.includes('confirmed_release')))
    return 'target_changed';
  if (state.attempt && state.attempt.at >= request.at && !isTainted(proposer)) return 'action_taken';
  if (expiresAt === null) return isReleasedByStorm(context, action) ? 'storm_released' : null;
  return now >= expiresAt ? 'expired' : null;
}

export function expireApprovalRequests(context: ReconcileContext): void {
  const { state } = context;
  for (const request of state.approvalRequests) {
    const reason = getEndReason(context, request);
    if (reason === null) continue;
    endApprovalRequest(context, request, reason);
    if (request.expiresAt === null && reason !== 'storm_released' && state.incident) state.incident.storm = null;
    // Only the playbook's own request escalates. Otherwise untrusted text could stop the playbook.
    if (reason === 'expired' && request.proposer.role === 'triage' && state.incident?.recoveredAt === null)
      escalateIncident(context, 'unanswered');
  }
}
