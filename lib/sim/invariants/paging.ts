// P8: no silent outage, no page for a healthy service, and one page for each failure.

import { DAY_MS, formatDuration, MINUTE_MS, SECOND_MS } from '../../common/duration.ts';
import type { DeliveredNotice } from '../cloud.ts';
import { containsTime, extendIntervals, type Interval, mergeIntervals, subtractIntervals } from '../intervals.ts';
import {
  type Check,
  type CheckContext,
  formatTime,
  getAlarmLagMs,
  getChaosIntervals,
  getUnobservableIntervals,
  getVerifyMs,
  SWEEP_INTERVAL_MS,
  TOLERANCE_MS,
} from './context.ts';
import {
  getActionIntervals,
  getActionTimeoutMs,
  getMaximalFailures,
  getPossibleFailureStarts,
  getTaskFailureIntervals,
  isCrashLooping,
} from './failures.ts';

export const MAX_SILENT_OUTAGE_MS = 45 * MINUTE_MS;
export const MAX_PAGE_AFTER_RECOVERY_MS = 15 * MINUTE_MS;
const BACKOFF_PAGE_DELAY_MS = 20 * MINUTE_MS;
const PAUSED_PAGE_DELAY_MS = 30 * MINUTE_MS;
/** An action with a longer rollout pages when it starts. */
const SLOW_ROLLOUT_MS = 15 * MINUTE_MS;
/** A crashing release exits 30 times in 10 minutes, and the exit threshold is half of the desired count. */
const MAX_DETECTABLE_DESIRED_COUNT = 56;
/** The largest difference between two functions' clocks. */
const MAX_CLOCK_SKEW_MS = 10 * SECOND_MS;

/** `failed` and `removed` pages report on the gate, not on the service's health. */
export const isHealthPage = ({ kind }: Pick<DeliveredNotice, 'kind'>): boolean =>
  kind !== 'failed' && kind !== 'removed';

/** Real outages, and alarms that the scenario holds in ALARM, while the gate can detect them and may page. */
function getDetectableOutages(context: CheckContext): Interval[] {
  const { service } = context;
  const outages = service.truth.getIntervals((snapshot) => {
    const { healthy, alarmOverride, silenced, desiredCount } = snapshot;
    if (isCrashLooping(service, snapshot) && desiredCount <= MAX_DETECTABLE_DESIRED_COUNT) return true;
    const alarmShouldFire = alarmOverride === null ? !healthy : alarmOverride === 'ALARM';
    return service.spec.alarm && alarmShouldFire && !silenced && desiredCount > 0;
  });
  return subtractIntervals(outages, getUnobservableIntervals(context));
}

function getMaxSilenceMs({ service, events }: CheckContext): number {
  const pageDelayMs = events.some(({ operator }) => operator === 'pause')
    ? PAUSED_PAGE_DELAY_MS
    : BACKOFF_PAGE_DELAY_MS;
  return Math.max(
    MAX_SILENT_OUTAGE_MS,
    getAlarmLagMs(service) + pageDelayMs + getActionTimeoutMs(service) + TOLERANCE_MS,
  );
}

export const checkSilentOutages: Check = function* (context) {
  const { simulation, pages } = context;
  const maxSilenceMs = getMaxSilenceMs(context);
  const failures = getMaximalFailures(context);
  const actions = getActionIntervals(context);
  // An action that is running or being verified postpones the page until that action's timeout.
  const getDeadline = (from: number): number =>
    actions.findLast((action) => containsTime(action, from + maxSilenceMs))?.to ?? from + maxSilenceMs;
  for (const outage of getDetectableOutages(context)) {
    const end = Math.min(outage.to, simulation.scheduler.now());
    let deadline = getDeadline(outage.from);
    if (deadline >= end) continue;
    const failureStart = Math.min(
      outage.from,
      failures.find((failure) => containsTime(failure, deadline))?.from ?? end,
    );
    let lastPageAt: number | null = null;
    for (const { at } of pages) {
      if (at < failureStart || at > deadline) continue;
      lastPageAt = at;
      deadline = Math.max(deadline, getDeadline(at + DAY_MS));
    }
    if (deadline >= end) continue;
    const missing =
      lastPageAt === null
        ? 'no page that names the service'
        : `no reminder after the page at ${formatTime(context, lastPageAt)}`;
    yield `the outage from ${formatTime(context, outage.from)} had ${missing} by ${formatTime(context, deadline)}`;
  }
};

