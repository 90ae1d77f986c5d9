// Groups a service's ill health into failures. A failure ends after `verify` of health, and the gate samples once in
// each sweep, so a gap near `verify` may be judged either way. Each check uses the grouping that favors the gate.

import { MINUTE_MS } from '../../common/duration.ts';
import type { ServiceSnapshot } from '../ground-truth.ts';
import { containsTime, extendIntervals, type Interval, mergeIntervals } from '../intervals.ts';
import type { SimulatedService } from '../service.ts';
import {
  type CheckContext,
  getUnobservableIntervals,
  getVerifyMs,
  SWEEP_INTERVAL_MS,
  TOLERANCE_MS,
} from './context.ts';

/** Up to this desired count the exit threshold is 3, which a crashing release reaches after `CRASH_DETECTION_MS`. */
const MAX_DESIRED_COUNT_FOR_THREE_EXITS = 6;
const CRASH_DETECTION_MS = MINUTE_MS;
/** Exits that are at most this far apart stay above a threshold of 3 in 10 minutes. */
const MAX_CRASH_LOOP_GAP_MS = 3 * MINUTE_MS;

export const isCrashLooping = ({ model }: SimulatedService, { deployment, desiredCount }: ServiceSnapshot): boolean =>
  model.instances !== undefined && deployment.behaviour === 'crashes' && desiredCount > 0;

export const getTaskFailureIntervals = ({ truth }: SimulatedService): Interval[] =>
  truth.taskFailureTimes.map((time) => ({ from: time, to: time }));

/** The rollout and the verification, each of which may be observed a sweep late. */
export const getActionTimeoutMs = (service: SimulatedService): number =>
  service.rolloutMs + getVerifyMs(service) + 2 * SWEEP_INTERVAL_MS;

export const getActionIntervals = ({ service, calls }: CheckContext): Interval[] =>
  calls.map(({ at }) => ({ from: at, to: at + getActionTimeoutMs(service) }));

/** The longest intervals that the gate may treat as one failure, from the first alarm or exit until it must have closed. */
export function getMaximalFailures(context: CheckContext): Interval[] {
  const { service } = context;
  const symptoms = [
    ...service.truth.getIntervals(({ alarm }) => alarm !== 'OK'),
    ...getTaskFailureIntervals(service),
    ...getUnobservableIntervals(context),
  ];
  return mergeIntervals([
    ...extendIntervals(symptoms, getVerifyMs(service) + SWEEP_INTERVAL_MS),
    ...getActionIntervals(context),
  ]);
}

/** Every time at which the gate may open a new failure. */
export function getPossibleFailureStarts({ service, events }: CheckContext): number[] {
  const { truth } = service;
  const maxGapMs = Math.max(0, getVerifyMs(service) - TOLERANCE_MS);
  const crashLoops = truth
    .getIntervals(
      (snapshot) => isCrashLooping(service, snapshot) && snapshot.desiredCount <= MAX_DESIRED_COUNT_FOR_THREE_EXITS,
    )
    .map(({ from, to }) => ({ from: from + CRASH_DETECTION_MS, to }))
    .filter(({ from, to }) => to > from);
  const failures = mergeIntervals([...truth.getIntervals(({ alarm }) => alarm === 'ALARM'), ...crashLoops], maxGapMs);
  const exitSeries = mergeIntervals(getTaskFailureIntervals(service), Math.min(maxGapMs, MAX_CRASH_LOOP_GAP_MS)).filter(
    ({ from }) => !failures.some((failure) => containsTime(failure, from)),
  );
  return [
    ...[...failures, ...exitSeries].map(({ from }) => from),
    // Scaling to zero and removing the policy both close a failure.
    ...truth.getIntervals(({ desiredCount }) => desiredCount === 0).map(({ to }) => to),
    ...events.filter((event) => event.protected).map(({ time }) => time),
  ];
}
