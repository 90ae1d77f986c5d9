// Counts the live release's task exits, and detects a crash loop.

import { formatTimestamp, MINUTE_MS } from '../../common/duration.ts';
import { isCandidate, isCrashing } from '../health/health.ts';
import type { InstanceFailure } from '../model/observation.ts';
import type { LiveRelease } from '../model/state.ts';
import { appendEvent, type ReconcileContext } from './context.ts';

/** Keeps `failedTaskIds`, and the record of them, far below DynamoDB's item size limit. */
const MAX_EXIT_COUNT = 1000;
/** A confirmed release runs for weeks, so only exits this close together are a crash loop. */
const CRASH_LOOP_WINDOW_MS = 10 * MINUTE_MS;

/** Exits are recorded up to the one that reaches the threshold. Later ones only update `lastExitAt`. */
export function countExits(
  context: ReconcileContext,
  live: LiveRelease,
  stops: readonly InstanceFailure[],
  desiredCount: number,
): void {
  const { state, policy, now } = context;
  const threshold = Math.min(MAX_EXIT_COUNT, Math.max(3, Math.ceil(desiredCount / 2)));
  const confirmed = isCandidate(state) ? undefined : state.confirmed[0];
  const windowStart = confirmed ? Math.max(confirmed.at, live.firstObservedAt, now - CRASH_LOOP_WINDOW_MS) : 0;
  const countFrom = Math.max(live.earliestDeployedAt, state.protectedAt, windowStart);
  const failures = stops
    .filter(({ release, at }) => release === live.release && at >= countFrom)
    .sort((a, b) => a.at - b.at);
  if (confirmed && failures.length < threshold && !isCrashing(state, policy, now)) {
    Object.assign(live, { failedTaskIds: [], crashedAt: null });
    return;
  }
  const exits: { task: string; at: string; cause: string }[] = [];
  for (const { id, at, cause } of failures) {
    live.lastExitAt = Math.max(at, live.lastExitAt ?? 0);
    if (live.crashedAt !== null || live.failedTaskIds.includes(id)) continue;
    live.failedTaskIds.push(id);
    exits.push({ task: id, at: formatTimestamp(at), cause });
    if (live.failedTaskIds.length >= threshold) live.crashedAt = at;
  }
  if (exits.length > 0)
    appendEvent(context, { type: 'exits', release: live.release, total: live.failedTaskIds.length, exits });
}
