// Formats the gate's responses. The results may quote untrusted text, which the caller must escape for display.

import type { OperationOutput } from '../api/operations.ts';
import type { PendingApproval, ServiceStatus, Status } from '../api/status.ts';
import { formatDuration } from '../common/duration.ts';
import type { LogSource } from '../core/model/diagnosis.ts';
import type { EscalationCause } from '../core/model/state.ts';
import { formatAction, formatRule } from './events.ts';
import { getText } from './lookup.ts';
import { ESCALATION_REASONS, NO_DIAGNOSIS_REASONS } from './reasons.ts';

export const formatCause = (cause: EscalationCause): string => `${getText(ESCALATION_REASONS, cause)} (${cause})`;

export const formatElapsed = (from: string, to: string): string => formatDuration(Date.parse(to) - Date.parse(from));

export function formatPause({ by, reason, until }: NonNullable<ServiceStatus['pause']>, now: string): string {
  return `${reason}; ${until ? `for another ${formatElapsed(now, until)}` : 'until resumed'}; by ${by}`;
}

export function formatFleetStatus({ fleet, at }: Status): string[] {
  return [
    ...(fleet.pause ? [`The fleet is paused: ${formatPause(fleet.pause, at)}`] : []),
    ...fleet.storms.map(
      ({ action, since }) => `A storm of ${action}s began ${formatElapsed(since, at)} ago: further ones are held`,
    ),
  ];
}

const formatSources = (sources: readonly LogSource[]): string =>
  sources
    .map(({ source, trust, lines }) => `${source} (${trust}, ${lines} ${lines === 1 ? 'line' : 'lines'})`)
    .join(', ');

export function formatDiagnosis({ outcome, by, summary, sources }: NonNullable<ServiceStatus['diagnosis']>): string {
  if (outcome !== 'diagnosed') return `none: ${getText(NO_DIAGNOSIS_REASONS, outcome)}`;
  return `untrusted: ${JSON.stringify(summary)}, by ${by} from ${formatSources(sources)}`;
}

/** Returns the lines that an operator sees before approving or rejecting `approval`. */
export function formatPendingApproval(approval: PendingApproval, now: string): string[] {
  const { id, proposer, tainted, action, target, reasons, holds, note, sources, askedAt, expiresAt } = approval;
  const expiryText = expiresAt ? `lapses in ${formatElapsed(now, expiresAt)}` : 'held by a storm';
  const sourcesText = sources.length > 0 ? `it read ${formatSources(sources)}` : 'the gate does not know what it read';
  return [
    `${id}: ${proposer}'s ${formatAction(action, target)}, asked ${formatElapsed(askedAt, now)} ago, ${expiryText}`,
    ...reasons.map((reason) => `  because ${formatRule(reason)}`),
    ...holds.map(({ by, reason }) => `  it crosses a hold by ${by}: ${JSON.stringify(reason)}`),
    ...(tainted
      ? [`  TAINTED: ${proposer} reads untrusted text, which may have steered it and its note`, `  ${sourcesText}`]
      : []),
    ...(note ? [`  its note, unchecked: ${JSON.stringify(note)}`] : []),
  ];
}

export function formatDecisionResponse(response: OperationOutput<'propose'>): string {
  const { id, decision, rule, reasons, action, target, shadow, waiting } = response;
  const actionText = formatAction(action, target);
  if (decision === 'allow')
    return `${id}: allowed the ${actionText}${shadow ? ', but in shadow mode nothing runs' : ''}`;
  if (decision === 'deny') return `${id}: denied the ${actionText}${rule ? `: ${formatRule(rule)}` : ''}`;
  const commandHint = waiting ? `. An operator can run: healgate approve ${waiting}` : '';
  return `${id}: the ${actionText} needs a person: ${reasons.map(formatRule).join('; ')}${commandHint}`;
}
