// Collects the services' queued pages and persistent errors into pages that list them.

import { DAY_MS, MINUTE_MS, parseDurationMs } from '../../common/duration.ts';
import type { LedgerEventOfType } from '../model/record.ts';
import { MAX_STORM_SERVICES, type StormSettings } from '../model/settings.ts';
import type { Incident } from '../model/state.ts';
import { API_ERROR_QUIET_MS, isErrorPageDue } from './api-errors.ts';
import { appendFleetEvent, type FleetContext } from './context.ts';
import type { MergedPageEntry } from './notification-policy.ts';
import { SWEEP_INTERVAL_MS } from './page-timing.ts';
import { isReleasedByStorm, type ServiceStates } from './storm.ts';

/** The first merged page waits for a sweep without a new entry, and at most this long. */
const MAX_COLLECTION_MS = 3 * MINUTE_MS;
/** The names in one page fit, with its other lines, in the 8,000 characters of a chat message. */
const MAX_NAMES_LENGTH = 6000;
/** A service may withdraw its page while the fleet sends it, and must still learn that it was sent. */
const SENT_PAGE_RETENTION_MS = 10 * MINUTE_MS;
const ERROR_KEY_SUFFIX = '@error';

interface QueuedEntry extends MergedPageEntry {
  readonly key: string;
}

/** Identifies the incident's next page. It does not change if that page is withdrawn and queued again. */
export function getNextPageKey(service: string, { openedAt, resumedAt, page }: Incident): string {
  return page ? `${service}>${page.at}` : `${service}@${resumedAt ?? openedAt}`;
}

export function countPagedServices({ fleet, now }: FleetContext, services: readonly string[]): void {
  const added = services.slice(-MAX_STORM_SERVICES - 1);
  const others = fleet.recentPages.filter((page) => now - page.at < DAY_MS && !added.includes(page.service));
  fleet.recentPages = [...others, ...added.map((service) => ({ service, at: now }))].slice(-MAX_STORM_SERVICES - 1);
}

function splitByNamesLength(entries: readonly QueuedEntry[]): QueuedEntry[][] {
  let length = 0;
  const groups = Map.groupBy(entries, ({ service }) => {
    length += service.length + ', '.length;
    return Math.floor(length / MAX_NAMES_LENGTH);
  });
  return [...groups.values()];
}

function sendPages(
  context: FleetContext,
  reason: LedgerEventOfType<'merged_page'>['reason'],
  queued: readonly QueuedEntry[],
): void {
  for (const { key } of queued) context.fleet.mergedPageTimes[key] = context.now;
  const kind = ({ failure: 'escalated', storm: 'storm', error: 'failed' } as const)[reason];
  for (const entries of splitByNamesLength(queued.toSorted((a, b) => a.service.localeCompare(b.service)))) {
    const services = entries.map(({ service }) => service);
    appendFleetEvent(context, { type: 'merged_page', reason, services }, { kind, page: true, entries });
  }
}

/** Returns the keys of all queued failure pages, sent or not. */
function sendFailurePages(context: FleetContext, storm: StormSettings, states: ServiceStates): string[] {
  const { fleet, now } = context;
  const queued = [...states].flatMap(([service, state]) => {
    if (state instanceof Error || !state.incident?.queuedPage) return [];
    const { queuedPage, storm: stormAction } = state.incident;
    const isReleased = stormAction !== null && isReleasedByStorm({ fleet, service, state }, stormAction);
    return { ...queuedPage, key: getNextPageKey(service, state.incident), service, stormAction, isReleased };
  });
  const unsent = queued.filter(({ key, isReleased }) => fleet.mergedPageTimes[key] === undefined && !isReleased);
  const isFirst = now - (fleet.lastMergedPageAt ?? 0) >= parseDurationMs(storm.window);
  const isCollected =
    unsent.every(({ at }) => now - at >= SWEEP_INTERVAL_MS) || unsent.some(({ at }) => now - at >= MAX_COLLECTION_MS);
  if (unsent.length > 0 && ((isFirst && isCollected) || unsent.some(({ deadline }) => now >= deadline))) {
    const stormActions = new Set(unsent.flatMap(({ stormAction }) => stormAction ?? []));
    for (const stormState of fleet.storms) stormState.paged ||= stormActions.has(stormState.action);
    sendPages(context, stormActions.size > 0 ? 'storm' : 'failure', unsent);
    countPagedServices(
      context,
      unsent.map(({ service }) => service),
    );
    fleet.lastMergedPageAt = now;
  }
  return queued.map(({ key }) => key);
}

/** Returns the keys of all persistent errors. Each pages once, and then daily. */
function sendErrorPages(context: FleetContext, states: ServiceStates): string[] {
  const { fleet, now } = context;
  const errors = [...states].flatMap(([service, state]) => {
    if (state instanceof Error) return { key: `${service}@invalid`, service, cause: state.message, since: 0 };
    return state.apiError?.persistent ? { ...state.apiError, key: service + ERROR_KEY_SUFFIX, service } : [];
  });
  sendPages(
    context,
    'error',
    errors.filter(({ key, since }) => isErrorPageDue(since, fleet.mergedPageTimes[key] ?? null, now)),
  );
  return errors.map(({ key }) => key);
}

export function sendMergedPages(context: FleetContext, storm: StormSettings, states: ServiceStates): void {
  const { fleet, now } = context;
  const activeKeys = new Set([...sendFailurePages(context, storm, states), ...sendErrorPages(context, states)]);
  for (const [key, sentAt] of Object.entries(fleet.mergedPageTimes)) {
    const retentionMs = key.endsWith(ERROR_KEY_SUFFIX) ? API_ERROR_QUIET_MS : SENT_PAGE_RETENTION_MS;
    if (!activeKeys.has(key) && now - sentAt >= retentionMs) delete fleet.mergedPageTimes[key];
  }
}
