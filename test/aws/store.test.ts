import { expect, it } from 'vitest';
import { createDynamoStore } from '../../lib/aws/store.ts';
import { closeConnection, replyWithError, startCannedAws } from './canned-aws.ts';
import { ACTION_REQUEST } from './fixtures.ts';

const buildItem = (name: string, fields: object = {}) => ({
  pk: { S: 'STATE' },
  sk: { S: name },
  v: { N: '1' },
  version: { N: '3' },
  seq: { N: '12' },
  hash: { S: 'h' },
  ...fields,
});
const commit = {
  writes: [
    { name: 'checkout', expectedVersion: 3, state: '{}', seq: 13, hash: 'h', records: [{ seq: 13, line: '{}' }] },
  ],
  actionRequest: ACTION_REQUEST,
};
const replyWithCancellation = (...codes: string[]) =>
  replyWithError('TransactionCanceledException', 400, { CancellationReasons: codes.map((Code) => ({ Code })) });

it('reads an item consistently, with its unsent notices in order', async () => {
  const aws = await startCannedAws({
    GetItem: () => ({ Item: buildItem('checkout', { unsent: { NS: ['10', '9'] } }) }),
  });
  expect(await createDynamoStore('t').read('checkout')).toEqual({
    name: 'checkout',
    version: 3,
    state: undefined,
    seq: 12,
    hash: 'h',
    archived: 0,
    unsent: [9, 10],
  });
  expect(aws.getInputs('GetItem')[0].ConsistentRead).toBe(true);
});

it('sets the ttl of evidence in epoch seconds', async () => {
  const aws = await startCannedAws({ TransactWriteItems: () => ({}) });
  await createDynamoStore('t').commit({ ...commit, evidence: { id: 'checkout.13', text: '{}', expiresAt: 5_000_000 } });
  expect(aws.getInputs('TransactWriteItems')[0].TransactItems.at(-1).Put.Item).toMatchObject({
    pk: { S: 'EVIDENCE#checkout.13' },
    ttl: { N: '5000' },
  });
});

it('rejects an item in an unknown format, with its key in the error', async () => {
  await startCannedAws({ GetItem: () => ({ Item: buildItem('checkout', { v: { N: '2' } }) }) });
  await expect(createDynamoStore('t').read('checkout')).rejects.toThrow(/STATE checkout.*v: is a format/);
});

it('lists past an empty page, and returns an invalid item with its error', async () => {
  const LastEvaluatedKey = { pk: { S: 'STATE' } };
  const pages = [
    { Items: [buildItem('a'), buildItem('b', { v: { N: '2' } })], LastEvaluatedKey },
    { Items: [], LastEvaluatedKey },
    { Items: [buildItem('c', { seq: { S: 'x' } }), buildItem('d')] },
  ];
  await startCannedAws({ Query: (_, callIndex) => pages[callIndex] ?? {} });
  expect(await createDynamoStore('t').list()).toMatchObject([
    { name: 'a', seq: 12 },
    { name: 'b', error: { message: expect.stringMatching(/STATE b.*v: is a format/) } },
    { name: 'c', error: { message: expect.stringMatching(/STATE c.*seq/) } },
    { name: 'd', seq: 12 },
  ]);
});

it.each([
  [undefined, { claimedAt: { N: '1' } }],
  ['deferred', { claimedAt: { N: '1' }, report: { S: '{"result":"deferred","detail":"throttled"}' } }],
])("reads an action request's result as %s from the attributes %j", async (expectedResult, attributes) => {
  const requestItem = { pk: { S: 'ORDER#checkout.13' }, sk: { S: '-' }, v: { N: '1' }, ...attributes };
  await startCannedAws({ GetItem: () => ({ Item: requestItem }) });
  expect((await createDynamoStore('t').readExecutionResult('checkout.13'))?.result).toBe(expectedResult);
});

it.each(['TransactionConflict', 'ThrottlingError'])('retries a commit canceled by %s', async (code) => {
  await startCannedAws({
    TransactWriteItems: (_, callIndex) => (callIndex < 2 ? replyWithCancellation(code, 'None', 'None') : {}),
  });
  expect(await createDynamoStore('t').commit(commit)).toBe(true);
});

it('retries with the same token after TransactionInProgressException', async () => {
  const aws = await startCannedAws({
    TransactWriteItems: (_, callIndex) => (callIndex ? {} : replyWithError('TransactionInProgressException')),
  });
  expect(await createDynamoStore('t').commit(commit)).toBe(true);
  const [first, second] = aws.getInputs('TransactWriteItems');
  expect(second.ClientRequestToken).toBe(first.ClientRequestToken);
});

it('sends one token with every attempt of a commit', async () => {
  const replies = [
    closeConnection,
    replyWithError('ThrottlingException'),
    replyWithError('ThrottlingException'),
    replyWithCancellation('ThrottlingError'),
  ];
  const aws = await startCannedAws({ TransactWriteItems: (_, callIndex) => replies[callIndex] ?? {} });
  const store = createDynamoStore('t');
  expect(await store.commit(commit)).toBe(true);
  const tokens = aws.getInputs('TransactWriteItems').map(({ ClientRequestToken }) => ClientRequestToken);
  expect(tokens.map((token) => token === tokens[0])).toEqual([true, true, true, true, true]);
});

it('returns false, without a retry, on a version conflict', async () => {
  const aws = await startCannedAws({
    TransactWriteItems: () => replyWithCancellation('ConditionalCheckFailed', 'TransactionConflict'),
  });
  expect(await createDynamoStore('t').commit(commit)).toBe(false);
  expect(aws.calls).toHaveLength(1);
});

it('throws when a record exists beyond the head of its chain', async () => {
  await startCannedAws({ TransactWriteItems: () => replyWithCancellation('None', 'ConditionalCheckFailed', 'None') });
  await expect(createDynamoStore('t').commit(commit)).rejects.toThrow('RECORD#checkout 000000000013 already exists');
});

it('rethrows any other cancellation', async () => {
  await startCannedAws({ TransactWriteItems: () => replyWithCancellation('ValidationError') });
  await expect(createDynamoStore('t').commit(commit)).rejects.toMatchObject({ name: 'TransactionCanceledException' });
});

it('retries an update that conflicts with a transaction', async () => {
  const aws = await startCannedAws({
    UpdateItem: (_, callIndex) => (callIndex ? {} : replyWithError('TransactionConflictException')),
  });
  await createDynamoStore('t').markSent('checkout', 9);
  expect(aws.calls).toHaveLength(2);
});
