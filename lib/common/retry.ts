// The retry policy of every AWS request. `lib/sdk/retry.ts` applies it, and the simulator models it.

import { SECOND_MS } from './duration.ts';

/** `throttling` includes write conflicts: the last attempt was not applied. After `failure`, it may have been. */
export type TransientCause = 'throttling' | 'failure';

/** A fleet-wide failure causes throttling that outlasts a few attempts, so the limit is a duration. */
const THROTTLING_TIMEOUT_MS = 20 * SECOND_MS;
/** A timeout or a server error that survives these attempts is left to SQS redelivery and the sweep. */
const MAX_FAILURE_ATTEMPT_COUNT = 3;
const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 2 * SECOND_MS;

/** Retries stop this long before the invocation's timeout, so that the last attempt and the error's report can finish. */
export const RETRY_RESERVE_MS = 8 * SECOND_MS;
/** The retries for a diagnosis, which must not use the quota that healing needs. */
export const DIAGNOSIS_RETRY_MS = SECOND_MS;
/** The retries for mute rules and images. Healing continues without them, so they must not delay it. */
export const SECONDARY_READ_RETRY_MS = 2 * SECOND_MS;

export interface RetryState {
  readonly cause: TransientCause;
  /** Attempts that failed with `cause`, and the time since the first began. */
  readonly attemptCount: number;
  readonly elapsedMs: number;
  /** The time until the invocation's retry deadline. */
  readonly remainingMs: number;
}

/** The longest delay before the next attempt, or `null` if there is none. */
export function getRetryDelayMs({ cause, attemptCount, elapsedMs, remainingMs }: RetryState): number | null {
  const delayMs = Math.min(FIRST_DELAY_MS * 2 ** (attemptCount - 1), MAX_DELAY_MS);
  const isExhausted =
    cause === 'throttling' ? elapsedMs + delayMs > THROTTLING_TIMEOUT_MS : attemptCount >= MAX_FAILURE_ATTEMPT_COUNT;
  return isExhausted || delayMs > remainingMs ? null : delayMs;
}

/** Marks `error` in place, so that it keeps AWS's name and message, and no caller has to match those. */
export function markTransient<Marked extends object>(error: Marked, transientCause: TransientCause): Marked {
  return Object.assign(error, { transientCause });
}

export function getTransientCause(error: unknown): TransientCause | undefined {
  return (error as { transientCause?: TransientCause } | null | undefined)?.transientCause;
}

export function isThrottlingError(error: unknown): boolean {
  return getTransientCause(error) === 'throttling';
}
