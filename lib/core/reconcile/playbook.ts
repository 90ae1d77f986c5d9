import { supportsAction } from '../../targets/definitions.ts';
import {
  countRestartsInWindow,
  doesFailurePredate,
  getAlarmLagMs,
  getUnsilencedAlarms,
  getVerifyMs,
  isCandidate,
  isCrashing,
  isUnhealthy,
} from '../health/health.ts';
import { getFallbackRelease, isDeployable } from '../health/rollback-target.ts';
import type { Action } from '../model/proposal.ts';
import { TRIAGE } from '../model/proposer.ts';
import type { EscalationCause, Incident, LiveRelease } from '../model/state.ts';
import { hasPendingApproval } from './approval-requests.ts';
import type { ReconcileContext } from './context.ts';
import { escalateIncident } from './incident.ts';
import { updatePaging } from './paging.ts';
import { applyDecision, evaluateProposal, isTransientDenial } from './proposals.ts';

export type PlaybookStep =
  { readonly action: Action; readonly target: string } | { readonly escalate: EscalationCause };

function hasRestartBudget({ state, policy, now }: ReconcileContext): boolean {
  return countRestartsInWindow(state.restartTimes, policy, now) < policy.restartBudget;
}

function canRestart(context: ReconcileContext, incident: Incident): boolean {
  const { policy } = context;
  return (
    supportsAction(policy, 'restart') && policy.restart !== 'never' && !incident.rolledBack && hasRestartBudget(context)
  );
}

/** Someone else's deployment may be the fix, until it has rolled out and `verify` has elapsed. */
function isAwaitingExternalFix({ state, policy, now }: ReconcileContext, live: LiveRelease): boolean {
  // The first deployment that the gate sees is not a change.
  if (live.startedByGate || live.previousDeploymentId === null || live.failed) return false;
  // Whoever reverts may have acted before the first breaching period ended.
  const latestFixOnset = live.latestFixOnset + (live.rolledBackFrom === null ? 0 : getAlarmLagMs(state));
  const isBlamed =
    isCandidate(state) && state.confirmed.length > 0 && !doesFailurePredate(state, policy, now, latestFixOnset);
  return !isBlamed && (live.rolledOutAt === null || now - live.rolledOutAt < getVerifyMs(state, policy));
}

/** The rollback target of a failing release, unless restarts come first. */
function selectRollbackTarget(context: ReconcileContext, live: LiveRelease, incident: Incident): string | undefined {
  const { state, policy, now } = context;
  const mayRestart = canRestart(context, incident) && live.failedTaskIds.length === 0 && !live.failed;
  if (isCandidate(state)) {
    const restartsFirst =
      mayRestart && live.rolledOutAt !== null && incident.restartCount < policy.restartsBeforeRollback;
    return restartsFirst ? undefined : state.confirmed[0]?.release;
  }
  const fallback = policy.rollback === 'never' || incident.rolledBack ? null : getFallbackRelease(state, policy, now);
  if (!fallback || !isDeployable(fallback.availability)) return undefined;
  return mayRestart && incident.restartCount === 0 ? undefined : fallback.release;
}

/** What the playbook would do now, from AWS's structured facts alone. */
export function getNextStep(context: ReconcileContext): PlaybookStep | null {
  const { state, policy, now } = context;
  const { live, incident } = state;
  if (!policy.playbook || !live || !incident || incident.escalationCause || state.attempt) return null;
  if (hasPendingApproval(state) || !isUnhealthy(state, policy, now) || now < (incident.retryAt ?? now)) return null;

  const crashing = isCrashing(state, policy, now);
  if (!crashing) {
    if (live.warmingUp || isAwaitingExternalFix(context, live)) return null;
    const alarms = getUnsilencedAlarms(state);
    const isInherited = alarms.length > 0 && alarms.every(({ since }) => since <= state.protectedAt);
    if (isInherited && incident.resumedAt === null) return { escalate: 'inherited' };
  }
  const rollbackTarget = selectRollbackTarget(context, live, incident);
  if (rollbackTarget !== undefined) return { action: 'rollback', target: rollbackTarget };
  // A rollback replaces every task, so a restart has nothing to add.
  if (incident.rolledBack) return { escalate: 'rollback_ineffective' };
  if (crashing) return { escalate: isCandidate(state) ? 'nothing_confirmed' : 'crash_loop' };
  // A budget that refills as fast as it is spent would otherwise restart without end.
  if (hasRestartBudget(context) && incident.restartCount >= policy.restartBudget)
    return { escalate: 'restarts_failed' };
  return { action: 'restart', target: live.release };
}

function runStep(context: ReconcileContext, incident: Incident, step: PlaybookStep): void {
  if ('escalate' in step) {
    escalateIncident(context, step.escalate);
    return;
  }
  const input = { proposer: TRIAGE, request: step, source: TRIAGE.name, note: null, approval: null };
  const evaluation = evaluateProposal(context, input);
  const rule = evaluation.decision === 'deny' ? evaluation.rule : null;
  // `unsupported` is the earlier rule, but a silenced alarm must not escalate on any target.
  const denial = rule === 'unsupported' && evaluation.facts?.suppressed ? 'suppressed' : rule;
  const isTransient = isTransientDenial({ ...evaluation, rule: denial });
  if (isTransient && denial === incident.blockedBy) return;
  incident.blockedBy = isTransient ? denial : null;
  applyDecision(context, evaluation);
  if (denial !== null && !isTransient) escalateIncident(context, denial);
}

/** Takes the playbook's next step, if there is one, and then sends the page that is due. */
export function runPlaybook(context: ReconcileContext): void {
  const step = getNextStep(context);
  if (step && context.state.incident) runStep(context, context.state.incident, step);
  updatePaging(context);
}
