import { expect, it } from 'vitest';
import { createSqsQueue } from '../../lib/aws/queue.ts';
import { startCannedAws } from './canned-aws.ts';

const QUEUE = 'http://127.0.0.1:1/111122223333/gate';

it("sends ten messages a call, to the configured endpoint and not the URL's host", async () => {
  const aws = await startCannedAws({ SendMessageBatch: () => ({ Successful: [] }) });
  await createSqsQueue(QUEUE).send(Array(23).fill('{}'));
  expect(
    aws
      .getInputs('SendMessageBatch')
      .map(({ Entries }) => Entries.length)
      .sort(),
  ).toEqual([10, 10, 3]);
});

it('throws on a failure inside a 200', async () => {
  await startCannedAws({ SendMessageBatch: () => ({ Successful: [], Failed: [{ Id: '1', Code: 'InternalError' }] }) });
  await expect(createSqsQueue(QUEUE).send(['{}', '{}'])).rejects.toMatchObject({
    name: 'InternalError',
    message: 'SQS refused 1 of 2 messages',
  });
});
