// When an incident's page is due, and why.

import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../common/duration.ts';
import { getAlarmLagMs, getUnsilencedAlarms, isPaused } from '../health/health.ts';
import type { Attempt, Incident, PageReason, ServiceState } from '../model/state.ts';
import type { ReconcileContext } from './context.ts';

export const SWEEP_INTERVAL_MS = MINUTE_MS;
/** Each of these is one sweep short of the documented limit (15 and 30 minutes), so that the page is sent within it. */
const PAGE_DEADLINE_MS = 15 * MINUTE_MS - SWEEP_INTERVAL_MS;
export const PAUSED_PAGE_AFTER_MS = 30 * MINUTE_MS - SWEEP_INTERVAL_MS;
/** During a backoff, the ill health without a break that pages. */
const BACKOFF_PAGE_AFTER_MS = 20 * MINUTE_MS;
const ROLLOUT_TIMEOUT_MS = 15 * MINUTE_MS;
const INTERMITTENT_WINDOW_MS = 3 * HOUR_MS;
/** Periods that end in the same interval of this length share an entry, which bounds `unhealthyPeriods`. */
const PERIOD_BUCKET_MS = 2 * MINUTE_MS;
/** Another alarm that starts to fire this long after a page is not part of what that page reported. */
const NEWS_AFTER_MS = HOUR_MS;
/** Whoever saw a recovery may have stopped watching, so an outage that follows it pages before it has lasted 45 minutes. */
const RESUMED_PAGE_AFTER_MS = 45 * MINUTE_MS - 2 * SWEEP_INTERVAL_MS;

export interface DuePage {
  readonly reason: PageReason;
  readonly dueAt: number;
  /** The latest time to send it, if it is merged with others. */
  readonly deadline: number;
}

export function getDeadlineStart(incident: Incident): number {
  return incident.resumedAt ?? incident.since;
}

/** Skips ill health that was silenced, or that was long and has been paged: neither is an intermittent failure. */
export function recordUnhealthyPeriod(state: ServiceState, incident: Incident, endedAt: number): void {
  const durationMs = endedAt - incident.unhealthySince;
  if (incident.heldNoticeAt !== null || (incident.page && durationMs >= BACKOFF_PAGE_AFTER_MS)) return;
  const periods = state.unhealthyPeriods.filter((period) => endedAt - period.endedAt < INTERMITTENT_WINDOW_MS);
  const getBucket = (time: number): number => Math.floor(time / PERIOD_BUCKET_MS);
  const sameBucket = getBucket(periods.at(-1)?.endedAt ?? 0) === getBucket(endedAt) ? periods.pop() : undefined;
  state.unhealthyPeriods = [...periods, { endedAt, durationMs: durationMs + (sameBucket?.durationMs ?? 0) }];
}

function isIntermittent({ unhealthyPeriods, lastPagedAt }: ServiceState, incident: Incident, now: number): boolean {
  const windowStart = now - INTERMITTENT_WINDOW_MS;
  const earlierMs = unhealthyPeriods.reduce(
    (sum, { endedAt, durationMs }) => sum + Math.max(0, Math.min(durationMs, endedAt - windowStart)),
    0,
  );
  const unhealthyMs = earlierMs + now - incident.unhealthySince;
  return earlierMs > 0 && unhealthyMs >= INTERMITTENT_WINDOW_MS / 2 && (lastPagedAt ?? 0) <= windowStart;
}

/** Why the incident needs an operator now; `null` while the gate may still cure it. */
function getOperatorReason(state: ServiceState, incident: Incident): PageReason | null {
  const request = state.approvalRequests.find(({ proposer }) => proposer.role === 'triage');
  if (request) return request.reasons.includes('storm') ? 'storm' : 'approval';
  // The operator who rejected the action already knows of the failure.
  if (incident.escalationCause !== null && incident.escalationCause !== 'rejected') return 'escalated';
  return state.attempt && state.attempt.stage !== 'shadow' && state.lastRolloutMs > ROLLOUT_TIMEOUT_MS
    ? 'slow_rollout'
    : null;
}

