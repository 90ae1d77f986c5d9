// The text of a service's notices: a headline, the facts of its incident, and the commands to run next.

import { formatDuration, formatTimestamp } from '../common/duration.ts';
import { getActivePause, getFiringAlarms, isCandidate } from '../core/health/health.ts';
import { getCrossedHolds, getFallbackRelease } from '../core/health/rollback-target.ts';
import type { Notice } from '../core/model/notice.ts';
import type { LedgerEvent, LedgerEventOfType } from '../core/model/record.ts';
import type { ApprovalRequest, EscalationCause, ServiceState } from '../core/model/state.ts';
import type { EventSnapshot } from '../core/reconcile/context.ts';
import type { Notification } from '../core/reconcile/notification-policy.ts';
import { formatAction, formatEvent, formatRule } from './events.ts';
import { formatDelayReason, formatEscalationReason, PAGE_REASONS } from './reasons.ts';

export interface NoticeInput extends EventSnapshot {
  readonly service: string;
  readonly now: number;
  readonly entry: LedgerEvent;
  readonly notification: Notification;
}

interface NoticeTemplate {
  /** Follows the service's name in the subject: at most 22 characters. */
  readonly headline: string;
  /** The first sentence, after the service's name. Default: `formatEvent(entry)`. */
  readonly summary?: string;
  readonly advice?: readonly string[];
  /** Default: `healgate status SERVICE`. */
  readonly commands?: readonly string[];
}

const DRIFT_ADVICE =
  'CloudFormation or Terraform still believes in the bad release, and the next deploy may bring it back. Revert or fix it at its source.';
const ESCALATION_ADVICE =
  'The gate takes no further action of its own until the incident closes, a new release arrives or it is resumed.';
const DOCTOR_COMMANDS = ['healgate doctor'];

const FIXED_TEMPLATES: Partial<Record<LedgerEvent['type'], NoticeTemplate>> = {
  closed: { headline: 'incident closed' },
  held: { headline: 'not being healed' },
  reverted: { headline: 'was reverted' },
  removed: { headline: 'no longer protected', commands: ['healgate status'] },
  overdue: { headline: 'release not confirmed' },
  standing: { headline: 'rollback at risk', commands: DOCTOR_COMMANDS },
};

function getEscalationCommands({ state, fleet, policy, service, now }: NoticeInput, cause: EscalationCause): string[] {
  const status = `healgate status ${service}`;
  const resume = `healgate resume ${service}`;
  const propose = `healgate propose ${service}`;
  if (getActivePause(fleet.pause, now)) return [status, `healgate resume --fleet && ${resume}`];
  if (getActivePause(state.pause, now)) return [status, resume];
  if (cause === 'restart_budget') return [status, `healgate reset-budget ${service} && ${resume}`];
  if (cause === 'target_unavailable' || cause === 'action_failed') return [status, 'healgate doctor'];
  if (cause === 'inherited' || cause === 'paused' || cause === 'restarts_failed') return [status, resume];
  if (cause !== 'unanswered') return [status];
  if (policy && getFallbackRelease(state, policy, now))
    return [status, `healgate revoke ${service} && ${propose} rollback`];
  return [status, `${propose} ${isCandidate(state) && state.confirmed.length > 0 ? 'rollback' : 'restart'}`];
}

function buildEscalationTemplate(input: NoticeInput, cause: EscalationCause): NoticeTemplate {
  return { headline: 'needs a person', advice: [ESCALATION_ADVICE], commands: getEscalationCommands(input, cause) };
}

function buildApprovalTemplate(
  { service, now }: NoticeInput,
  { id, action, expiresAt }: ApprovalRequest,
): NoticeTemplate {
  return {
    headline: `approve ${action}?`,
    advice: expiresAt === null ? [] : [`The request expires in ${formatDuration(expiresAt - now)}.`],
    commands: [`healgate approve ${id}`, `healgate reject ${id}`, `healgate status ${service}`],
  };
}

function buildActionTemplate(action: string | null): NoticeTemplate {
  return action === 'rollback' ? { headline: 'rolling back', advice: [DRIFT_ADVICE] } : { headline: 'restarting' };
}

function buildDecisionTemplate(input: NoticeInput, decision: LedgerEventOfType<'decision'>): NoticeTemplate {
  const request = input.state.approvalRequests.find(({ id }) => id === decision.id);
  if (request) return buildApprovalTemplate(input, request);
  if (decision.decision === 'deny') return { headline: 'not being healed' };
  return decision.shadow ? { headline: `would ${decision.action}` } : buildActionTemplate(decision.action);
}

