import type { SQSEvent } from 'aws-lambda';
import { expect, it, vi } from 'vitest';
import { handleSqsBatch } from '../../lib/aws/sqs-batch.ts';

it('reports only the failed message for redelivery, and logs its error', async () => {
  const log = { info: vi.fn(), error: vi.fn(), metric: vi.fn() };
  const error = new Error('no');
  const event = { Records: ['a', 'b', 'c'].map((messageId) => ({ messageId })) } as SQSEvent;
  const reply = await handleSqsBatch(event, log, async ({ messageId }) => {
    if (messageId === 'b') throw error;
  });
  expect(reply).toEqual({ batchItemFailures: [{ itemIdentifier: 'b' }] });
  expect(log.error.mock.calls).toEqual([['message failed', { messageId: 'b', error }]]);
});