/** `verifyAction` ends an attempt when its verification times out, so only an unfinished rollout has a timeout here. */
function getAttemptTimeout({ live }: ServiceState, attempt: Attempt): number {
  const isVerifying = attempt.stage === 'shadow' || (attempt.stage === 'verifying' && live?.rolledOutAt !== null);
  return isVerifying ? Number.POSITIVE_INFINITY : attempt.at + ROLLOUT_TIMEOUT_MS;
}

function getFirstPage({ state, fleet, now }: ReconcileContext, incident: Incident): DuePage {
  const { attempt } = state;
  const isBackingOff = now < incident.backoffUntil;
  const deadline = isBackingOff
    ? incident.unhealthySince + BACKOFF_PAGE_AFTER_MS
    : getDeadlineStart(incident) + PAGE_DEADLINE_MS;
  const operatorReason = getOperatorReason(state, incident);
  // A further action that starts after the deadline, and that no page has announced, does not postpone the page:
  // otherwise a large budget would postpone it for hours.
  const isPostponed =
    attempt &&
    operatorReason !== 'slow_rollout' &&
    (incident.actionCount <= 1 || attempt.at <= Math.max(deadline, incident.page?.at ?? 0));
  const earliest = isPostponed ? getAttemptTimeout(state, attempt) : 0;
  const createPage = (reason: PageReason, dueAt: number): DuePage => ({
    reason,
    dueAt: Math.max(dueAt, earliest),
    deadline: Math.max(deadline, dueAt, earliest),
  });
  if (operatorReason && (!isBackingOff || now >= deadline)) return createPage(operatorReason, now);
  if (isIntermittent(state, incident, now)) return createPage('intermittent', now);
  const isPauseDelayed = !operatorReason && isPaused(state, fleet, now);
  const pauseDeadline = isPauseDelayed ? getDeadlineStart(incident) + PAUSED_PAGE_AFTER_MS : 0;
  return createPage(operatorReason ?? 'deadline', Math.max(deadline, pauseDeadline));
}

function getRepeatPage(
  { state, now }: ReconcileContext,
  incident: Incident,
  page: NonNullable<Incident['page']>,
): DuePage {
  const createPage = (reason: PageReason, dueAt: number): DuePage => ({ reason, dueAt, deadline: dueAt });
  const newsFrom = page.at + NEWS_AFTER_MS;
  if (getUnsilencedAlarms(state).some(({ name, since }) => since >= newsFrom && !page.alarms.includes(name)))
    return createPage('new_alarm', now);
  const resumedDueAt =
    incident.unhealthySince + Math.max(BACKOFF_PAGE_AFTER_MS, RESUMED_PAGE_AFTER_MS - getAlarmLagMs(state));
  return incident.unhealthySince > page.at && resumedDueAt < page.at + DAY_MS
    ? createPage('resumed', resumedDueAt)
    : createPage('reminder', page.at + DAY_MS);
}

/** The gate is rolling back, without an operator, from a release that it has rolled back from before. */
function isRollingBackAgain({ state, events }: ReconcileContext): boolean {
  return events.some(
    ({ event }) =>
      event.type === 'decision' &&
      event.decision === 'allow' &&
      event.action === 'rollback' &&
      event.reasons.length === 0 &&
      !event.shadow &&
      state.rolledBackReleases.includes(state.live?.release ?? ''),
  );
}

/** The next page of an unhealthy incident. */
export function getNextPage(context: ReconcileContext, incident: Incident): DuePage {
  const { now } = context;
  const { page, queuedPage } = incident;
  if (!page && (queuedPage?.reason === 'redeployed' || isRollingBackAgain(context)))
    return { reason: 'redeployed', dueAt: now, deadline: now };
  // A `redeployed` page said that the gate was acting, so a failure that the rollback does not cure still pages.
  return page && page.reason !== 'redeployed'
    ? getRepeatPage(context, incident, page)
    : getFirstPage(context, incident);
}