export const checkHealthyServicePages: Check = function* (context) {
  const { service, pages } = context;
  const maxDelayMs = Math.max(MAX_PAGE_AFTER_RECOVERY_MS, getAlarmLagMs(service) + SWEEP_INTERVAL_MS + TOLERANCE_MS);
  const symptoms = [
    ...service.truth.getIntervals(({ healthy, alarmOverride }) => !healthy || (alarmOverride ?? 'OK') !== 'OK'),
    // A crash loop counts as a failure until `verify` has passed without an exit.
    ...extendIntervals(getTaskFailureIntervals(service), getVerifyMs(service)),
  ];
  const permitted = mergeIntervals([...extendIntervals(symptoms, maxDelayMs), ...getChaosIntervals(context)]);
  for (const { at, kind } of pages.filter(isHealthPage)) {
    if (kind === 'acted' && service.rolloutMs > SLOW_ROLLOUT_MS) continue;
    if (!permitted.some((interval) => containsTime(interval, at)))
      yield `the ${kind} page at ${formatTime(context, at)} came after at least ${formatDuration(maxDelayMs)} of health`;
  }
};

/** Delivery is at least once, so chaos may deliver one notice several times. */
function removeRedeliveries(context: CheckContext): DeliveredNotice[] {
  const chaosIntervals = getChaosIntervals(context);
  const deliveredInChaos = new Set<string>();
  return context.pages.filter(({ at, ...notice }) => {
    const identity = JSON.stringify(notice);
    if (deliveredInChaos.has(identity)) return false;
    if (chaosIntervals.some((interval) => containsTime(interval, at))) deliveredInChaos.add(identity);
    return true;
  });
}

/** The page for a second rollback from one release says that the gate is acting, so the failure may still need its own. */
function wasRedeployed({ service }: CheckContext, at: number): boolean {
  const periods = service.truth.getLivePeriods().filter(({ from }) => from <= at);
  const lastIndex = periods.findLastIndex(({ author }) => author !== 'gate');
  return periods
    .slice(0, lastIndex)
    .some(({ author }, index) => author === 'gate' && periods[index - 1]?.release === periods[lastIndex]?.release);
}

export const checkRepeatedPages: Check = function* (context) {
  const { service, events } = context;
  const pages = removeRedeliveries(context)
    .filter(isHealthPage)
    .sort((first, second) => first.createdAt - second.createdAt);
  if (pages.length < 2) return;
  const failureStarts = getPossibleFailureStarts(context);
  const resumeTimes = events.filter(({ operator }) => operator === 'resume').map(({ time }) => time);
  const recoveryTimes = service.truth.getIntervals(({ alarm }) => alarm === 'OK').map(({ from }) => from);
  for (const [index, { createdAt: pageAt }] of pages.entries()) {
    const previousAt = pages[index - 1]?.createdAt;
    if (previousAt === undefined || pageAt - previousAt >= DAY_MS - TOLERANCE_MS) continue;
    const hasTimeAfter = (times: readonly number[], from: number): boolean =>
      times.some((time) => time > from && time <= pageAt + MAX_CLOCK_SKEW_MS);
    const isJustified =
      hasTimeAfter(failureStarts, previousAt) ||
      hasTimeAfter(resumeTimes, previousAt - TOLERANCE_MS) ||
      recoveryTimes.some((time) => time > previousAt && time <= pageAt - BACKOFF_PAGE_DELAY_MS + 2 * TOLERANCE_MS) ||
      wasRedeployed(context, previousAt);
    if (!isJustified)
      yield `the pages at ${formatTime(context, previousAt)} and ${formatTime(context, pageAt)} are for the same failure`;
  }
};
