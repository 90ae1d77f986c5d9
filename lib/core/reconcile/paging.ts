// Sends an incident's page when it is due, or queues it for the fleet's next merged page.

import { DAY_MS, parseDurationMs } from '../../common/duration.ts';
import { getFiringAlarms, isSilenced } from '../health/health.ts';
import type { Incident, PageReason } from '../model/state.ts';
import { APPROVAL_TTL_MS } from './approval-requests.ts';
import { appendEvent, type ReconcileContext } from './context.ts';
import { countPagedServices, getNextPageKey } from './merged-pages.ts';
import { getNextPage, SWEEP_INTERVAL_MS } from './page-timing.ts';

const BACKOFF_MS = DAY_MS;

function recordPage(
  context: ReconcileContext,
  incident: Incident,
  reason: PageReason,
  at: number,
  merged: boolean,
): void {
  const { state } = context;
  const alarms = new Set([...(incident.page?.alarms ?? []), ...getFiringAlarms(state).map(({ name }) => name)]);
  incident.page = { at, reason, alarms: [...alarms] };
  incident.queuedPage = null;
  // A storm reports its own end, for all of the incidents that it holds.
  incident.notified ||= incident.storm === null;
  state.lastPagedAt = at;
  state.backoffUntil = at + BACKOFF_MS;
  // An operator gets the whole lifetime of the request that the page asks for, even after a backoff.
  for (const request of state.approvalRequests)
    if (request.proposer.role === 'triage' && request.expiresAt !== null) request.expiresAt = at + APPROVAL_TTL_MS;
  appendEvent(context, { type: 'paged', reason, merged });
}

/** Removes this reconciliation's notices whose content the page repeats. */
function dropRepeatedNotices({ events }: ReconcileContext, reason: PageReason): void {
  const kinds = reason === 'redeployed' || reason === 'slow_rollout' ? ['acted'] : ['escalated', 'confirm'];
  for (const pending of events) if (kinds.includes(pending.notification?.kind ?? '')) pending.notification = undefined;
}

function remindOfSilencedAlarms(context: ReconcileContext, incident: Incident): void {
  const { state, now } = context;
  if (incident.heldNoticeAt !== null && now - incident.heldNoticeAt < DAY_MS) return;
  incident.heldNoticeAt = now;
  appendEvent(context, {
    type: 'held',
    alarms: state.alarms.filter(({ value }) => value !== 'OK').map(({ name }) => name),
  });
}

function mustMergePage({ fleet, storm, service, now }: ReconcileContext, incident: Incident): boolean {
  const recentPages = fleet.recentPages.filter(
    (page) => page.service !== service && now - page.at < parseDurationMs(storm.window),
  );
  return incident.queuedPage !== null || incident.storm !== null || recentPages.length >= storm.services;
}

/** Runs after the playbook, whose step decides whether the page is due. */
export function updatePaging(context: ReconcileContext): void {
  const { state, fleet, policy, service, now } = context;
  const { incident } = state;
  if (!incident) return;
  const sentAt = fleet.mergedPageTimes[getNextPageKey(service, incident)];
  if (sentAt !== undefined) recordPage(context, incident, incident.queuedPage?.reason ?? 'deadline', sentAt, true);
  const silenced = isSilenced(state, policy, now);
  if (silenced) remindOfSilencedAlarms(context, incident);
  const page = incident.recoveredAt === null && !silenced ? getNextPage(context, incident) : null;
  const isMerged = mustMergePage(context, incident);
  // The fleet sends a queued page at the next sweep.
  if (!page || now < page.dueAt - (isMerged ? SWEEP_INTERVAL_MS : 0)) {
    incident.queuedPage = null;
    return;
  }
  const { reason, deadline } = page;
  if (isMerged) {
    // While a merged page collects, a notice for each of its services would flood the notify topic.
    dropRepeatedNotices(context, 'escalated');
    incident.queuedPage = { at: now, deadline, ...incident.queuedPage, reason };
  } else {
    dropRepeatedNotices(context, reason);
    countPagedServices(context, [service]);
    recordPage(context, incident, reason, now, false);
  }
}