function buildPageTemplate(input: NoticeInput, { reason }: LedgerEventOfType<'paged'>): NoticeTemplate {
  const { state, policy, notification, now } = input;
  const { attempt, incident } = state;
  const request = state.approvalRequests.find(({ proposer }) => proposer.role === 'triage');
  const failureText = `failing, and ${PAGE_REASONS[reason]}`;
  if (notification.kind === 'acted' && attempt) {
    const summary = `${failureText}; the gate started a ${formatAction(attempt.action, attempt.release)}`;
    const template = { ...buildActionTemplate(attempt.action), summary };
    return reason === 'redeployed' ? { ...template, headline: 'rolling back again' } : template;
  }
  if (request) return { ...buildApprovalTemplate(input, request), summary: failureText };
  const cause = incident?.escalationCause;
  if (!policy || !cause)
    return {
      headline: 'is failing',
      summary: policy ? `${failureText}: ${formatDelayReason(state, policy)}` : failureText,
    };
  const summary = `${failureText}: ${formatEscalationReason(cause, state, policy, now)}${incident?.escalationDetail ? `: ${incident.escalationDetail}` : ''}`;
  const template = { ...buildEscalationTemplate(input, cause), summary };
  return reason === 'reminder' ? { ...template, headline: 'still needs a person' } : template;
}

function buildTemplate(input: NoticeInput): NoticeTemplate {
  const { entry } = input;
  switch (entry.type) {
    case 'decision':
      return buildDecisionTemplate(input, entry);
    case 'paged':
      return buildPageTemplate(input, entry);
    case 'escalated':
      return buildEscalationTemplate(input, entry.cause);
    case 'outcome':
      return entry.result === 'started'
        ? buildActionTemplate(entry.action)
        : { headline: `${entry.action} failed`, commands: DOCTOR_COMMANDS };
    default:
      return FIXED_TEMPLATES[entry.type] ?? { headline: 'cannot be healed', commands: DOCTOR_COMMANDS };
  }
}

function formatApprovalRequest(state: ServiceState, request: ApprovalRequest, entry: LedgerEvent): string[] {
  const { id, proposer, action, target, reasons } = request;
  const line = `Waiting as ${id}: ${proposer.name}'s ${formatAction(action, target)}, since ${reasons.map(formatRule).join('; ')}.`;
  const holds = reasons.includes('rollback_held') ? getCrossedHolds(state, target) : [];
  return [
    ...(entry.type === 'decision' && entry.id === id ? [] : [line]),
    ...holds.map(({ by, reason }) => `The rollback to ${target} crosses a hold by ${by}: ${JSON.stringify(reason)}.`),
  ];
}

function formatIncident({ state, now, entry }: NoticeInput): string[] {
  const { live, incident, confirmed } = state;
  if (!live || !incident || entry.type === 'closed') return [];
  const rollbackSuffix =
    incident.rolledBack && live.rolledBackFrom ? `, after a rollback from ${live.rolledBackFrom}` : '';
  return [
    `Incident ${incident.id} began ${formatDuration(now - incident.since)} ago, at ${formatTimestamp(incident.since)}.`,
    `Live release: ${live.release}${rollbackSuffix}. Last confirmed: ${confirmed[0]?.release ?? 'none'}.`,
    ...getFiringAlarms(state).map(({ name }) => `Alarm ${name} is firing.`),
    ...(live.failedTaskIds.length > 0 ? [`Exits of this release: ${live.failedTaskIds.length}.`] : []),
  ];
}

export function buildServiceNotice(input: NoticeInput): Notice {
  const { service, state, now, entry, notification } = input;
  const {
    headline,
    summary = formatEvent(entry),
    advice = [],
    commands = [`healgate status ${service}`],
  } = buildTemplate(input);
  const requests = entry.type === 'closed' ? [] : state.approvalRequests;
  return {
    v: 1,
    at: now,
    service,
    services: [service],
    kind: notification.kind,
    page: notification.page,
    key: state.incident?.id ?? service,
    subject: `healgate: ${service} ${headline}`,
    lines: [
      `${service}: ${summary}.`,
      ...formatIncident(input),
      ...requests.flatMap((request) => formatApprovalRequest(state, request, entry)),
      ...advice,
    ],
    next: [...commands],
    ...(state.diagnosis?.outcome === 'diagnosed' && { diagnosisId: state.diagnosis.id }),
  };
}

export function formatDiagnosisLine(summary: string): string {
  return `The advisor read untrusted logs, and says: ${JSON.stringify(summary)}`;
}
