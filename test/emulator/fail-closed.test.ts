import { DynamoDBClient, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { DeleteParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { describe, expect, it } from 'vitest';
import { readVerifiedLedger } from './harness/chain.ts';
import { hasEcs } from './harness/cloud.ts';
import { startCheckout } from './harness/ecs-service.ts';
import { createErrorReply } from './harness/proxy.ts';

type Checkout = Awaited<ReturnType<typeof startCheckout>>;

const Name = '/healgate/services/checkout';
const createSsmClient = ({ endpoint }: Checkout) => new SSMClient({ endpoint });
const setPolicy = (Value: string) => (cloud: Checkout) =>
  createSsmClient(cloud).send(new PutParameterCommand({ Name, Value, Type: 'String', Overwrite: true }));
const setAttribute = (attribute: string, text: string) => (cloud: Checkout) =>
  new DynamoDBClient({ endpoint: cloud.endpoint }).send(
    new UpdateItemCommand({
      TableName: cloud.getFunction('gate').variables.TABLE,
      Key: { pk: { S: 'STATE' }, sk: { S: 'checkout' } },
      UpdateExpression: 'SET #attribute = :text',
      ExpressionAttributeNames: { '#attribute': attribute },
      ExpressionAttributeValues: { ':text': { S: text } },
    }),
  );
const denyActions = (actions: string) => (cloud: Checkout) =>
  cloud.addMiddleware(({ action }, next) =>
    action.startsWith(actions) ? createErrorReply('AccessDeniedException', 400) : next(),
  );

const FAULTS: [string, (cloud: Checkout) => unknown, RegExp][] = [
  ['the policy is missing', (cloud) => createSsmClient(cloud).send(new DeleteParameterCommand({ Name })), /policy/],
  ['the policy is not JSON', setPolicy('{"v":1,'), /policy.*JSON/is],
  ['the policy lacks fields', setPolicy('{"v":1,"name":"checkout"}'), /executorRole/],
  ['the state is not JSON', setAttribute('state', '{"v":1,'), /state.*JSON/is],
  ["the item's version is not a number", setAttribute('version', 'seven'), /version/],
  ['every DynamoDB call fails', denyActions('dynamodb:'), /AccessDeniedException/],
  ['DynamoDB reads but does not commit', denyActions('dynamodb:TransactWriteItems'), /AccessDeniedException/],
];

describe.skipIf(!hasEcs)('failing closed', () => {
  it.each(FAULTS)('takes no action, and reports the reason, when %s', async (_fault, injectFault, expectedReason) => {
    const cloud = await startCheckout();
    await cloud.runSweep();
    await cloud.advanceMinutes(2);
    expect(cloud.listNotices()).toEqual([]);

    await injectFault(cloud);
    await cloud.transitionAlarm('ALARM');
    // An AWS error pages after 3 minutes. A sweep that cannot read the table throws, as it should.
    for (let minute = 0; minute < 4; minute++) await cloud.advanceMinutes(1).catch(cloud.drainQueues);

    expect(cloud.listUpdateCalls()).toEqual([]);
    expect(cloud.listNotices()).toContainEqual(
      expect.objectContaining({ text: expect.stringMatching(expectedReason) }),
    );
  });

  it('records malformed messages as `schema`, and heals in the same batch', async () => {
    const cloud = await startCheckout();
    await cloud.runSweep();
    await cloud.advanceMinutes(2);
    await cloud.getFunction('triage').queues[0].send('not an event');
    const [proposals] = cloud.getFunction('gate').queues;
    await proposals.send('{"service":');
    await proposals.send(JSON.stringify({ service: 'checkout', proposal: { action: 7 } }));

    await cloud.transitionAlarm('ALARM');

    expect(cloud.listUpdateCalls()).toHaveLength(1);
    for (const chain of ['_fleet', 'checkout']) {
      const denied = (await readVerifiedLedger(cloud, chain)).filter(({ rule }) => rule === 'schema');
      expect(denied).toMatchObject([{ decision: 'deny' }]);
    }
  });
});
