// Predicates and derived values that need only a service's state.

import { MINUTE_MS, parseDurationMs } from '../../common/duration.ts';
import type { Limits } from '../model/policy.ts';
import type { Alarm, Pause, ServiceState } from '../model/state.ts';

export function isCandidate({ live, confirmed }: ServiceState): boolean {
  return live !== null && live.release !== confirmed[0]?.release;
}

export function getFiringAlarms(state: ServiceState): Alarm[] {
  return state.alarms.filter((alarm) => alarm.value === 'ALARM');
}

/** The firing alarms that are not muted, suppressed or disabled. */
export function getUnsilencedAlarms(state: ServiceState): Alarm[] {
  return getFiringAlarms(state).filter((alarm) => !alarm.silenced && !alarm.muted);
}

/** An alarm's state can lag its metric by the whole evaluation window. */
export function getAlarmLagMs(state: ServiceState): number {
  return Math.max(0, ...state.alarms.map((alarm) => alarm.window));
}

/** Raises `durationMs` to the longest alarm window plus a minute. */
export function applyAlarmFloor(state: ServiceState, durationMs: number): number {
  return Math.max(durationMs, state.alarms.length > 0 ? getAlarmLagMs(state) + MINUTE_MS : 0);
}

export function getSoakMs(state: ServiceState, policy: Limits): number {
  return applyAlarmFloor(state, parseDurationMs(policy.soak));
}

export function getVerifyMs(state: ServiceState, policy: Limits): number {
  return applyAlarmFloor(state, parseDurationMs(policy.verify));
}

/** The live release reached the exit threshold, and has not since rolled out and run for `verify` without an exit. */
export function isCrashing(state: ServiceState, policy: Limits, now: number): boolean {
  const { live } = state;
  if (!live || live.crashedAt === null) return false;
  return live.rolledOutAt === null || now - (live.lastExitAt ?? live.crashedAt) < getVerifyMs(state, policy);
}

export function isUnhealthy(state: ServiceState, policy: Limits, now: number): boolean {
  return !state.live?.scaledToZero && (getFiringAlarms(state).length > 0 || isCrashing(state, policy, now));
}

export function isSuppressed(state: ServiceState, policy: Limits, now: number): boolean {
  return (
    getFiringAlarms(state).length > 0 && getUnsilencedAlarms(state).length === 0 && !isCrashing(state, policy, now)
  );
}

/** No page is sent. Unlike `isSuppressed`, this also holds after a silenced alarm has lost its data. */
export function isSilenced(state: ServiceState, policy: Limits, now: number): boolean {
  if (isUnhealthy(state, policy, now)) return isSuppressed(state, policy, now);
  const alarmsWithoutData = state.alarms.filter(({ value }) => value !== 'OK');
  return alarmsWithoutData.length > 0 && alarmsWithoutData.every(({ silenced, muted }) => silenced || muted);
}

/** The `onset` of every unsilenced alarm is at or before `time`, and the live release is not crashing. */
export function doesFailurePredate(state: ServiceState, policy: Limits, now: number, time: number): boolean {
  const alarms = getUnsilencedAlarms(state);
  return alarms.length > 0 && alarms.every((alarm) => alarm.onset <= time) && !isCrashing(state, policy, now);
}

/** `null` unless the live deployment has rolled out, has a running task, and every alarm is OK. */
export function getHealthySince({ live, alarms }: ServiceState): number | null {
  if (!live || live.rolledOutAt === null || live.upSince === null) return null;
  if (alarms.some((alarm) => alarm.value !== 'OK')) return null;
  return Math.max(live.rolledOutAt, live.upSince, live.lastExitAt ?? 0, ...alarms.map((alarm) => alarm.since));
}

/** When the live deployment's soak ends if it stays healthy; `null` if it is not soaking. */
export function getSoakEnd(state: ServiceState, policy: Limits): number | null {
  const healthySince = getHealthySince(state);
  const hasSoaked = !isCandidate(state) && state.confirmed[0]?.deployment === state.live?.deployment;
  return healthySince === null || hasSoaked || state.live?.revoked ? null : healthySince + getSoakMs(state, policy);
}

export function isSoakComplete(state: ServiceState, policy: Limits, now: number): boolean {
  return (getSoakEnd(state, policy) ?? Number.POSITIVE_INFINITY) <= now;
}

export function countRestartsInWindow(restartTimes: readonly number[], policy: Limits, now: number): number {
  return restartTimes.filter((at) => now - at < parseDurationMs(policy.budgetWindow)).length;
}

export function getActivePause(pause: Pause | null, now: number): Pause | null {
  return pause && (pause.until === null || now < pause.until) ? pause : null;
}

export function isPaused(state: ServiceState, fleet: { readonly pause: Pause | null }, now: number): boolean {
  return getActivePause(state.pause, now) !== null || getActivePause(fleet.pause, now) !== null;
}
