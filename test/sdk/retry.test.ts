import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { describe, expect, it } from 'vitest';
import { getTransientCause } from '../../lib/common/retry.ts';
import { CLIENT_CONFIG, SINGLE_ATTEMPT_CONFIG } from '../../lib/sdk/clients.ts';
import { runWithRetryDeadline, withInvocationDeadline } from '../../lib/sdk/retry.ts';
import { closeConnection, replyWithError, startCannedAws } from '../aws/canned-aws.ts';

const cancelTransaction = (...codes) =>
  replyWithError('TransactionCanceledException', 400, { CancellationReasons: codes.map((Code) => ({ Code })) });

/** Sends one request that fails `failureCount` times with `reply`. Returns its attempt count and its error, if any. */
async function sendRequest(reply, failureCount, config = CLIENT_CONFIG) {
  const aws = await startCannedAws({ GetItem: (_, index) => (index < failureCount ? reply : {}) });
  const command = new GetItemCommand({ TableName: 't', Key: {} });
  const error = await new DynamoDBClient(config).send(command).then(
    () => undefined,
    (thrown) => thrown,
  );
  return { attemptCount: aws.calls.length, error };
}

describe('createRetryStrategy', () => {
  it('does not count throttled attempts against the limit of server errors', async () => {
    const throttling = replyWithError('ThrottlingException');
    const replies = [throttling, throttling, replyWithError('InternalServerError', 500), {}];
    const aws = await startCannedAws({ GetItem: (_, index) => replies[index] });
    await new DynamoDBClient(CLIENT_CONFIG).send(new GetItemCommand({ TableName: 't', Key: {} }));
    expect(aws.calls).toHaveLength(4);
  });

  it.each([
    ['throttling', replyWithError('ThrottlingException')],
    ['a conflict with a transaction', replyWithError('TransactionConflictException')],
    ['a transaction in progress', replyWithError('TransactionInProgressException')],
    ['a cancellation for a conflict', cancelTransaction('None', 'TransactionConflict')],
    ['a cancellation for throttling', cancelTransaction('ThrottlingError')],
  ])('retries %s more than three times', async (_, reply) => {
    expect(await sendRequest(reply, 4)).toEqual({ attemptCount: 5, error: undefined });
  });

  it.each([
    ['a server error', replyWithError('InternalServerError', 500), 3, 'failure'],
    ['a closed connection', closeConnection, 3, 'failure'],
    [
      'a denial that names a service like throttling',
      replyWithError('AccessDeniedException', 400, { message: 'ApiThrottler' }),
      1,
      undefined,
    ],
    [
      'a failed condition beside a conflict',
      cancelTransaction('ConditionalCheckFailed', 'TransactionConflict'),
      1,
      undefined,
    ],
    ['a cancellation for invalid input', cancelTransaction('ValidationError'), 1, undefined],
  ])('gives up on %s', async (_, reply, ...expected) => {
    const { attemptCount, error } = await sendRequest(reply, 9);
    expect([attemptCount, getTransientCause(error)]).toEqual(expected);
  });

  it("marks throttling, and keeps AWS's error name, in a single attempt", async () => {
    const { attemptCount, error } = await sendRequest(replyWithError('ThrottlingException'), 9, SINGLE_ATTEMPT_CONFIG);
    expect([attemptCount, error.name, getTransientCause(error)]).toEqual([1, 'ThrottlingException', 'throttling']);
  });
});

describe('the retry deadline', () => {
  const sendThrottledRequest = () => sendRequest(replyWithError('ThrottlingException'), 2);

  it.each([
    [8000, 1],
    [60_000, 3],
  ])('with %d ms left in the invocation allows %d attempts', async (remainingMs, expectedCount) => {
    const context = { getRemainingTimeInMillis: () => remainingMs };
    expect((await withInvocationDeadline(sendThrottledRequest)({}, context)).attemptCount).toBe(expectedCount);
  });

  it('is not extended by a nested one', async () => {
    const result = await runWithRetryDeadline(0, () => runWithRetryDeadline(60_000, sendThrottledRequest));
    expect(result.attemptCount).toBe(1);
  });
});
