import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { describe, expect, it } from 'vitest';
import { MINUTE_MS } from '../../lib/common/duration.ts';
import { readVerifiedLedger } from './harness/chain.ts';
import { hasEcs } from './harness/cloud.ts';
import { startCheckout } from './harness/ecs-service.ts';
import { createErrorReply, type Middleware, type Reply } from './harness/proxy.ts';

const BURST_SIZE = 200;
const CONTAINER_COUNT = 4;

/** Replays the first reply to each repeated call. */
function cacheReplies(actions: RegExp): Middleware {
  const replies = new Map<string, Promise<Reply>>();
  return ({ action, input }, next) => {
    if (!actions.test(action)) return next();
    const key = JSON.stringify([action, input]);
    const reply = replies.get(key) ?? next();
    replies.set(key, reply);
    return reply;
  };
}

describe.skipIf(!hasEcs)('under concurrency', () => {
  it('commits exactly 2 restarts of three bursts of 200 against a budget of 2, in an unbroken chain', async () => {
    const cloud = await startCheckout();
    await cloud.completeSoak();
    await cloud.setAlarm('ALARM');
    const { TABLE, TRIAGE_QUEUE_ARN } = cloud.getFunction('gate').variables;
    const proposal = { source: 'triage', action: 'restart', target: 'checkout:1' };
    const message = {
      messageId: 'restart',
      eventSourceARN: TRIAGE_QUEUE_ARN,
      attributes: { ApproximateReceiveCount: '1' },
      body: JSON.stringify({ service: 'checkout', proposal }),
    };
    const propose = (container: number) => cloud.invoke('gate', { Records: [message] }, container);

    // A restart is `busy` until the one before it has failed its verification, so one burst can spend only one.
    for (const restartCount of [1, 2, 2]) {
      // The race is in DynamoDB. Nothing else changes during a burst, and moto is slow.
      const removeCache = cloud.addMiddleware(cacheReplies(/^(ssm|ecs|cloudwatch):/));
      // Each conflicting commit would be retried up to 10 times, which takes moto minutes, so later commits fail.
      let commitCount = 0;
      const startIndex = cloud.calls.length;
      const stopRejecting = cloud.addMiddleware(({ action }, next) =>
        action === 'dynamodb:TransactWriteItems' && ++commitCount > BURST_SIZE
          ? createErrorReply('ThrottlingException', 400)
          : next(),
      );
      const replies = await Promise.all(
        Array.from({ length: BURST_SIZE }, (_, index) => propose(index % CONTAINER_COUNT)),
      );
      stopRejecting();
      const transactions = cloud.calls
        .slice(startIndex)
        .filter(({ action }) => action === 'dynamodb:TransactWriteItems');
      expect(transactions.slice(0, BURST_SIZE).map(({ status }) => status)).toEqual(expect.arrayContaining([200, 400]));
      // Failed messages are returned in `batchItemFailures`, and SQS would redeliver them.
      for (const _ of replies.flatMap(({ batchItemFailures }) => batchItemFailures)) {
        expect(await propose(0)).toEqual({ batchItemFailures: [] });
      }
      removeCache();
      await cloud.drainQueues();
      expect(cloud.listUpdateCalls()).toHaveLength(restartCount);
      await cloud.advanceMinutes(2);
      cloud.advanceClock(10 * MINUTE_MS);
    }

    await cloud.runSweep();
    const ledger = await readVerifiedLedger(cloud, 'checkout');
    // Each burst's other 199 are duplicates of one that was answered, and leave no record.
    const outcomes = ledger.filter(({ type }) => type === 'decision').map(({ decision, rule }) => rule ?? decision);
    expect(outcomes).toEqual(['allow', 'allow', 'restart_budget']);
    const { Item } = await new DynamoDBClient({ endpoint: cloud.endpoint }).send(
      new GetItemCommand({ TableName: TABLE, Key: { pk: { S: 'STATE' }, sk: { S: 'checkout' } } }),
    );
    expect(Item?.seq.N).toBe(String(ledger.length));
  });

  it('acts once on a decision that reaches the executor twice at the same moment, and again later', async () => {
    const cloud = await startCheckout();
    await cloud.completeSoak();
    await cloud.setAlarm('ALARM');
    await cloud.invoke('triage', { sweep: true });
    await cloud.getFunction('gate').queues[0].deliver((event) => cloud.invoke('gate', event));
    const [{ event }] = cloud.pending;
    // The executor also refuses once it sees a new deployment. Hiding that leaves the claim as the only guard.
    cloud.addMiddleware(cacheReplies(/^ecs:DescribeServices/));

    await Promise.all([0, 1].map((container) => cloud.invoke('executor', event, container)));
    await cloud.invoke('executor', event);

    expect(cloud.listUpdateCalls()).toHaveLength(1);
  });
});
