// Tracks failed reconciliations in the stored state, so that all copies of the gate count them together.

import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../common/duration.ts';
import { FLEET } from '../model/resource-names.ts';
import { appendEvent, appendFleetEvent, type FleetContext, type ServiceContext } from './context.ts';

export const API_ERROR_PAGE_AFTER_MS = 3 * MINUTE_MS;
/** An error that ends and returns within this time of its page is the same fault, and does not page again. */
export const API_ERROR_QUIET_MS = HOUR_MS;

/** An error that has paged reminds daily. A new one waits only for the quiet period after the last page. */
export function isErrorPageDue(since: number, pagedAt: number | null, now: number): boolean {
  return pagedAt === null || now - pagedAt >= (pagedAt >= since ? DAY_MS : API_ERROR_QUIET_MS);
}

/** `isPermanent`: a retry cannot succeed, so the page does not wait. The next successful observation clears the error. */
export function recordServiceError(context: ServiceContext, cause: string, isPermanent: boolean): void {
  const { state, now } = context;
  state.apiError ??= { since: now, cause, persistent: false };
  const { since, persistent } = state.apiError;
  if (persistent || !(isPermanent || now - since >= API_ERROR_PAGE_AFTER_MS)) return;
  state.apiError = { since, cause, persistent: true };
  appendEvent(context, { type: 'api_error' });
}

/** The next successful sweep clears the error. */
export function recordFleetError(context: FleetContext, cause: string, isPermanent: boolean): void {
  const { fleet, now } = context;
  fleet.apiErrorSince ??= now;
  if (!isPermanent && now - fleet.apiErrorSince < API_ERROR_PAGE_AFTER_MS) return;
  if (!isErrorPageDue(fleet.apiErrorSince, fleet.apiErrorPagedAt, now)) return;
  fleet.apiErrorPagedAt = now;
  appendFleetEvent(
    context,
    { type: 'api_error' },
    { kind: 'failed', page: true, entries: [{ service: FLEET, cause }] },
  );
}
