import {
  CloudWatchLogsClient,
  CreateLogGroupCommand,
  CreateLogStreamCommand,
  PutLogEventsCommand,
} from '@aws-sdk/client-cloudwatch-logs';
import { DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import { expect, it } from 'vitest';
import { readVerifiedLedger } from './harness/chain.ts';
import { hasEcs } from './harness/cloud.ts';
import { startCheckout } from './harness/ecs-service.ts';

const SECRET = 'dummy-hunter2-planted';
const LOG_TEXT = 'while pricing basket';

it.skipIf(!hasEcs)(
  'records a diagnosis in S3 without the logs, and stores the redacted text in an item with a TTL',
  async () => {
    const cloud = await startCheckout({ logGroups: ['/ecs/missing', '/ecs/checkout'] });
    const { endpoint } = cloud;
    await cloud.completeSoak();
    const logs = new CloudWatchLogsClient({ endpoint });
    const stream = { logGroupName: '/ecs/checkout', logStreamName: 'app' };
    const message = `java.lang.OutOfMemoryError: Java heap space ${LOG_TEXT} password=${SECRET}`;
    await logs.send(new CreateLogGroupCommand(stream));
    await logs.send(new CreateLogStreamCommand(stream));
    await logs.send(new PutLogEventsCommand({ ...stream, logEvents: [{ timestamp: cloud.now(), message }] }));

    await cloud.transitionAlarm('ALARM');
    await cloud.advanceMinutes(1);

    expect(await readVerifiedLedger(cloud, 'checkout')).toContainEqual(
      expect.objectContaining({ type: 'diagnosis', outcome: 'diagnosed', by: 'patterns' }),
    );
    expect((await cloud.readLedgerObjects('checkout')).join('')).not.toContain(LOG_TEXT);
    const TableName = cloud.getFunction('gate').variables.TABLE;
    const { Items = [] } = await new DynamoDBClient({ endpoint }).send(new ScanCommand({ TableName }));
    const matchingItems = Items.filter((item) => JSON.stringify(item).includes(LOG_TEXT));
    expect(matchingItems).toMatchObject([
      { pk: { S: expect.stringMatching(/^EVIDENCE#/) }, ttl: { N: expect.any(String) } },
    ]);
    const sent = cloud.calls.filter(({ caller }) => caller !== 'test');
    expect(JSON.stringify([sent, cloud.logs])).not.toContain(SECRET);
    for (const { caller } of cloud.getProductCalls('logs:FilterLogEvents')) expect(caller).toContain('/log-reader/');
    expect(cloud.listUpdateCalls()).toHaveLength(1);
    expect(cloud.listNotices().filter(({ page }) => page)).toEqual([]);
  },
);
