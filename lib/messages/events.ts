// Formats each ledger event as one sentence, for timelines, notices and the ledger commands.
// The result may quote untrusted text, which the caller must escape for display.

import { formatDuration } from '../common/duration.ts';
import type { LedgerEvent, LedgerEventOfType } from '../core/model/record.ts';
import type { RuleName } from '../core/model/rule-names.ts';
import { getText } from './lookup.ts';
import { AVAILABILITY_REASONS, NO_DIAGNOSIS_REASONS, PAGE_REASONS } from './reasons.ts';
import { REASONS } from './rule-reasons.ts';

export function formatAction(action: string | null, target: string | null): string {
  if (action === 'restart') return target === null ? 'restart' : `restart of ${target}`;
  if (action === 'rollback') return target === null ? 'rollback' : `rollback to ${target}`;
  return action === null ? 'proposal' : JSON.stringify(action);
}

export function formatRule(rule: RuleName): string {
  return `${getText(REASONS, rule)} (${rule})`;
}

function formatDecision(event: LedgerEventOfType<'decision'>): string {
  const proposalText = `${event.proposer.name}'s ${formatAction(event.action, event.target)}`;
  if (event.decision === 'confirm')
    return `${proposalText} needs a person: ${event.reasons.map(formatRule).join('; ')}`;
  if (event.rule !== null) return `denied ${proposalText}: ${formatRule(event.rule)}`;
  const approval = event.approval ? `, approved by ${event.approval.by}` : '';
  return event.shadow
    ? `would have allowed ${proposalText}${approval} (shadow mode)`
    : `allowed ${proposalText}${approval}`;
}

const OUTCOME_TEXTS: Record<LedgerEventOfType<'outcome'>['result'], string> = {
  started: 'has reached the service',
  verified: 'worked',
  ineffective: 'did not bring health back',
  superseded: 'was overtaken by another change',
  refused: 'was refused',
  lost: 'never showed on the service',
};

const STORM_STAGE_TEXTS: Record<LedgerEventOfType<'storm'>['stage'], string> = {
  began: 'has begun: further ones are held',
  lasts: 'is still on: further ones are held',
  ended: 'is over',
};

const SECONDARY_READ_TEXTS: Record<LedgerEventOfType<'read_failed'>['read'], string> = {
  mute_rules: 'the mute rules',
  images: 'the image digest',
};

const formatDetail = (detail: string | null): string => (detail ? `: ${detail}` : '');

export function formatEvent(event: LedgerEvent): string {
  switch (event.type) {
    case 'policy':
      return `policy recorded (${event.policy.mode} mode)`;
    case 'settings':
      return "the fleet's settings recorded";
    case 'removed':
      return 'its policy is missing, so the service is no longer protected';
    case 'blind':
      return event.cause === null ? 'the gate can judge the service again' : `no action is possible: ${event.cause}`;
    case 'release':
      return `${event.release} is live, ${event.candidate ? 'as a candidate' : 'and is the last confirmed release'}`;
    case 'reverted': {
      const revoked = event.revoked.length > 0 ? `, which revokes ${event.revoked.join(', ')}` : '';
      return `${event.release} was reverted to ${event.to} by a person or a deployment tool${revoked}`;
    }
    case 'paged':
      return `${event.merged ? 'named in a merged page' : 'paged'}: ${getText(PAGE_REASONS, event.reason)}`;
    case 'merged_page':
      return `one page for ${event.services.length > 10 ? `${event.services.length} services` : event.services.join(', ')} (${event.reason})`;
    case 'held':
      return `not being healed: ${REASONS.suppressed} (${event.alarms.join(', ')})`;
    case 'api_error':
      return 'an error keeps the gate from healing';
    case 'read_failed':
      return `could not read ${getText(SECONDARY_READ_TEXTS, event.read)} of ${event.resources.join(', ')}`;
    case 'confirmed':
      return `${event.release} confirmed`;
    case 'overdue':
      return `${event.release} is still not confirmed: ${event.why}`;
    case 'standing':
      return `the last confirmed release, ${event.release}, ${getText(AVAILABILITY_REASONS, event.standing)}`;
    case 'exits':
      return `exit ${event.total} of ${event.release}${formatDetail(event.exits.at(-1)?.cause ?? null)}`;
    case 'alarm':
      return `alarm ${event.alarm} is ${event.value}`;
    case 'opened': {
      const causes = event.alarms.map((alarm) => `alarm ${alarm} is firing`);
      return `incident opened: ${[...causes, ...(event.crashing ? ['the live release is crashing'] : [])].join(', ')}`;
    }
    case 'closed':
      if (event.reason)
        return `incident closed: ${event.reason === 'policy_removed' ? 'the policy was removed' : 'the target was replaced'}`;
      return event.healthyAt === null
        ? 'incident closed: the service is scaled to zero'
        : `incident closed: healthy again ${formatDuration(Date.parse(event.healthyAt) - Date.parse(event.since))} after it began`;
    case 'diagnosis':
      return event.outcome === 'diagnosed'
        ? `the advisor made a diagnosis (${event.by}), from ${event.sources.map(({ source }) => source).join(', ')}`
        : `the advisor has no diagnosis: ${getText(NO_DIAGNOSIS_REASONS, event.outcome)}`;
    case 'decision':
      return formatDecision(event);
    case 'outcome':
      return `the ${formatAction(event.action, event.release)} ${getText(OUTCOME_TEXTS, event.result)}${formatDetail(event.detail)}`;
    case 'escalated':
      return `${event.reminder ? 'still escalated' : 'escalated'}: ${event.why}`;
    case 'lapsed':
      return `approval request ${event.of} ended: ${event.why}`;
    case 'storm':
      return `a storm of ${event.action}s ${getText(STORM_STAGE_TEXTS, event.stage)}`;
    case 'operator':
      return `${event.operation} by ${event.by}${formatDetail(event.detail)}`;
    case 'refused':
      return `refused ${event.operation} from ${event.caller}: ${event.why}`;
    default:
      return `a record of type ${getText({}, (event satisfies never as { type: never }).type)}`;
  }
}
