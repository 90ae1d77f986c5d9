// What the ground truth says about a release: whether it soaked, was reverted, or was failing.

import { parseDurationMs } from '../../common/duration.ts';
import type { LivePeriod } from '../ground-truth.ts';
import { containsTime, type Interval, overlapsInterval, subtractIntervals } from '../intervals.ts';
import {
  type CheckContext,
  getAlarmLagMs,
  getMinObservationMs,
  getSoakMs,
  getUnobservableIntervals,
  SWEEP_INTERVAL_MS,
  TOLERANCE_MS,
} from './context.ts';
import { getMaximalFailures, isCrashLooping } from './failures.ts';

/** Whether `interval` has `minLengthMs` without a break in which the gate could observe the service. */
function isObservable(context: CheckContext, interval: Interval, minLengthMs: number = SWEEP_INTERVAL_MS): boolean {
  return subtractIntervals([interval], getUnobservableIntervals(context)).some(
    ({ from, to }) => to - from > minLengthMs,
  );
}

/** Whether the gate was permitted to confirm `release` from what it served within `range`. */
export function mayBeConfirmed({ service }: CheckContext, release: string, range: Interval): boolean {
  const { truth, spec } = service;
  const soakMs = getSoakMs(service) - TOLERANCE_MS / 2;
  // The gate may see an alias's successor a sweep late.
  const minReplacedMs =
    Math.max(parseDurationMs(spec.policy.soak) / 2, getMinObservationMs(service)) - SWEEP_INTERVAL_MS;
  const alarmIntervals = truth.getIntervals(({ alarm }) => alarm !== 'OK');
  const replacementTimes = truth.getLivePeriods().flatMap((period) => (period.release === release ? [period.to] : []));
  return truth
    .getIntervals(({ deployment, rolledOut, alarm }) => deployment.release === release && rolledOut && alarm === 'OK')
    .some((served) => {
      const from = Math.max(served.from, range.from);
      const soak = { from, to: from + soakMs };
      if (soak.to > range.to) return false;
      if (served.to >= soak.to) return true;
      return (
        served.to - from >= minReplacedMs &&
        replacementTimes.some((time) => containsTime(soak, time)) &&
        !alarmIntervals.some((interval) => overlapsInterval(interval, soak))
      );
    });
}

/** Whether the gate must have confirmed the release of `period`: one deployment soaked in full, and observably. */
export function mustBeConfirmed(context: CheckContext, period: LivePeriod): boolean {
  const { truth, model } = context.service;
  if (!model.hasTraffic) return false;
  if (truth.taskFailureTimes.some((time) => containsTime(period, time))) return false;
  const minLengthMs = getSoakMs(context.service) + 2 * SWEEP_INTERVAL_MS + TOLERANCE_MS;
  return truth
    .getDeployments()
    .filter(({ at }) => containsTime(period, at))
    .flatMap((expected) =>
      truth.getIntervals(
        ({ deployment, rolledOut, alarm, weighted, desiredCount }) =>
          deployment === expected && rolledOut && alarm === 'OK' && !weighted && desiredCount > 0,
      ),
    )
    .some((served) => isObservable(context, { from: served.from, to: Math.min(served.to, period.to) }, minLengthMs));
}

/**
 * When someone other than the gate last reverted `release` within `periods`, or `null`. A revert is a deployment to a
 * release that was live earlier and was not itself rolled back from or reverted. Unobservable ones are left out.
 */
export function getLastRevertTime(
  context: CheckContext,
  periods: readonly LivePeriod[],
  release: string,
): number | null {
  /** The live periods that no later deployment has undone, oldest first. */
  const lineage: LivePeriod[] = [];
  let revertedAt: number | null = null;
  for (const period of periods) {
    const index = lineage.findIndex((earlier) => earlier.release === period.release);
    const [target, ...undone] = index < 0 ? [] : lineage.splice(index);
    const wasObserved = target !== undefined && isObservable(context, target);
    const previous = undone.at(-1);
    const isRevert = period.author !== 'gate' && wasObserved && isObservable(context, period);
    if (isRevert && previous?.release === release && isObservable(context, previous)) revertedAt = period.from;
    lineage.push(wasObserved ? target : period);
  }
  return revertedAt;
}

/** Whether the release's own behaviour caused a failure in `period` that the gate could detect until `period` ended. */
export function wasDetectablyFailing(context: CheckContext, period: LivePeriod): boolean {
  const { service } = context;
  const failing = service.truth
    .getIntervals((snapshot) => {
      const { deployment, rolledOut, alarm, alarmOverride, silenced, desiredCount } = snapshot;
      const isDefective = deployment.behaviour !== 'healthy' && (rolledOut || isCrashLooping(service, snapshot));
      const isAlarmVisible = alarm === 'ALARM' && alarmOverride === null && !silenced && desiredCount > 0;
      return deployment.release === period.release && isDefective && isAlarmVisible;
    })
    .find(({ to }) => to === period.to);
  if (!failing || !isObservable(context, failing, 0)) return false;
  // The gate cannot attribute a failure that began under an earlier release to this one.
  const failure = getMaximalFailures(context).find((interval) => containsTime(interval, failing.from));
  return failure !== undefined && failure.from - getAlarmLagMs(service) >= period.from;
}
