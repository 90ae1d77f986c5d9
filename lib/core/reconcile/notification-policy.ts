// Which of a service's events send a notice, and which of those page.

import { getFiringAlarms } from '../health/health.ts';
import type { Notice } from '../model/notice.ts';
import type { Action } from '../model/proposal.ts';
import { isTainted } from '../model/proposer.ts';
import type { LedgerEventOfType, StateEvent } from '../model/record.ts';
import type { PageReason, ServiceState } from '../model/state.ts';

/** One service in a merged page: the reason of its queued page, or the cause of its error. */
export interface MergedPageEntry {
  readonly service: string;
  readonly reason?: PageReason;
  readonly stormAction?: Action | null;
  readonly cause?: string;
}

export interface Notification {
  readonly kind: Notice['kind'];
  readonly page: boolean;
  readonly entries?: readonly MergedPageEntry[];
}

const createNotification = (kind: Notice['kind'], page = false): Notification => ({ kind, page });

function classifyApprovalRequest(
  state: ServiceState,
  decision: LedgerEventOfType<'decision'>,
): Notification | undefined {
  if (!state.approvalRequests.some(({ id }) => id === decision.id)) return undefined;
  const isHeldByStorm = decision.reasons.includes('storm');
  // Operators have already been asked, for the service or for the fleet.
  if (
    isTainted(decision.proposer) &&
    (isHeldByStorm || state.approvalRequests.some(({ proposer }) => !isTainted(proposer)))
  )
    return undefined;
  // The storm's page names the service. A notice is needed only if the last one said that the gate was acting.
  return isHeldByStorm && !state.incident?.notified ? undefined : createNotification('confirm');
}

function classifyDecision(state: ServiceState, decision: LedgerEventOfType<'decision'>): Notification | undefined {
  const isPlaybook = decision.proposer.role === 'triage';
  if (decision.decision === 'confirm') return classifyApprovalRequest(state, decision);
  if (decision.decision === 'deny')
    return isPlaybook && decision.rule === 'paused' && !decision.facts?.suppressed
      ? createNotification('held')
      : undefined;
  if (decision.shadow) return createNotification('shadow');
  // A retry is reported when it reaches the target.
  return isPlaybook && !decision.approval && isRetrying(state) ? undefined : createNotification('acted');
}

function isRetrying({ incident }: ServiceState): boolean {
  return (incident?.retryAt ?? null) !== null;
}

function classifyOutcome(state: ServiceState, { result }: LedgerEventOfType<'outcome'>): Notification | undefined {
  if (isRetrying(state)) return result === 'started' ? createNotification('acted') : undefined;
  return result === 'refused' || result === 'lost' ? createNotification('failed') : undefined;
}

function getPageKind(state: ServiceState, reason: PageReason): Notice['kind'] {
  if (reason === 'redeployed' || reason === 'slow_rollout') return 'acted';
  if (state.approvalRequests.some(({ proposer }) => proposer.role === 'triage')) return 'confirm';
  return state.incident?.escalationCause ? 'escalated' : 'failing';
}

export function classifyNotification(state: ServiceState, event: StateEvent): Notification | undefined {
  const { incident } = state;
  switch (event.type) {
    case 'decision':
      return classifyDecision(state, event);
    case 'outcome':
      return classifyOutcome(state, event);
    case 'paged':
      return event.merged ? undefined : createNotification(getPageKind(state, event.reason), true);
    case 'escalated':
      // Before any other notice, the page reports it. During a backoff, a flapping alarm would send one for each flap.
      return incident?.notified ? createNotification('escalated') : undefined;
    case 'closed':
      if (!incident?.notified || event.reason === 'policy_removed') return undefined;
      return createNotification(event.reason ? 'warning' : 'healed');
    case 'held':
    case 'reverted':
      return createNotification(event.type);
    case 'blind':
      return event.cause ? createNotification('failed', true) : undefined;
    case 'removed':
      return createNotification('removed', incident?.recoveredAt === null);
    case 'overdue':
      return createNotification('warning');
    case 'standing':
      // During a failure, the escalation or the approval request that follows reports this.
      return event.standing === 'available' || getFiringAlarms(state).length > 0
        ? undefined
        : createNotification('warning');
    default:
      return undefined;
  }
}
