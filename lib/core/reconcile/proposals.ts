// Evaluating a proposal changes nothing. Applying its decision records it, and starts the action or requests an approval.

import { type EvaluationInput, evaluateRules, RULES_VERSION } from '../decision/evaluate.ts';
import { TRANSIENT_DENIAL_RULES } from '../decision/rules.ts';
import { ACTION_TTL_MS } from '../model/action-request.ts';
import { getTarget, MAX_RESTART_BUDGET, type Policy } from '../model/policy.ts';
import { type Action, isAction, type Request } from '../model/proposal.ts';
import { formatProposer, type Proposer } from '../model/proposer.ts';
import type { LedgerEventOfType } from '../model/record.ts';
import type { ApprovalRequest, LiveRelease } from '../model/state.ts';
import { recordOutcome } from './action-tracking.ts';
import { requestApproval } from './approval-requests.ts';
import { appendEvent, getNextRecordId, type ReconcileContext, type ServiceContext } from './context.ts';
import { buildDecisionFacts } from './decision-facts.ts';
import { revokeReleases } from './release-history.ts';
import { countAction, isReleasedByStorm } from './storm.ts';
import { moveNoteToEvidence, toRecordedLabel } from './untrusted-text.ts';

export interface ProposalInput {
  readonly proposer: Proposer;
  readonly request: Request;
  readonly source: string | null;
  readonly note: string | null;
  readonly approval: LedgerEventOfType<'decision'>['approval'];
  readonly internalNames?: readonly string[];
}

/** A decision that is not yet recorded, and so has no id. */
export type Evaluation = Omit<LedgerEventOfType<'decision'>, 'id'>;

function evaluateRequest(
  input: ProposalInput,
  scope: Pick<EvaluationInput, 'service' | 'facts' | 'now'>,
  policy: Policy | null,
): Evaluation {
  const { proposer, request, source, note, approval, internalNames = [] } = input;
  const { action, target } = request;
  const { facts } = scope;
  const toLabel = (label: string | null): string | null =>
    label === null ? null : toRecordedLabel(label, proposer, internalNames);
  const knownReleases = [facts?.live, facts?.confirmed, facts?.previous?.release];
  const approved = approval?.reasons ?? null;
  return {
    type: 'decision',
    ...evaluateRules({ ...scope, proposer, request, approved, rulesVersion: RULES_VERSION }, policy),
    action: isAction(action) ? action : toLabel(action),
    target: knownReleases.includes(target) ? target : toLabel(target),
    proposer,
    source: toLabel(source),
    note,
    approval,
    shadow: policy?.mode === 'shadow',
    rulesVersion: RULES_VERSION,
    facts,
  };
}

export function evaluateProposal(context: ReconcileContext, input: ProposalInput): Evaluation {
  const { service, now, state, policy } = context;
  const facts = state.live && buildDecisionFacts(context, state.live, input.request);
  return evaluateRequest(input, { service, now, facts }, policy);
}

/** For a proposal that names no protected service. The result is always a denial. */
export function evaluateUnscopedProposal(input: ProposalInput, now: number): Evaluation {
  return evaluateRequest(input, { service: '', now, facts: null }, null);
}

/** The same proposal may be allowed later, with no change by an operator. */
export function isTransientDenial({ rule, facts }: Evaluation): boolean {
  // Lambda sets alias weights by itself while it provisions concurrency for a new version.
  return (
    rule !== null &&
    (TRANSIENT_DENIAL_RULES.includes(rule) || (rule === 'unsupported' && facts?.obstacle === 'weighted'))
  );
}

/** The release confirmed before `release` becomes the rollback target. */
export function revokeConfirmation(context: ServiceContext, release: string, by: string): void {
  const { live } = context.state;
  revokeReleases(context.state, [release]);
  if (live?.release === release) live.revoked = true;
  appendEvent(context, { type: 'operator', operation: 'revoke', by, detail: release });
}

function startAction(context: ReconcileContext, live: LiveRelease, id: string, action: Action, release: string): void {
  const { state, policy, service, now } = context;
  const { incident } = state;
  const isShadow = policy.mode === 'shadow';
  state.attempt = { id, action, release, at: now, stage: isShadow ? 'shadow' : 'in_flight' };
  if (action === 'restart') state.restartTimes = [...state.restartTimes, now].slice(-MAX_RESTART_BUDGET);
  if (incident) {
    incident.actionCount += 1;
    if (action === 'restart') incident.restartCount += 1;
  }
  if (isShadow) return;
  if (!isReleasedByStorm(context, action)) countAction(context, action);
  if (incident) incident.storm = null;
  state.lastActions[action] = { id, result: 'started' };
  context.actionRequest = {
    v: 1,
    id,
    service,
    action,
    release,
    target: getTarget(policy),
    role: policy.executorRole,
    replaces: live.deployment,
    expiresAt: now + ACTION_TTL_MS,
  };
}

export interface SubmitResult {
  readonly decision: LedgerEventOfType<'decision'>;
  /** The id of the approval request that is now open. */
  readonly pendingApprovalId: string | null;
}

/** `incidentId` is the incident that the evaluation saw, which a tainted proposal's context does not itself open. */
export function applyDecision(
  context: ReconcileContext,
  evaluation: Evaluation,
  incidentId: string | undefined = context.state.incident?.id,
): SubmitResult {
  const { state } = context;
  const { decision, action, target, facts, proposer, reasons, approval, note } = evaluation;
  const isAllowed = decision === 'allow';
  if (isAllowed && state.attempt) recordOutcome(context, state.attempt, 'superseded');
  if (isAllowed && facts && reasons.includes('confirmed_release') && !evaluation.shadow)
    revokeConfirmation(context, facts.live, approval?.by ?? formatProposer(proposer));
  const id = getNextRecordId(context);
  let request: ApprovalRequest | undefined;
  if (isAction(action) && target !== null && facts) {
    if (isAllowed && state.live) startAction(context, state.live, id, action, target);
    if (decision === 'confirm') {
      const sources = (proposer.role === 'advisor' && state.diagnosis?.sources) || [];
      const binding = { release: facts.live, incident: incidentId ?? null };
      request = requestApproval(context, { id, proposer, action, target, ...binding, reasons, note, sources });
    }
  }
  const recorded = moveNoteToEvidence(context, { id, ...evaluation });
  appendEvent(context, recorded, incidentId);
  return { decision: recorded, pendingApprovalId: request?.id ?? null };
}
