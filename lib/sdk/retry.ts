// The one retry strategy of the SDK's clients. It retries each request by itself, until the invocation's deadline.

import { AsyncLocalStorage } from 'node:async_hooks';
import type { RetryErrorInfo, RetryStrategyV2, RetryToken } from '@smithy/types';
import type { Context } from 'aws-lambda';
import { getRetryDelayMs, markTransient, RETRY_RESERVE_MS, type TransientCause } from '../common/retry.ts';

/** The SDK does not retry these, although each indicates a conflict with a concurrent write. */
const CONFLICT_ERROR_NAMES = [
  'TransactionConflictException',
  'TransactionInProgressException',
  'ConditionalRequestConflict',
];
const TRANSIENT_CANCELLATION_CODES = ['TransactionConflict', 'ThrottlingError', 'ProvisionedThroughputExceeded'];

const retryDeadlines = new AsyncLocalStorage<number>({ defaultValue: Number.POSITIVE_INFINITY });

/** Requests that `run` makes are not retried after `retryMs` from now. */
export function runWithRetryDeadline<Result>(retryMs: number, run: () => Result): Result {
  return retryDeadlines.run(Math.min(performance.now() + retryMs, retryDeadlines.getStore() ?? 0), run);
}

function classifyError({ error, errorType }: RetryErrorInfo): TransientCause | null {
  const reasons = (error as { CancellationReasons?: { Code?: string }[] } | undefined)?.CancellationReasons ?? [];
  const codes = reasons.map(({ Code = 'None' }) => Code);
  // A failed condition fails again, whatever else canceled the transaction.
  if (codes.includes('ConditionalCheckFailed')) return null;
  const isConflict =
    CONFLICT_ERROR_NAMES.includes(error?.name ?? '') ||
    codes.some((code) => TRANSIENT_CANCELLATION_CODES.includes(code));
  if (errorType === 'THROTTLING' || isConflict) return 'throttling';
  return errorType === 'CLIENT_ERROR' ? null : 'failure';
}

type Token = RetryToken & { readonly startedAt: number; readonly causes: readonly TransientCause[] };

function createToken(startedAt: number, causes: readonly TransientCause[], delayMs: number): Token {
  return { startedAt, causes, getRetryCount: () => causes.length, getRetryDelay: () => delayMs };
}

/** With `isRetried` false, it only marks transient errors. When it throws, the SDK throws the request's own error. */
export function createRetryStrategy(isRetried: boolean): RetryStrategyV2 {
  return {
    acquireInitialRetryToken: async () => createToken(performance.now(), [], 0),
    async refreshRetryTokenForRetry(token: Token, errorInfo) {
      const cause = classifyError(errorInfo);
      if (cause && errorInfo.error) markTransient(errorInfo.error, cause);
      if (!cause || !isRetried) throw errorInfo.error;
      const now = performance.now();
      const causes = [...token.causes, cause];
      const attemptCount = causes.filter((pastCause) => pastCause === cause).length;
      const timing = { elapsedMs: now - token.startedAt, remainingMs: (retryDeadlines.getStore() ?? 0) - now };
      const delayMs = getRetryDelayMs({ cause, attemptCount, ...timing });
      if (delayMs === null) throw errorInfo.error;
      return createToken(token.startedAt, causes, delayMs * (0.5 + Math.random() / 2));
    },
    recordSuccess: () => {},
  };
}

/** Wraps a Lambda handler, so that its requests' retries end before the invocation's timeout. */
export function withInvocationDeadline<Event, Result>(
  handler: (event: Event, context: Context) => Result,
): (event: Event, context: Context) => Result {
  return (event, context) =>
    runWithRetryDeadline(context.getRemainingTimeInMillis() - RETRY_RESERVE_MS, () => handler(event, context));
}
