import type { ServiceStatus, Status } from '../api/status.ts';
import { formatAction, formatRule } from './events.ts';
import { getText } from './lookup.ts';
import { AVAILABILITY_REASONS } from './reasons.ts';
import { formatCause, formatElapsed } from './status.ts';

/** In descending order of severity. */
const CONDITION_STATES = [
  'unknown',
  'waiting',
  'escalated',
  'incident',
  'healing',
  'paused',
  'at risk',
  'candidate',
  'dormant',
  'ok',
] as const;

export interface Condition {
  readonly state: (typeof CONDITION_STATES)[number];
  readonly detail: string;
}

/** Returns the service's most severe condition. */
export function getCondition(service: ServiceStatus, now: string): Condition {
  const { problem, incident, action, pause, standing, unconfirmed } = service;
  const [pendingApproval] = service.waiting;
  if (problem) return { state: 'unknown', detail: problem };
  if (pendingApproval)
    return {
      state: 'waiting',
      detail: `${pendingApproval.id}: ${pendingApproval.action} needs an operator (${pendingApproval.reasons.join(', ')})`,
    };
  if (incident?.escalated) return { state: 'escalated', detail: formatCause(incident.escalated) };
  if (action && action.stage !== 'shadow') {
    const stage = action.stage === 'in_flight' ? 'under way' : 'being verified';
    return { state: 'healing', detail: `the ${formatAction(action.action, action.release)} is ${stage}` };
  }
  if (incident) {
    const blockedSuffix = incident.blockedBy ? `: ${formatRule(incident.blockedBy)}` : '';
    return { state: 'incident', detail: `open for ${formatElapsed(incident.since, now)}${blockedSuffix}` };
  }
  if (pause) return { state: 'paused', detail: pause.reason };
  if (standing !== 'available')
    return { state: 'at risk', detail: `the rollback target ${getText(AVAILABILITY_REASONS, standing)}` };
  if (service.dormant) return { state: 'dormant', detail: 'scaled to zero' };
  return unconfirmed ? { state: 'candidate', detail: unconfirmed } : { state: 'ok', detail: '' };
}

export function sortBySeverity({ services, at }: Status): (ServiceStatus & Condition)[] {
  return services
    .map((service) => ({ ...service, ...getCondition(service, at) }))
    .sort((a, b) => CONDITION_STATES.indexOf(a.state) - CONDITION_STATES.indexOf(b.state));
}

/** A service's last cell in the fleet's table. */
export function formatServiceNotes({ detail, mode, hold }: ServiceStatus & Condition): string {
  return [detail, mode === 'shadow' && 'shadow mode', hold && 'rollbacks held'].filter(Boolean).join('; ');
}

/** Omits the states with a count of 0. */
export function countStates(conditions: readonly Condition[]): (readonly [Condition['state'], number])[] {
  const groups = Map.groupBy(conditions, ({ state }) => state);
  return CONDITION_STATES.filter((state) => groups.has(state)).map((state) => [state, groups.get(state)?.length ?? 0]);
}
