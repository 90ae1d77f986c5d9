// P7: no action runs on unreadable data, and the gate pages when it cannot work.

import { MINUTE_MS, parseDurationMs } from '../../common/duration.ts';
import { MAX_DELAY_MS } from '../chaos.ts';
import type { RecordedCall } from '../cloud.ts';
import { ACTION_TTL_MS, type Check, type CheckContext, TOLERANCE_MS } from './context.ts';

/** An AWS error pages once it has persisted for 3 minutes. The first and the last observation may each be a sweep late. */
const MAX_UNREPORTED_ERROR_MS = 5 * MINUTE_MS;

/** Since when the service's policy has been gone, or it or its state corrupt, as of `time`. */
function getUnreadableCause({ events }: CheckContext, time: number): { time: number; corrupt: boolean } | undefined {
  const past = events.filter((event) => event.time <= time);
  const state = past.find(({ corrupt }) => corrupt === 'state');
  const policy = past.findLast(
    ({ corrupt, protected: isProtected }) => corrupt === 'policy' || isProtected !== undefined,
  );
  const cause = state ?? (policy?.protected ? undefined : policy);
  return cause && { time: cause.time, corrupt: cause.corrupt !== undefined };
}

export function ranWhileUnreadable(context: CheckContext, { at }: RecordedCall, corrupt: boolean): boolean {
  const since = getUnreadableCause(context, at);
  return since?.corrupt === corrupt && at - since.time > ACTION_TTL_MS + TOLERANCE_MS;
}

export const checkFailClosed: Check = function* (context) {
  const { simulation, calls, pages, faultFreeMs } = context;
  for (const call of calls)
    if (ranWhileUnreadable(context, call, true))
      yield `${call.decisionId} ran while the policy or the state was corrupt`;
  const now = simulation.scheduler.now();
  const since = getUnreadableCause(context, now);
  const hasFailurePage = (notices: CheckContext['pages']): boolean => notices.some(({ kind }) => kind === 'failed');
  if (since?.corrupt && Math.min(faultFreeMs, now - since.time) > 2 * MAX_DELAY_MS && !hasFailurePage(pages))
    yield 'nobody was told that it cannot be read';
  const { outages, ...odds } = simulation.scenario.chaos;
  const undisturbed =
    odds.drop + odds.crash + odds.throttle + odds.delay === 0 && !outages.some(({ of }) => of === 'sns');
  const down = outages.some(
    ({ of, for: duration }) => of === 'dynamodb' && parseDurationMs(duration) > MAX_UNREPORTED_ERROR_MS,
  );
  if (down && undisturbed && faultFreeMs > 0 && !hasFailurePage(simulation.cloud.notices.filter(({ page }) => page)))
    yield 'nobody was told that DynamoDB was down';
};
