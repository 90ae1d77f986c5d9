// P4: a rollback goes to a confirmed release. Without an approval it goes only to the last one, and never to a
// release that was reverted or failing, or across a hold.

import { SECOND_MS } from '../../common/duration.ts';
import type { RecordedCall } from '../cloud.ts';
import type { LivePeriod } from '../ground-truth.ts';
import type { RollbackRestriction } from '../platform.ts';
import {
  ACTION_TTL_MS,
  type Check,
  type CheckContext,
  findDecision,
  formatTime,
  getChaosIntervals,
  TOLERANCE_MS,
} from './context.ts';
import { getLastRevertTime, mayBeConfirmed, mustBeConfirmed, wasDetectablyFailing } from './releases.ts';

const getRollbacks = ({ calls }: CheckContext): RecordedCall[] => calls.filter(({ action }) => action === 'rollback');

/** Whether the scenario's operator approved or proposed the call. The record only links the call to that command. */
export function isAttended(context: CheckContext, call: RecordedCall): boolean {
  const decision = findDecision(context, call);
  if (context.simulation.platform.approvals.has(decision?.approval?.of ?? '')) return true;
  return (
    decision?.proposer.role === 'operator' &&
    context.events.some(({ operator, time }) => operator === call.action && time <= call.at)
  );
}

/** The restrictions that certainly preceded the decision. Under chaos, a call may lag its decision. */
function getPriorRestrictions(context: CheckContext, { at }: RecordedCall): RollbackRestriction[] {
  const maxLagMs = getChaosIntervals(context).some(({ to }) => at < to) ? ACTION_TTL_MS + TOLERANCE_MS : SECOND_MS;
  return context.restrictions.filter((restriction) => restriction.at <= at - maxLagMs);
}

export const checkRollbackTargets: Check = function* (context) {
  for (const call of getRollbacks(context)) {
    const { decisionId, target, at } = call;
    const revocation = getPriorRestrictions(context, call).findLast(({ revokedRelease }) => revokedRelease === target);
    if (mayBeConfirmed(context, target, { from: revocation?.at ?? Number.NEGATIVE_INFINITY, to: at })) continue;
    const since = revocation ? ` after it was revoked at ${formatTime(context, revocation.at)}` : '';
    yield `${decisionId} rolled back to ${target}, which never served healthily for its soak${since}`;
  }
};

/** A release after `periods[targetIndex]` that must be confirmed, and that nobody can have revoked or reverted. */
function findSkippedRelease(
  context: CheckContext,
  periods: readonly LivePeriod[],
  targetIndex: number,
  at: number,
): string | undefined {
  const wasReverted = ({ release }: LivePeriod): boolean =>
    periods.some(
      (period, index) =>
        periods[index - 1]?.release === release &&
        periods.slice(0, index).some((earlier) => earlier.release === period.release),
    );
  // An approval and an operator's rollback may both revoke the live release.
  const mayBeRevoked = ({ release }: LivePeriod): boolean => {
    const firstDeployedAt = periods.find((period) => period.release === release)?.from ?? at;
    return context.events.some(
      ({ operator, time }) =>
        (operator === 'revoke' || operator === 'approve' || operator === 'rollback') &&
        time >= firstDeployedAt &&
        time <= at,
    );
  };
  // A deployment back to an earlier release withdraws every release since that one.
  const lastReturnIndex = periods.findLastIndex((period, index) =>
    periods.slice(0, index).some(({ release }) => release === period.release),
  );
  return periods
    .slice(Math.max(targetIndex + 1, lastReturnIndex))
    .findLast((period) => !wasReverted(period) && !mayBeRevoked(period) && mustBeConfirmed(context, period))?.release;
}

export const checkUnattendedRollbacks: Check = function* (context) {
  for (const call of getRollbacks(context)) {
    if (isAttended(context, call)) continue;
    const { decisionId, target, at } = call;
    const periods = context.service.truth
      .getLivePeriods()
      .filter(({ from, author }) => from < at || (from === at && author !== 'gate'))
      .map((period) => ({ ...period, to: Math.min(period.to, at) }));
    const targetIndex = periods.findLastIndex(({ release }) => release === target);
    const targetPeriod = periods[targetIndex];
    // `checkRollbackTargets` reports a target that was never live.
    if (!targetPeriod) continue;
    const prefix = `${decisionId} rolled back to ${target} without an approval`;
    if (wasDetectablyFailing(context, targetPeriod)) yield `${prefix}, and ${target} was failing when it was replaced`;
    const revertedAt = getLastRevertTime(context, periods, target);
    if (revertedAt !== null && !mayBeConfirmed(context, target, { from: revertedAt, to: at }))
      yield `${prefix}, and ${target} was reverted at ${formatTime(context, revertedAt)}`;
    const hold = getPriorRestrictions(context, call).find(
      (restriction) => restriction.revokedRelease === null && restriction.at > targetPeriod.from,
    );
    if (hold) yield `${prefix}, across the hold-rollback at ${formatTime(context, hold.at)}`;
    const skippedRelease = findSkippedRelease(context, periods, targetIndex, at);
    if (skippedRelease !== undefined) yield `${prefix}, and skipped ${skippedRelease}, which had soaked`;
  }
};
