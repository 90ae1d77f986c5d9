import type { ServiceStatus } from '../api/status.ts';
import { getText } from './lookup.ts';
import { AVAILABILITY_REASONS } from './reasons.ts';
import { formatCause, formatElapsed, formatPause } from './status.ts';

/** Returns the text of each fact by its label. A fact that does not apply has a falsy value. */
export function formatServiceFacts(
  service: ServiceStatus,
  now: string,
): Record<string, string | false | null | undefined> {
  const { release, unconfirmed, confirmed, budget, incident, pause, hold } = service;
  return {
    mode: service.mode === 'shadow' && 'shadow: the gate decides and records, but never acts',
    release: release && `${release}, ${unconfirmed ? `not confirmed: ${unconfirmed}` : 'confirmed'}`,
    'rolled back from': service.rolledBackFrom,
    'rollback target': confirmed ? `${confirmed}, which ${getText(AVAILABILITY_REASONS, service.standing)}` : 'none',
    restarts: budget && `${budget.used} of ${budget.limit} used in ${budget.window}`,
    incident: incident && `${incident.id} began ${formatElapsed(incident.since, now)} ago, at ${incident.since}`,
    escalated: incident?.escalated && formatCause(incident.escalated),
    paged: incident?.pagedAt && `${formatElapsed(incident.pagedAt, now)} ago`,
    paused: pause && formatPause(pause, now),
    'rollbacks held': hold && `${hold.reason}; by ${hold.by}`,
  };
}
