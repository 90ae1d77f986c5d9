import { expect, it } from 'vitest';
import {
  DIAGNOSIS_RETRY_MS,
  getRetryDelayMs,
  getTransientCause,
  isThrottlingError,
  markTransient,
  RETRY_RESERVE_MS,
} from '../../lib/common/retry.ts';

it.each([
  ['throttling', 1, 0, 100, 100],
  ['throttling', 1, 0, 99, null],
  ['throttling', 5, 1500, 60_000, 1600],
  ['throttling', 6, 18_000, 60_000, 2000],
  ['throttling', 6, 18_001, 60_000, null],
  ['failure', 2, 30_000, 60_000, 200],
  ['failure', 3, 0, 60_000, null],
])(
  'getRetryDelayMs for %s after %d attempts in %d ms, with %d ms left, is %s',
  (cause, attemptCount, elapsedMs, remainingMs, expected) => {
    expect(getRetryDelayMs({ cause, attemptCount, elapsedMs, remainingMs })).toBe(expected);
  },
);

it.each([
  [markTransient(new Error('x'), 'throttling'), 'throttling', true],
  [markTransient(new Error('x'), 'failure'), 'failure', false],
  [Object.assign(new Error('x'), { name: 'ThrottlingException' }), undefined, false],
  [undefined, undefined, false],
])('getTransientCause classifies %s only by its transientCause', (error, ...expected) => {
  expect([getTransientCause(error), isThrottlingError(error)]).toEqual(expected);
});

it('the retry policy reserves time for one more attempt, and allows a diagnosis three retries', () => {
  expect([RETRY_RESERVE_MS, DIAGNOSIS_RETRY_MS]).toEqual([8000, 1000]);
});
