// Which releases a rollback could go to, and what separates them from the live one.

import { parseDurationMs } from '../../common/duration.ts';
import type { ServiceConfig } from '../model/policy.ts';
import type { ConfirmedRelease, ReleaseAvailability, RollbackHold, ServiceState } from '../model/state.ts';
import { isCandidate } from './health.ts';

export function isDeployable(availability: ReleaseAvailability): boolean {
  return availability === 'available' || availability === 'image_moved';
}

/** When the first candidate since the last confirmed release was deployed; `null` if the live release is confirmed. */
export function getFirstCandidateAt({ releaseHistory, confirmed }: ServiceState): number | null {
  const confirmedIndex = releaseHistory.findIndex(({ release }) => release === confirmed[0]?.release);
  return releaseHistory[confirmedIndex + 1]?.earliestDeployedAt ?? null;
}

export interface PreviousConfirmed {
  readonly confirmed: ConfirmedRelease;
  /** From the live release's arrival to the start of the open incident, or to `now` if there is none. */
  readonly liveAgeMs: number;
}

/** The release confirmed before the live one, if the live one is confirmed and has an arrival time. */
export function getPreviousConfirmed(state: ServiceState, now: number): PreviousConfirmed | null {
  const [, confirmed] = state.confirmed;
  const arrivedAt = state.releaseHistory.at(-1)?.arrivedAt ?? null;
  if (!confirmed || arrivedAt === null || isCandidate(state)) return null;
  return { confirmed, liveAgeMs: Math.max(0, (state.incident?.since ?? now) - arrivedAt) };
}

export function isWithinRollbackWindow(liveAgeMs: number, policy: ServiceConfig): boolean {
  return liveAgeMs < parseDurationMs(policy.rollbackWindow);
}

/** The release confirmed before the live one, while the live one is within `rollbackWindow`. */
export function getFallbackRelease(state: ServiceState, policy: ServiceConfig, now: number): ConfirmedRelease | null {
  const previous = getPreviousConfirmed(state, now);
  return previous && isWithinRollbackWindow(previous.liveAgeMs, policy) ? previous.confirmed : null;
}

/** The holds that a rollback to `release` would cross, oldest first. */
export function getCrossedHolds({ rollbackHolds }: ServiceState, release: string | undefined): RollbackHold[] {
  return rollbackHolds.filter(({ releases }) => release !== undefined && releases.includes(release));
}

/** The holds that apply to the last confirmed release or, without one, to the live release. */
export function getActiveHolds(state: ServiceState): RollbackHold[] {
  return getCrossedHolds(state, (state.confirmed[0] ?? state.live)?.release);
}
